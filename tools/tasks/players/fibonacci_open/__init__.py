"""The three tests of `fibonacci-open`. Each asks more of a program than the one before."""

from weakref import WeakKeyDictionary

from ....c.program import Failure, Program
from .explore import play_through
from .verdict import Assessment, examine

_ASSESSMENTS: WeakKeyDictionary[Program, Assessment] = WeakKeyDictionary()


def asks(program: Program) -> None:
    """The program reads input."""
    if not program.sanitized:
        _require(program, "silent")


def judges(program: Program) -> None:
    """It is a Fibonacci game, sound or broken."""
    if not program.sanitized:
        _require(program, "silent", "no game", "other game")


def winnable(program: Program) -> None:
    """It accepts right answers and refuses wrong ones. A memory error fails only this test."""
    if program.sanitized:
        play_through(program)
    else:
        _require(program, "silent", "no game", "other game", "broken")


def _require(program: Program, *not_these: str) -> None:
    if program not in _ASSESSMENTS:
        _ASSESSMENTS[program] = examine(program)
    verdict = _ASSESSMENTS[program]
    if verdict.kind in not_these:
        if verdict.breakdown:
            raise Failure(verdict.breakdown, verdict.reason)
        raise AssertionError(verdict.reason)
