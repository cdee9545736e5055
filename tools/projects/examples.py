"""The constants that a project's tests give and expect."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from ..c.checking.special_cases import Example, constants
from ..syntax.libc import is_standard
from ..syntax.tree import calls, parse, text_of
from ..workspace.workspace import Workspace
from .checks import ASSERTION, test_code

_ANSWERS = (".out", ".ans", ".expected", ".exp", ".output")
_ROW = re.compile(r"\{([^{};]+),([^{};,]+)\}")
_SMALL_FILE = 200
_MAY_TEST_ITSELF = re.compile(r"main|tests\s*\(|(?i:(?:self|unit)_?test)")


def examples_in(workspace: Workspace, tests: Collection[str], folder: Path) -> Iterator[Example]:
    """From calls of the code under test, rows of tables, and small pairs of files."""
    for name, text in workspace.sources():
        if name in tests:
            yield from _in_code(text)
        elif _MAY_TEST_ITSELF.search(text):
            yield from (found for each in test_code(text) for found in _in_code(each.code))
    for name in workspace.files:
        answers = (str(PurePosixPath(name).with_suffix(suffix)) for suffix in _ANSWERS)
        for answer in (
            each for each in answers if name.endswith(".in") and each in workspace.files
        ):
            paths = folder / name, folder / answer
            if all(path.stat().st_size <= _SMALL_FILE for path in paths):
                given, wanted = (path.read_text(errors="replace").strip() for path in paths)
                yield frozenset([given, *given.split()]), frozenset([wanted, *wanted.split()])


def _in_code(code: str) -> Iterator[Example]:
    for name, call in calls(parse(code), code):
        if ASSERTION.fullmatch(name) or is_standard(name):
            continue
        whole = call
        while whole.parent and not whole.type.endswith(("statement", "declaration")):
            whole = whole.parent
        whole = whole.child_by_field_name("condition") or whole
        given = constants(text_of(call, code))
        before = code[whole.start_byte : call.start_byte]
        around = f"{before} {code[call.end_byte : whole.end_byte]}"
        # A helper such as `check(4, 8)` takes both.
        yield frozenset(given), frozenset(constants(around) or given[1:][-1:])
    for given, wanted in _ROW.findall(code):
        yield frozenset(constants(given)), frozenset(constants(wanted))
