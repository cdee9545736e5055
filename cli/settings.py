"""The flags that `run` and `resume` share, and the context that they make."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ..tools.errors import InputError
from ..tools.prompt_folder import read_prompts


def _option(panel: str, metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel)


_MODEL_FORMS = "an Ollama tag, hf:ORG/REPO or openai:NAME"
Model = Annotated[str | None, _option("Models", "MODEL", f"For every role: {_MODEL_FORMS}.")]
RoleModel = Annotated[str | None, _option("Models", "MODEL", "The model of this role.")]
EscalateTo = Annotated[str | None, _option("Models", "MODEL", "Takes over when restarts fail.")]
Servers = Annotated[
    list[str] | None, _option("Models", "ROLE=URL", "A role's own model server.", "--server")
]
MaxRounds = Annotated[int | None, _option("Budgets", "N", "Attempts. Default: 20.")]
MaxTokens = Annotated[int | None, _option("Budgets", "N", "Tokens generated, by all roles.")]
MaxSeconds = Annotated[float | None, _option("Budgets", "S", "Time, downloads not counted.")]
Protocol = Annotated[
    str | None, _option("Settings", "guided|resample|free|watched", "Default: guided.")
]
Seed = Annotated[int | None, _option("Settings", "N", "Default: random, and recorded.")]
Fixes = Annotated[bool | None, _option("Settings", None, "Mechanical fixes. On in guided.")]
Ask = Annotated[bool | None, _option("Settings", None, "At a terminal, ask you before stopping.")]
Prompts = Annotated[
    Path | None, _option("Settings", "DIR", "A folder of NAME.txt files that replace prompts.")
]
Assignments = Annotated[
    list[str] | None,
    _option("Settings", "KEY=VALUE", "Any setting, such as programmer_temperature=0.2.", "--set"),
]
Config = Annotated[Path | None, _option("Settings", "FILE", "Read after any pairwatch.toml.")]
Trust = Annotated[
    bool, _option("Settings", None, "Accept all of a pairwatch.toml that is found.", "--trust")
]
ProjectFolder = Annotated[
    Path | None, _option("Projects", "DIR", "Work on a copy of this folder. TASK is the request.")
]
TestCommand = Annotated[str | None, _option("Projects", "CMD", "Builds and tests the project.")]
TestSeconds = Annotated[float | None, _option("Projects", "S", "For each run of it. Default: 120.")]
Edit = Annotated[
    list[str] | None, _option("Projects", "GLOB", "What may change. Default: C that is no test.")
]
Allow = Annotated[
    list[str] | None, _option("Projects", "DIR", "A folder that the build may read. Repeatable.")
]
Read = Annotated[
    list[str] | None, _option("Projects", "FILE", "Always show the agents this file. Repeatable.")
]
IfFailing = Annotated[
    bool,
    _option(
        "Projects", None, "If the tests pass, do nothing. TASK may be left out.", "--if-failing"
    ),
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print only the result, and errors.")]
Change = Annotated[
    str | None, typer.Option(metavar="TEXT", help="What to change, even if the tests pass.")
]
Apply = Annotated[
    bool, _option("Projects", None, "On success, write the changes to the project.", "--apply")
]
OutputFile = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write the program, or a project's diff."),
]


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
