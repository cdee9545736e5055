"""`pairwatch check`: test a C file, or a model's reply."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from .exits import Exit
from .options import CompilerOption, JsonOption, SandboxOption, TaskArgument
from .terminal import print_json, say


def check(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A C file, or a model's reply.")],
    task: TaskArgument,
    as_json: JsonOption = False,
    sandbox: SandboxOption = None,
    compiler: CompilerOption = None,
) -> None:
    """Compile a program in the sandbox and run a task's tests on it."""
    from ..tools import c
    from ..tools.tasks import load_task
    from ..tools.text import read_text

    loaded = load_task(task)
    result = c.check(read_text(file), loaded, sandbox=sandbox, compiler=compiler)
    if as_json:
        print_json(result.model_dump())
    else:
        for test in result.tests:
            colour = "green" if test.verdict == "passed" else "red"
            say(f"{test.verdict:<13} {test.name}{' (hidden)' * test.hidden}", colour)
            if test.detail:
                say(textwrap.indent(test.detail, "    "))
        for note in (*result.warnings, *result.notes):
            say(note, "yellow")
        say(f"{result.status}: {result.summary if result.tests else result.feedback}", "bold")
    if result.status != "passed":
        raise typer.Exit(Exit.FAILED)
    if doubt := result.doubt or ("" if loaded.verifies else "the task has no tests of yours."):
        if not as_json:
            say(f"unverified: {doubt}", "yellow")
        raise typer.Exit(Exit.UNVERIFIED)
