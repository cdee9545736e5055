"""Refuses options whose bytes are no text. Python would hand them on, to fail much later."""

from collections.abc import Mapping

from ..tools.errors import InputError
from ..tools.text import clip

_SPELT = {"examples": "example", "assignments": "set", "servers": "server"}


def require_text(flags: Mapping[str, object]) -> None:
    """A path may hold any bytes. So may the task, which is checked when it proves a sentence."""
    for name, given in flags.items():
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, str) and name != "task":
                shown = value.encode(errors="replace").decode()
                if shown != value:
                    raise InputError(
                        f"--{_SPELT.get(name, name.replace('_', '-'))} '{clip(shown, 60)}': not "
                        "valid UTF-8. Set the terminal to UTF-8, or convert the text's file."
                    )
