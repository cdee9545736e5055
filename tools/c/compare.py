"""Decides whether a program's output is the expected one."""

import math

import regex

from ..errors import InputError
from ..tasks.task import Case

_PATTERN_SECONDS = 2


def output_matches(case: Case, output: str) -> bool:
    """Compare in the way that the case asks for."""
    if case.match == "pattern":
        return found(case.output, output)
    if case.match == "exact" and not case.tolerance:
        return lines(output) == lines(case.output)
    wanted, given = case.output.split(), output.split()
    return len(wanted) == len(given) and all(
        a == b or _close(a, b, case.tolerance) for a, b in zip(wanted, given, strict=True)
    )


def found(pattern: str, text: str) -> bool:
    """Search with a time limit, since neither the pattern nor the text is ours."""
    try:
        return bool(regex.search(pattern, text, regex.MULTILINE, timeout=_PATTERN_SECONDS))
    except TimeoutError:
        raise InputError(f"The pattern {pattern!r} takes too long to match.") from None


def lines(text: str) -> list[str]:
    """The lines, without the white space at their ends, which nobody can see."""
    return [line.rstrip() for line in text.rstrip().split("\n")]


def _close(wanted: str, given: str, tolerance: float) -> bool:
    try:
        numbers = float(wanted), float(given)
    except ValueError:
        return False
    return tolerance > 0 and math.isclose(*numbers, rel_tol=tolerance, abs_tol=tolerance)
