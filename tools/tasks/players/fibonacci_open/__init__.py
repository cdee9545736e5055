"""The three tests of `fibonacci-open`. Each asks more of a program than the one before.

The player reads no source and asks no model:

1. It replays. The clock is fixed and sleeps are skipped, so the same moves lead to the same
   question, which can then be given many answers.
2. It finds a way in. It tries a menu's entries, says yes, presses Enter, and gives small numbers
   as names and settings, up to eight prompts deep.
3. It compares replies. A calculator prints other numbers for every input. A game treats wrong
   answers alike, and one answer differently from its neighbours and from other Fibonacci numbers.
4. It checks the arithmetic for up to six rounds. The first fault makes the game broken.

Its limits:

- It knows quizzes and guessing games, and no strategy game such as Fibonacci Nim.
- A game that wants several terms in one answer is taken for a broken one.
- A game that exits with a status other than 0 after a wrong answer fails `winnable` as a crash.
- It checks the answer against the last two terms shown, not those terms against the sequence. So
  "0, 1, 2" followed by 3 passes, and so does a game that shows no terms.
- A fault after a game's fifth round goes unseen, as do the score and standard error. A menu's
  first game stands for all of them.
- Outside English, one answer has to stand out, and a game that is off by one term passes.
- A game seeded from /dev/urandom, `getrandom` or `clock_gettime` cannot be replayed, so its
  verdict may vary.
- The search ends after 250 runs of the program, and sooner if they are slow or print much.
"""

from weakref import WeakKeyDictionary

from ...program import Failure, Program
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
