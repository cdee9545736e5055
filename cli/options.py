"""Arguments and options that several commands share."""

from typing import Annotated

import typer

TaskArgument = Annotated[
    str,
    typer.Argument(
        metavar="TASK",
        help="A built-in name, a task.toml, a folder of cases, or a sentence in quotes.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
SandboxOption = Annotated[
    str | None,
    typer.Option(
        metavar="auto|landlock|none",
        help="With none, programs run with all your rights. Default: PAIRWATCH_SANDBOX, or auto.",
    ),
]
CompilerOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The C compiler. Default: CC, gcc or clang.")
]
