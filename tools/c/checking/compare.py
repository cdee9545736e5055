"""Decides whether a program's output is the expected one."""

import re
from difflib import SequenceMatcher

import regex

from ...bytes_as_text import as_windows_shows
from ...errors import InputError
from ...tasks.task import Case

_PATTERN_SECONDS = 2
_PIECE = re.compile(r"\d+|[^\W\d]+|.", re.DOTALL)
# Matching is quadratic at worst, and most differences show by here.
_CHARACTERS = 600


def output_matches(case: Case, output: str, wanted: str | None = None) -> bool:
    """Compare in the way that the case asks for, with its `output` or another `wanted` text."""
    wanted = case.output if wanted is None else wanted
    if case.match == "pattern":
        return found(f"(?i){wanted}" if case.ignore_case else wanted, output)
    # The program's own words count alike however they were saved. An input's may be under test.
    if case.match != "strict" and "".join([case.input, *case.args, *case.files.values()]).isascii():
        wanted, output = as_windows_shows(wanted), as_windows_shows(output)
    if case.ignore_case:
        wanted, output = wanted.lower(), output.lower()
    if wanted == output:
        return True
    if case.match == "exact" and not case.has_tolerance:
        return lines(output) == lines(wanted)
    split = re.compile(r"(\s+)").split if case.match == "strict" else str.split
    due, given = split(wanted), split(output)
    alike = (a == b or _close(a, b, case) for a, b in zip(due, given, strict=True))
    return len(due) == len(given) and all(alike)


def closeness(wanted: str, given: str) -> float:
    """From 0 to 1. A number or a word matches whole or not at all, so 41 is no nearer 42 than 7."""
    due, got = (
        _PIECE.findall(re.sub(r"[ \t\r]+\n", "\n", text[:_CHARACTERS]).rstrip())
        for text in (wanted, given)
    )
    return round(SequenceMatcher(None, due, got, autojunk=False).ratio(), 3)


def found(pattern: str, text: str) -> bool:
    """Search with a time limit, since neither the pattern nor the text is ours."""
    try:
        return bool(regex.search(pattern, text, regex.MULTILINE, timeout=_PATTERN_SECONDS))
    except TimeoutError:
        raise InputError(f"The pattern {pattern!r} takes too long to match.") from None


def lines(text: str) -> list[str]:
    """The lines, without the white space at their ends, which nobody can see."""
    return [line.rstrip() for line in text.rstrip().split("\n")]


def _close(wanted: str, given: str, case: Case) -> bool:
    try:
        due, number = float(wanted), float(given)
    except ValueError:
        return False
    scaled = case.tolerance * max(1, abs(due), abs(number))
    allowed = max(scaled, case.absolute_tolerance, case.relative_tolerance * abs(due))
    return case.has_tolerance and (due == number or abs(due - number) <= allowed < float("inf"))
