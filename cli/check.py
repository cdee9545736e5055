"""`pairwatch check`: test a program, or mark a class."""

import os
import textwrap
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..tools.errors import InputError
from ..tools.spreadsheet import csv_text
from ..tools.text import clip, counted, write_atomically
from . import options
from .exits import Exit
from .options import argument, option, switch
from .terminal import print_json, say, show_notices, tell

if TYPE_CHECKING:
    from ..tools.marking.marks import Mark

_COLOURS = {"passed": "green", "unverified": "yellow"}
_WIDEST_NAME = 48


def check(
    files: Annotated[
        list[Path],
        argument("FILE_OR_FOLDER...", "C files, or a class's work as a folder or a zip."),
    ],
    task: options.Task,
    as_json: options.Json = False,
    sandbox: options.Sandbox = None,
    compiler: options.Compiler = None,
    cflags: options.Cflags = None,
    match: options.Match = None,
    no_sanitizers: Annotated[
        bool, switch("--no-sanitizers", "Judge by the output alone, as many courses do.")
    ] = False,
    csv: Annotated[Path | None, option("FILE.csv", "Write each student's verdicts here.")] = None,
    feedback: Annotated[Path | None, option("DIR", "Write a page for each student here.")] = None,
    main: options.Main = None,
    jobs: Annotated[
        int | None, option("N", "Programs at a time. Default: one a core.", min=1, max=256)
    ] = None,
    config: options.Config = None,
    trust: options.Trust = False,
) -> None:
    """Compile programs in the sandbox and run a task's tests on them."""
    flags = dict(locals())
    from ..tools.marking.marks import mark
    from ..tools.marking.submissions import as_judged, find_submissions, is_collection
    from ..tools.runners.choosing import find_runner
    from ..tools.tasks import load_task
    from .settings_file import read_settings_files

    if task.lower().endswith(".c") and Path(task).is_file():
        raise InputError(f"{task} is a program. The task comes last.")
    _refuse_unwritable(csv, feedback)
    read_settings_files(flags, None)
    with show_notices():
        # A third of the cases is hidden from models by default, but not from students.
        rules = {"cflags": cflags, "match": match, "usual": flags["usual"]}
        loaded = load_task(task, needs_statement=False, hides_a_third=not feedback, **rules)
        loaded = loaded.model_copy(update={"sanitizers": False}) if no_sanitizers else loaded
        found = find_submissions(files, loaded.name, main or "")
        if loaded.constants:
            found = [as_judged(each, Path(task), loaded.constants) for each in found]
        runner = find_runner(flags["sandbox"], flags["compiler"])
        is_one = len(files) == 1 and not is_collection(files[0])
        are_files = all(Path(each.student).name == each.file.stem for each in found)
        names = [str(each.file) if are_files else each.student for each in found]
        width, marks = min(max(map(len, names), default=0), _WIDEST_NAME), list["Mark"]()
        for name, each in zip(names, mark(found, loaded, runner, jobs), strict=True):
            marks.append(each)
            if as_json:
                whose = {} if is_one else _whose(each)
                said = {"status": each.status, "doubt": each.doubt}
                print_json(whose | each.result.model_dump() | said | _score(each))
            elif is_one:
                _show_tests(each)
            else:
                _show_row(f"{name:<{width}}", each)
    if csv:
        _write_sheet(csv, marks)
    if feedback:
        _write_pages(feedback, marks)
    counts = Counter(each.status for each in marks)
    if not (is_one or as_json):
        totals = (f"{count} {status}" for status, count in counts.most_common())
        say(f"{len(marks)} checked: {', '.join(totals)}", "bold")
    if counts.keys() - {"passed", "unverified"}:
        raise typer.Exit(Exit.FAILED)
    if counts["unverified"]:
        raise typer.Exit(Exit.UNVERIFIED)


def _refuse_unwritable(sheet: Path | None, pages: Path | None) -> None:
    """Now, and not after the whole class has been marked."""
    # A forgotten name would otherwise make the first program the file to overwrite.
    if sheet and sheet.suffix.lower() != ".csv":
        raise InputError(f"--csv {sheet}: the name has to end in .csv.")
    if sheet and (sheet.is_dir() or not os.access(sheet.parent, os.W_OK)):
        raise InputError(f"--csv {sheet}: it cannot be written there.")
    if pages:
        nearest = next(filter(Path.exists, (pages, *pages.absolute().parents)))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(f"--feedback {pages}: not a folder that can be written in.")


def _whose(mark: "Mark") -> dict[str, str]:
    own = mark.submission
    extra = {key: value for key, value in (("id", own.id), ("note", own.note)) if value}
    return {"student": own.student, "file": str(own.file)} | extra


def _score(mark: "Mark") -> dict[str, float]:
    return {} if (score := mark.score) is None else {"score": score}


def _show_row(name: str, mark: "Mark") -> None:
    passed = f"{mark.passed}/{len(mark.verdicts)}"
    scored = [f"score {score:g}" for score in _score(mark).values()]
    said = [*scored, clip(mark.fault, 160), clip(mark.submission.note, 100)]
    remarks = "  ".join(filter(None, said))
    line = f"{name}  {mark.status:<13} {passed:>7}  {remarks}"
    say(line.rstrip(), _COLOURS.get(mark.status, "red"))


def _show_tests(mark: "Mark") -> None:
    result = mark.result
    for test in result.tests:
        colour = "green" if test.verdict == "passed" else "red"
        say(f"{test.verdict:<13} {test.name}{' (hidden)' if test.hidden else ''}", colour)
        if test.detail:
            say(textwrap.indent(test.detail, "    "))
    for note in (*result.warnings, *result.notes):
        say(note, "yellow")
    say(f"{result.status}: {result.summary if result.tests else result.feedback}", "bold")
    if mark.score is not None:
        say(f"score: {mark.score:g}", "bold")
    if mark.doubt:
        say(f"unverified: {mark.doubt}", "yellow")


def _write_sheet(path: Path, marks: list["Mark"]) -> None:
    columns = [_columns(each) for each in marks]
    header = [*columns[0], *(test.name for test in marks[0].task.tests)]
    rows = ([*own.values(), *each.verdicts] for own, each in zip(columns, marks, strict=True))
    # Without a byte order mark, Excel misreads every name that is not ASCII.
    write_atomically({path.resolve(): csv_text([header, *rows]).encode("utf-8-sig", "replace")})


def _columns(mark: "Mark") -> dict[str, object]:
    own = mark.submission
    whose: dict[str, object] = {"student": own.student, "id": own.id, "file": str(own.file)}
    outcome = {"status": mark.status, "passed": mark.passed, "tests": len(mark.verdicts)}
    return whose | outcome | _score(mark) | {"fault": mark.fault, "note": own.note}


def _write_pages(folder: Path, marks: list["Mark"]) -> None:
    from ..tools.marking.feedback import feedback_pages

    folder.mkdir(parents=True, exist_ok=True)
    write_atomically({folder / name: page for name, page in feedback_pages(marks).items()})
    tell(f"{counted(len(marks), 'page')} of feedback in {folder}", "dim")
