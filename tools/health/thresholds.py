"""The monitor's settings: its numbers, and which signals are on."""

from typing import get_args

from pydantic import Field, field_validator

from ..errors import suggestion
from ..findings import Kind
from .signals import SIGNALS
from .tuning import Tuning

_SWITCHES = sorted({*get_args(Kind), *SIGNALS})


class Thresholds(Tuning):
    """How readily the monitor reports and stops."""

    off: tuple[str, ...] = Field(
        default=(),
        description="Kinds of finding, or single signals, to switch off.",
        json_schema_extra={"items": {"type": "string", "enum": [*_SWITCHES]}},
    )

    @field_validator("off")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name not in _SWITCHES:
                hint = suggestion(name, _SWITCHES) or f" They are: {', '.join(_SWITCHES)}."
                raise ValueError(f"there is no signal or kind '{name}'.{hint}")
        return names
