"""`pairwatch run`: the workflow."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from ..tools.errors import InputError
from . import settings
from .arguments import require_text
from .options import CompilerOption, JsonOption, SandboxOption, TaskArgument

if TYPE_CHECKING:
    from ..tools.tasks import Task


class RunCommand(TyperCommand):
    """Typer cannot repeat an option of two values, so each value is given an `--example`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        rest, spelt_out = list(args), list[str]()
        while rest:
            spelt_out.append(word := rest.pop(0))
            if word == "--example" and len(rest) > 1:
                spelt_out += [rest.pop(0), word, rest.pop(0)]
        return super().parse_args(ctx, spelt_out)


def run(
    task: TaskArgument,
    examples: Annotated[
        list[str] | None,
        typer.Option(
            "--example",
            metavar="IN OUT",
            help="A test: an input and its output. \\n is a line break. May be repeated.",
        ),
    ] = None,
    original: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE.c", help="Repair this program. It is left as it is."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Holds the run's folder. Default: runs.")
    ] = None,
    as_json: JsonOption = False,
    sandbox: SandboxOption = None,
    compiler: CompilerOption = None,
    model: settings.Model = None,
    designer: settings.RoleModel = None,
    programmer: settings.RoleModel = None,
    judge: settings.RoleModel = None,
    escalate_to: settings.EscalateTo = None,
    servers: settings.Servers = None,
    max_rounds: settings.MaxRounds = None,
    max_tokens: settings.MaxTokens = None,
    max_seconds: settings.MaxSeconds = None,
    protocol: settings.Protocol = None,
    seed: settings.Seed = None,
    fixes: settings.Fixes = None,
    ask: settings.Ask = None,
    prompts: settings.Prompts = None,
    assignments: settings.Assignments = None,
) -> None:
    """Have a Designer and a Programmer write a C program that passes a task's tests."""
    flags = dict(locals())
    from ..tools.tasks import load_task
    from ..tools.text import read_text
    from .driving import drive

    require_text(flags)
    values = examples or []
    if len(values) % 2 or any(re.fullmatch("--[a-z][a-z-]+", value) for value in values):
        raise InputError("--example takes two values: an input and its output.")
    loaded = _with_examples(load_task(task), list(zip(values[::2], values[1::2], strict=True)))
    program = read_text(original) if original else None
    if program is not None and not program.strip():
        raise InputError(f"{original}: the file is empty.")
    drive({"task": loaded, "program": program}, settings.context_from(flags, {}), flags)


def _with_examples(task: "Task", examples: list[tuple[str, str]]) -> "Task":
    from ..tools.tasks import Case
    from ..tools.tasks.loading import task_from_data

    if not examples:
        return task
    cases = [
        Case(name=f"example-{n}", input=_unescaped(given), output=_unescaped(wanted))
        for n, (given, wanted) in enumerate(examples, 1)
    ]
    # A model's tests must not count towards `solved`.
    tests = cases if task.proposed else [*task.tests, *cases]
    return task_from_data(dict(task) | {"tests": tests, "proposed": False})


def _unescaped(text: str) -> str:
    """A shell makes line breaks awkward, and a line typed at a program ends in one."""
    parts = (part.replace("\\n", "\n").replace("\\t", "\t") for part in text.split("\\\\"))
    text = "\\".join(parts)
    return text.removesuffix("\n") + "\n" if text else ""
