"""Templates are text with `{name}` placeholders and no logic, so a stranger may supply one."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).parent
# Any other brace is literal, so a template can show C or JSON without escaping.
_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")


@cache
def prompt_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.txt")))


@cache
def default_prompt(name: str) -> str:
    if name not in prompt_names():
        raise ValueError(f"there is no prompt '{name}'; the names are {', '.join(prompt_names())}")
    return (_FOLDER / f"{name}.txt").read_text(encoding="utf-8").strip()


def validate_prompt(name: str, text: str) -> str:
    """Return `text` if it uses only the placeholders of the template that it replaces."""
    allowed = set(_PLACEHOLDER.findall(default_prompt(name)))
    if unknown := set(_PLACEHOLDER.findall(text)) - allowed:
        offered = ", ".join(f"{{{each}}}" for each in sorted(allowed)) or "none"
        raise ValueError(
            f"prompt '{name}' has no placeholder {{{min(unknown)}}}; it offers: {offered}"
        )
    for needed in (f"{{{each}}}" for each in ("task", "reference") if each in allowed):
        if needed not in text:
            raise ValueError(
                f"prompt '{name}' leaves out {needed}, so the model would not be told it"
            )
    return text


def validate_own_prompt(name: str, text: str) -> None:
    """For a template that comes with a strategy."""
    used = set(_PLACEHOLDER.findall(text))
    if name in prompt_names():
        validate_prompt(name, text)
    elif "task" not in used or not used <= {"task", "program", "feedback", "advice", "format"}:
        offered = "{task}, and may use {program}, {feedback}, {advice} and {format}"
        raise ValueError(f"prompt '{name}' has to use {offered}")


def render(name: str, overrides: Mapping[str, str] | None = None, /, **values: object) -> str:
    """Fill a template in one pass, so that braces inside the values stay text."""
    text = overrides[name] if overrides and name in overrides else default_prompt(name)
    return _PLACEHOLDER.sub(lambda match: str(values[match[1]]), text).strip()
