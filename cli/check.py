"""`pairwatch check`: test C files, or a model's reply."""

import textwrap
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from ..tools.errors import InputError
from ..tools.spreadsheet import write_csv
from ..tools.text import clip
from .exits import Exit
from .options import (
    CflagsOption,
    CompilerOption,
    JsonOption,
    MatchOption,
    SandboxOption,
    TaskArgument,
)
from .terminal import print_json, say, show_notices

if TYPE_CHECKING:
    from ..tools.c import CheckResult
    from ..tools.tasks import Task

_COLUMNS = ("file", "status", "passed", "tests", "fault")
_COLOURS = {"passed": "green", "unverified": "yellow"}


def check(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE_OR_FOLDER...", help="C files, or models' replies."),
    ],
    task: TaskArgument,
    as_json: JsonOption = False,
    sandbox: SandboxOption = None,
    compiler: CompilerOption = None,
    cflags: CflagsOption = None,
    match: MatchOption = None,
    no_sanitizers: Annotated[
        bool, typer.Option("--no-sanitizers", help="Judge by the output alone, as many courses do.")
    ] = False,
    csv: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.csv", help="Also write a row for each file, with every verdict."
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, max=256, metavar="N", help="Files at a time. Default: one a core."),
    ] = None,
) -> None:
    """Compile programs in the sandbox and run a task's tests on them."""
    from ..tools.c.checking.submissions import check_files, find_submissions
    from ..tools.runners.choosing import find_runner
    from ..tools.tasks import load_task

    if task.lower().endswith(".c") and Path(task).is_file():
        raise InputError(f"{task} is a program. The task comes last.")
    with show_notices(), ExitStack() as stack:
        loaded = load_task(task, cflags=cflags, match=match, needs_statement=False)
        loaded = loaded.model_copy(update={"sanitizers": False}) if no_sanitizers else loaded
        found, runner = find_submissions(files), find_runner(sandbox, compiler)
        is_one = len(files) == 1 and not files[0].is_dir()
        results = check_files(found, loaded, runner, jobs)
        sheet = stack.enter_context(_open_sheet(csv, loaded)) if csv else None
        counts, width = Counter[str](), max(len(str(file)) for file in found)
        for file, result in zip(found, results, strict=True):
            counts[_status(result, loaded)] += 1
            if sheet:
                write_csv(sheet, [_row(file, result, loaded)])
            if as_json:
                print_json(({} if is_one else {"file": str(file)}) | result.model_dump())
            elif is_one:
                _show_tests(result, loaded)
            else:
                _, status, passed, tests, fault, *_ = _row(file, result, loaded)
                line = f"{file!s:<{width}}  {status:<13} {f'{passed}/{tests}':>7}  "
                say((line + clip(str(fault), 100)).rstrip(), _COLOURS.get(str(status), "red"))
    if not (is_one or as_json):
        totals = (f"{count} {status}" for status, count in counts.most_common())
        say(f"{len(found)} checked: {', '.join(totals)}", "bold")
    if counts.keys() - {"passed", "unverified"}:
        raise typer.Exit(Exit.FAILED)
    if counts["unverified"]:
        raise typer.Exit(Exit.UNVERIFIED)


def _doubt(result: "CheckResult", task: "Task") -> str:
    untested = "" if task.tests else "the task has no tests of yours."
    if task.proposed:
        untested = "a model proposed tests. Read them, and remove `proposed = true`."
    return result.doubt or untested if result.status == "passed" else ""


def _status(result: "CheckResult", task: "Task") -> str:
    return "unverified" if _doubt(result, task) else result.status


def _show_tests(result: "CheckResult", task: "Task") -> None:
    for test in result.tests:
        colour = "green" if test.verdict == "passed" else "red"
        say(f"{test.verdict:<13} {test.name}{' (hidden)' * test.hidden}", colour)
        if test.detail:
            say(textwrap.indent(test.detail, "    "))
    for note in (*result.warnings, *result.notes):
        say(note, "yellow")
    say(f"{result.status}: {result.summary if result.tests else result.feedback}", "bold")
    if doubt := _doubt(result, task):
        say(f"unverified: {doubt}", "yellow")


def _row(file: Path, result: "CheckResult", task: "Task") -> list[object]:
    verdicts = {test.name: test.verdict for test in result.tests}
    failures = (f"{said} in test {name}" for name, said in verdicts.items() if said != "passed")
    fault = next(failures, "") or _doubt(result, task) or " ".join(result.feedback.split())
    own = [verdicts.get(test.name, "") for test in task.tests]
    return [str(file), _status(result, task), own.count("passed"), len(own), fault, *own]


def _open_sheet(path: Path, task: "Task") -> TextIO:
    # A forgotten name would otherwise make the first program the file to overwrite.
    if path.suffix.lower() != ".csv":
        raise InputError(f"--csv {path}: the name has to end in .csv.")
    try:
        sheet = path.open("w", encoding="utf-8", errors="replace", newline="")
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from error
    write_csv(sheet, [[*_COLUMNS, *(test.name for test in task.tests)]])
    return sheet
