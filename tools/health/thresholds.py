"""The monitor's settings: its numbers, and which signals are on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from ..errors import InputError, suggestion, validating
from ..findings import KINDS
from ..text import read_toml
from .signals import SIGNALS
from .tuning import Tuning

_SWITCHES = sorted({*KINDS, *SIGNALS})


def _known(name: str) -> str:
    if name not in _SWITCHES:
        hint = suggestion(name, _SWITCHES) or f" They are: {', '.join(_SWITCHES)}."
        raise ValueError(f"there is no signal or kind '{name}'.{hint}")
    return name


def _as_list(names: object) -> object:
    return [names] if isinstance(names, str) else names


_Switch = Annotated[
    str, AfterValidator(_known), WithJsonSchema({"type": "string", "enum": _SWITCHES})
]


class Thresholds(Tuning):
    """How readily the monitor reports and stops."""

    off: Annotated[tuple[_Switch, ...], BeforeValidator(_as_list)] = ()
    """Kinds of finding, or single signals, to switch off."""

    @classmethod
    def read(cls, path: str | Path) -> "Thresholds":
        """The `[thresholds]` of a settings file, such as `pairwatch calibrate` writes."""
        if "thresholds" not in (settings := read_toml(Path(path))):
            raise InputError(f"{path}: has no [thresholds] table.")
        return cls.of(settings["thresholds"], path)

    @classmethod
    def of(cls, values: Mapping[str, Any], source: object) -> "Thresholds":
        with validating(source, cls.model_fields):
            return cls.model_validate(values)
