"""Makes a run's context of the flags of `run` and `resume`."""

import json
from typing import Any

from ..tools.errors import InputError
from ..tools.prompt_folder import read_prompts
from ..tools.text import clip

FOR_A_PROJECT = ("test", "test_seconds", "edit", "allow", "read", "if_failing")
_SPELT = {"examples": "example", "assignments": "set", "servers": "server"}


def require_text(flags: dict[str, object]) -> None:
    """Bytes that are no text would fail much later. A path may hold any, and so may the task."""
    for name, given in flags.items():
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, str) and name != "task":
                shown = value.encode(errors="replace").decode()
                if shown != value:
                    raise InputError(
                        f"--{_SPELT.get(name, name.replace('_', '-'))} '{clip(shown, 60)}': not "
                        "valid UTF-8. Set the terminal to UTF-8, or convert the text's file."
                    )


def context_from(flags: dict[str, Any], base: dict[str, Any]) -> dict[str, Any]:
    """`base`, overridden by the flags that were given. A flag is named as its context key."""
    from ..graph import Context

    given = {k: v for k, v in flags.items() if k in Context.model_fields and v is not None}
    if folder := given.pop("prompts", None):
        given["prompts"] = base.get("prompts", {}) | read_prompts(folder)
    for key, text in pairs(flags["assignments"], "--set", "KEY=VALUE").items():
        try:
            value = json.loads(text)
        except ValueError:
            value = text
        group, dot, inner = key.replace("-", "_").partition(".")
        given[group] = {**_table(base | given, group), inner: value} if dot else value
    # A model that is named now takes over from the stored ones, even after an escalation.
    if given.keys() & {"model", "designer", "programmer"}:
        base = base | {"escalate_to": None}
    if "model" in given:
        base = base | dict.fromkeys(("designer", "programmer", "judge"))
    return base | given


def pairs(items: list[str] | None, flag: str, form: str) -> dict[str, str]:
    """The values of a flag that is repeated as KEY=VALUE."""
    for item in items or []:
        if "=" not in item:
            raise InputError(f"{flag} {item}: write it as {form}.")
    return dict(item.split("=", 1) for item in items or [])


def _table(context: dict[str, Any], key: str) -> dict[str, Any]:
    return context[key] if isinstance(context.get(key), dict) else {}
