"""Arguments and options that several commands share."""

from typing import Annotated

import typer

TaskArgument = Annotated[
    str,
    typer.Argument(
        metavar="TASK",
        help="A built-in name, a task file, a folder or zip of tests, a contest package, or a "
        "sentence in quotes.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
SandboxOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="auto (the default), landlock, bubblewrap, sandbox-exec, wasm (needs no compiler), or "
        "none to run programs with all your rights.",
    ),
]
CompilerOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The C compiler. Default: CC, gcc or clang.")
]
CflagsOption = Annotated[
    str | None,
    typer.Option(metavar="FLAGS", help='The compiler\'s flags, such as "-ansi -pedantic -Werror".'),
]
MatchOption = Annotated[
    str | None,
    typer.Option(
        metavar="HOW",
        help="How outputs are compared: strict (bytes), exact (lines) or tokens (words).",
    ),
]
