"""Arguments and options that several commands share."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer


def option(metavar: str | None, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, **more)


def switch(name: str, text: str, *names: str) -> Any:
    """Has no form with `--no-`."""
    return option(None, text, name, *names)


def argument(metavar: str, text: str) -> Any:
    return typer.Argument(metavar=metavar, help=text)


_TASKS = "A built-in name, a task file, a folder or zip of tests, a contest package, or a sentence"
_SANDBOXES = "auto (the default), landlock, bubblewrap, sandbox-exec, wasm (needs no compiler), or"
_UNCONFINED = "none to run programs with all your rights"
_MATCHES = "strict (bytes), exact (lines) or tokens (words)"
_CFLAGS = '"-ansi -pedantic -Werror"'
Task = Annotated[str, argument("TASK", f"{_TASKS} in quotes.")]
Json = Annotated[bool, switch("--json", "Print the result as JSON.")]
Quiet = Annotated[bool, switch("--quiet", "Print only the result, and errors.", "-q")]
Sandbox = Annotated[str | None, option("NAME", f"{_SANDBOXES} {_UNCONFINED}.")]
Compiler = Annotated[str | None, option("NAME", "The C compiler. Default: CC, gcc or clang.")]
Cflags = Annotated[str | None, option("FLAGS", f"The compiler's flags, such as {_CFLAGS}.")]
Match = Annotated[str | None, option("HOW", f"How outputs are compared: {_MATCHES}.")]
Change = Annotated[str | None, option("TEXT", "What to change, even if the tests pass.")]
Output = Annotated[Path | None, option("FILE", "Write the program, or a diff.", "--output", "-o")]

_model = partial(option, rich_help_panel="Models")
_NAMES = "an Ollama tag, hf:ORG/REPO or openai:NAME"
Model = Annotated[str | None, _model("MODEL", f"For every role: {_NAMES}.")]
RoleModel = Annotated[str | None, _model("MODEL", "The model of this role.")]
EscalateTo = Annotated[str | None, _model("MODEL", "Takes over when restarts fail.")]
Servers = Annotated[list[str] | None, _model("ROLE=URL", "A role's own model server.", "--server")]

_budget = partial(option, rich_help_panel="Budgets")
MaxRounds = Annotated[int | None, _budget("N", "Attempts. Default: 20.")]
MaxTokens = Annotated[int | None, _budget("N", "Tokens generated, by all roles.")]
MaxSeconds = Annotated[float | None, _budget("S", "Time, downloads not counted.")]

_setting = partial(option, rich_help_panel="Settings")
_ANY = "Any setting, such as programmer_temperature=0.2."
Protocol = Annotated[
    str | None, _setting("NAME", "guided (the default), resample, free or watched.")
]
Seed = Annotated[int | None, _setting("N", "Default: random, and recorded.")]
Fixes = Annotated[bool | None, _setting(None, "Mechanical fixes. On in guided.")]
Ask = Annotated[bool | None, _setting(None, "At a terminal, ask you before stopping.")]
Prompts = Annotated[Path | None, _setting("DIR", "Holds NAME.txt files that replace prompts.")]
Assignments = Annotated[list[str] | None, _setting("KEY=VALUE", _ANY, "--set")]
Config = Annotated[Path | None, _setting("FILE", "Read after any pairwatch.toml.")]
Trust = Annotated[bool, _setting(None, "Accept all of a pairwatch.toml that is found.", "--trust")]

_project = partial(option, rich_help_panel="Projects")
_IF_FAILING = "If the tests pass, do nothing. TASK may be left out."
Project = Annotated[Path | None, _project("DIR", "The folder to copy. TASK is the request.")]
TestCommand = Annotated[str | None, _project("CMD", "Builds and tests the project.")]
TestSeconds = Annotated[float | None, _project("S", "For each run of it. Default: 120.")]
Edit = Annotated[list[str] | None, _project("GLOB", "What may change. Default: C that is no test.")]
Allow = Annotated[list[str] | None, _project("DIR", "A folder the build may read. Repeatable.")]
Read = Annotated[list[str] | None, _project("FILE", "A file to show the agents. Repeatable.")]
IfFailing = Annotated[bool, _project(None, _IF_FAILING, "--if-failing")]
Apply = Annotated[bool, _project(None, "On success, write the changes to the project.", "--apply")]

_LOGS = "Runs, studies, other agents' logs, folders of them, or - for standard input."
_LOG_TASK = "Compile the logs' programs and run this task's tests. Without it, nothing runs."
_TUNE = "Tune the monitor, as in stop_points=10. Repeatable."
Logs = Annotated[list[Path], argument("PATH...", _LOGS)]
LogTask = Annotated[str | None, option("TASK", _LOG_TASK, "--task")]
Threshold = Annotated[list[str] | None, option("NAME=VALUE", _TUNE)]
Off = Annotated[list[str] | None, option("NAME", "A finding or signal to switch off. Repeatable.")]
Jobs = Annotated[int | None, option("N", "Programs to test at once. Default: two a core.", min=1)]
Main = Annotated[str | None, option("NAME", "Which of a student's programs counts.")]
