"""Makes a run's context of the flags of `run` and `resume`."""

import json
from typing import Any

from ..tools.errors import InputError
from ..tools.prompt_folder import read_prompts
from ..tools.text import clip

FOR_A_PROJECT = ("test", "test_seconds", "edit", "allow", "read", "if_failing")
ROLES = ("designer", "programmer", "judge")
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


def given_by(flags: dict[str, Any]) -> dict[str, Any]:
    """The settings that the flags name. A flag is named as its context key."""
    from ..graph import Context

    given = {k: v for k, v in flags.items() if k in Context.model_fields and v is not None}
    if folder := given.pop("prompts", None):
        given["prompts"] = read_prompts(folder)
    for key, text in pairs(flags.get("assignments"), "--set", "KEY=VALUE").items():
        try:
            value = json.loads(text)
        except ValueError:
            value = text
        group, dot, inner = key.replace("-", "_").partition(".")
        given[group] = {**_table(given, group), inner: value} if dot else value
    return given


def overlaid(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """Tables are merged, and a model for every role outranks the earlier models for each."""
    kept = {key: base[key] for key in base if not (key in ROLES and over.get("model"))}
    tables = {k: _table(base, k) | v for k, v in over.items() if isinstance(v, dict)}
    return kept | over | tables


def pairs(items: list[str] | None, flag: str, form: str) -> dict[str, str]:
    """The values of a flag that is repeated as KEY=VALUE."""
    for item in items or []:
        if "=" not in item:
            raise InputError(f"{flag} {item}: write it as {form}.")
    return dict(item.split("=", 1) for item in items or [])


def _table(context: dict[str, Any], key: str) -> dict[str, Any]:
    return context[key] if isinstance(context.get(key), dict) else {}
