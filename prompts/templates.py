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
    """The names of all templates."""
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.txt")))


@cache
def default_prompt(name: str) -> str:
    """The text of a template as shipped."""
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
    return text


def render(name: str, overrides: Mapping[str, str] | None = None, /, **values: object) -> str:
    """Fill a template in one pass, so that braces inside the values stay text."""
    text = overrides[name] if overrides and name in overrides else default_prompt(name)
    return _PLACEHOLDER.sub(lambda match: str(values[match[1]]), text).strip()
