"""`pairwatch run`: the workflow."""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer.core import TyperCommand

from ..tools.errors import InputError
from . import options, settings
from .options import option
from .terminal import show_notices

if TYPE_CHECKING:
    from ..tools.tasks import Task

_FLAG = re.compile("--[a-z][a-z-]+")
_FOR_PROGRAMS = {"examples": "example", "originals": "from", "cflags": "cflags", "match": "match"}
_EXAMPLE = "A test: an input and its output. \\n is a line break. May be repeated."
_FROM = "Repair this program. It is left as it is. Repeat it for a program's other files."


class RunCommand(TyperCommand):
    """Typer cannot repeat an option of two values, so each value is given an `--example`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        rest, spelt_out = list(args), list[str]()
        names = {name for each in self.params for name in each.opts}
        while rest:
            spelt_out.append(word := rest.pop(0))
            has_two = word == "--example" and len(rest) > 1
            if has_two and not (rest[1].partition("=")[0] in names or _FLAG.fullmatch(rest[1])):
                spelt_out += [rest.pop(0), word, rest.pop(0)]
        return super().parse_args(ctx, spelt_out)


def run(
    task: options.Task = "",
    examples: Annotated[list[str] | None, option("IN OUT", _EXAMPLE, "--example")] = None,
    originals: Annotated[list[Path] | None, option("FILE.c", _FROM, "--from")] = None,
    change: options.Change = None,
    output: options.Output = None,
    out: Annotated[Path | None, option("DIR", "Holds the run's folder. Default: runs.")] = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    sandbox: options.Sandbox = None,
    compiler: options.Compiler = None,
    cflags: options.Cflags = None,
    match: options.Match = None,
    project: options.Project = None,
    test: options.TestCommand = None,
    test_seconds: options.TestSeconds = None,
    edit: options.Edit = None,
    allow: options.Allow = None,
    read: options.Read = None,
    if_failing: options.IfFailing = False,
    apply: options.Apply = False,
    model: options.Model = None,
    designer: options.RoleModel = None,
    programmer: options.RoleModel = None,
    judge: options.RoleModel = None,
    escalate_to: options.EscalateTo = None,
    servers: options.Servers = None,
    max_rounds: options.MaxRounds = None,
    max_tokens: options.MaxTokens = None,
    max_seconds: options.MaxSeconds = None,
    protocol: options.Protocol = None,
    seed: options.Seed = None,
    fixes: options.Fixes = None,
    ask: options.Ask = None,
    prompts: options.Prompts = None,
    assignments: options.Assignments = None,
    config: options.Config = None,
    trust: options.Trust = False,
) -> None:
    """Have a Designer and a Programmer write a C program, or change a project, until tests pass."""
    flags = dict(locals())
    from ..tools.projects.exercises import is_exercise
    from .driving import drive
    from .outcome import check_output
    from .settings_file import read_settings_files

    settings.require_text(flags)
    if not project and task.strip() and is_exercise(task):
        flags["project"], flags["task"] = Path(task), ""
    flags["sources"] = [*(originals or []), *map(Path, filter(os.path.isfile, [task]))]
    check_output(output, flags["project"], flags["sources"])
    stated = read_settings_files(flags, flags["project"])
    request = _project_request(flags) if flags["project"] else _task_request(flags)
    drive(request, settings.overlaid(stated, settings.given_by(flags)), flags)


def _project_request(flags: dict[str, Any]) -> dict[str, Any]:
    for key, flag in _FOR_PROGRAMS.items():
        if flags[key]:
            raise InputError(f"--{flag} is for a single program. A project has its own files.")
    return {"task": "\n\n".join(filter(None, [_request(flags["task"]), flags["change"]]))}


def _request(words: str) -> str:
    """The words themselves, or what the file or standard input holds."""
    from ..tools.text import MAX_FILE_BYTES, decode, read_text

    if words == "-":
        text = decode(sys.stdin.buffer.read(MAX_FILE_BYTES), "standard input")
    elif os.path.isfile(words) or re.fullmatch(r"\S+\.(?i:md|txt|rst)|/dev/\S+", words):  # noqa: PTH113
        text = read_text(Path(words))
    else:
        return words
    if not text.strip():
        raise InputError(f"{words}: the request is empty.")
    return text.strip()


def _task_request(flags: dict[str, Any]) -> dict[str, Any]:
    from ..tools.tasks import load_task

    for key in (*settings.FOR_A_PROJECT, "apply"):
        if flags[key]:
            raise InputError(f"--{key.replace('_', '-')} is for a project. Add --project DIR.")
    if not flags["task"]:
        raise InputError("Name a task, as in: pairwatch run fibonacci-game")
    values, change = flags["examples"] or [], (flags["change"] or "").strip()
    if len(values) % 2 or any(_FLAG.fullmatch(value) for value in values):
        raise InputError("--example takes two values: an input and its output.")
    if flags["change"] is not None and not (change and flags["originals"]):
        raise InputError("--change needs some words, and the program to change: --from FILE.c.")
    examples = list(zip(values[::2], values[1::2], strict=True))
    with show_notices():
        named = _request("-") if flags["task"] == "-" else flags["task"]
        task = load_task(named, cflags=flags["cflags"], match=flags["match"], usual=flags["usual"])
    task = _with_examples(task, examples, flags["match"])
    messages = [("user", change)] if change else []
    return {"task": task, "program": _given(flags["originals"] or []), "messages": messages}


def _given(files: list[Path]) -> str | None:
    from ..tools.c.joining import join_files
    from ..tools.text import read_bytes, unmarked

    texts = {str(file): unmarked(read_bytes(file)) for file in files}
    for name, text in texts.items():
        if not text.strip() or "\0" in text:
            fault = "not a text file" if text.strip() else "the file is empty"
            raise InputError(f"{name}: {fault}.")
    return join_files([*texts.items()]) if len(texts) > 1 else next(iter(texts.values()), None)


def _with_examples(task: "Task", examples: list[tuple[str, str]], match: str | None) -> "Task":
    from ..tools.tasks import Case, load_task
    from ..tools.tasks.loading import task_from_data

    if not examples:
        return task
    cases = [
        Case(name=f"example-{n}", input=_unescaped(given), output=_unescaped(wanted))
        for n, (given, wanted) in enumerate(examples, 1)
    ]
    # A model's tests must not count towards `solved`.
    tests = cases if task.proposed else [*task.tests, *cases]
    return load_task(task_from_data(dict(task) | {"tests": tests, "proposed": False}), match=match)


def _unescaped(text: str) -> str:
    """A shell makes line breaks awkward, and a line typed at a program ends in one."""
    parts = (part.replace("\\n", "\n").replace("\\t", "\t") for part in text.split("\\\\"))
    text = "\\".join(parts)
    return text.removesuffix("\n") + "\n" if text else ""
