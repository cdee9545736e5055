"""A page of feedback for each student: one small file, with no script and no network."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import zip_longest
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template

from ..bytes_as_text import as_windows_shows
from .marks import Mark

_VERDICTS = {
    "passed": "passed",
    "wrong_output": "wrong output",
    "crash": "crashed",
    "sanitizer": "memory error or undefined behaviour",
    "timeout": "too slow",
    "output_limit": "too much output",
    "memory_limit": "too much memory",
}
# The first whose pattern is in a sanitizer's finding explains it.
_IN_PLAIN_WORDS = {
    "heap-buffer-overflow": "It reads or writes outside a block from malloc. Check the size that "
    "you ask for, and the last index that you use. A string needs one more byte, for its '\\0'.",
    "buffer-(?:over|under)flow|out of bounds|insufficient space": "It reads or writes outside an "
    "array. An array of n elements has the indexes 0 to n - 1. A string needs room for '\\0'.",
    "use-after-free": "It uses memory after giving it back with free.",
    "use-after-(?:return|scope)": "It uses a local variable after its function or block has ended.",
    "double-free": "It frees the same block twice.",
    "Memory error: (?:free|bad-free)": "It frees a pointer that malloc did not return.",
    "null pointer|SEGV": "It follows a pointer that is NULL, or that points nowhere. With scanf, "
    "check for a missing &.",
    "stack-overflow": "It runs out of stack, by endless recursion or too large a local array.",
    "signed integer overflow|negation of": "A result is too large for its type. Try long long.",
    "division by zero|FPE": "It divides by zero.",
    "shift": "It shifts a negative number, or shifts by too many bits.",
    "variable length array": "It makes an array whose size is zero or negative.",
    "param-overlap": "It copies between two areas of memory that overlap. Use memmove.",
    "Memory leak": "Some memory from malloc is never given back with free. That costs no mark.",
    "Memory error": "It uses memory that is not its own.",
    "Undefined behaviour": "It does something that C leaves undefined, so any result is possible.",
}
_ESCAPES = {"\\n": "\n", '\\"': '"', "\\\\": "\\"}


def feedback_pages(marks: Sequence[Mark]) -> dict[str, str]:
    """Each page, under a file name made of the student's."""
    pages, taken = dict[str, str](), set[str]()
    for mark in marks:
        own = f"{mark.submission.student} {mark.submission.id}"
        name = first = re.sub(r"\W+", "-", own).strip("-")[:60] or "student"
        count = 1
        while name.casefold() in taken:
            name = f"{first}-{(count := count + 1)}"
        taken.add(name.casefold())
        pages[f"{name}.html"] = _page(mark)
    return pages


def _page(mark: Mark) -> str:
    failed = [test for test in mark.result.tests if test.verdict != "passed"]
    first = min(failed, key=lambda test: test.hidden, default=None)
    # A wrong answer early on must not hide an overrun in a later case.
    findings = (t.evidence for t in failed if t.evidence and t.evidence.places and t is not first)
    page = _template().render(
        mark=mark, first=first, finding=next(findings, None), verdicts=_VERDICTS
    )
    return as_windows_shows(page)


def _explained(message: str) -> str:
    is_finding = message.startswith(("Memory", "Undefined"))
    known = (words for pattern, words in _IN_PLAIN_WORDS.items() if re.search(pattern, message))
    return next(known, "") if is_finding else ""


def _unquoted(literal: str) -> str:
    """The text that `quote` gave, with only its invisible characters still escaped."""
    if not re.fullmatch(r'"(?:\\.|[^"\\])*"', literal):
        return literal
    return re.sub(r"\\.", lambda escape: _ESCAPES.get(escape[0], escape[0]), literal[1:-1])


def _lines(literal: str, other: str) -> list[tuple[str, bool]]:
    """Each line, and whether it differs from the other text's."""
    own, theirs = (re.findall(r".*\n|.+", _unquoted(each)) for each in (literal, other))
    pairs = zip_longest(own, theirs[: len(own)])
    return [(line.replace("\n", "↵"), line != twin) for line, twin in pairs]


@cache
def _template() -> Template:
    pages = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters |= {"explained": _explained, "unquoted": _unquoted, "lines": _lines}
    return pages.from_string(Path(__file__).with_name("feedback.html").read_text(encoding="utf-8"))
