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

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ....results import TestVerdict
from ....text import quote
from ...program import DEFAULT_CLOCK, Failure, Program
from .explore import ROUNDS, Explorer, play_through
from .question import FIBONACCI
from .replays import Replays
from .rounds import Round
from .wording import last_lines, says_both

# So many different Fibonacci answers in a row are no accident, even if the name never appears.
_TELLING_ANSWERS = 3


class _Fault(NamedTuple):
    """`test` is the first that fails. `breakdown` is set for a crash or a broken limit."""

    test: Callable[[Program], None]
    reason: str
    breakdown: TestVerdict | None = None


_FAULTS: WeakKeyDictionary[Program, _Fault | None] = WeakKeyDictionary()


def asks(program: Program) -> None:
    """The program reads input."""
    _require(program, asks)


def judges(program: Program) -> None:
    """It is a Fibonacci game, sound or broken."""
    _require(program, asks, judges)


def winnable(program: Program) -> None:
    """It accepts right answers and refuses wrong ones. A memory error fails only this test."""
    if program.sanitized:
        play_through(program)
    _require(program, asks, judges, winnable)


def _require(program: Program, *tests: Callable[[Program], None]) -> None:
    if program not in _FAULTS:
        _FAULTS[program] = None if program.sanitized else _examine(program)
    if (fault := _FAULTS[program]) and fault.test in tests:
        if fault.breakdown:
            raise Failure(fault.breakdown, fault.reason)
        raise AssertionError(fault.reason)


def _examine(program: Program) -> _Fault | None:
    replays = Replays(program)
    opening = replays.reply(DEFAULT_CLOCK, ())
    if opening.breakdown:
        return _Fault(asks, opening.text, opening.breakdown)
    if not opening.waiting:
        return _Fault(asks, "The program ends without reading any input. A game asks first.")
    explorer, rounds, fault = Explorer(replays), list[Round](), None
    for played in islice(explorer.rounds(), ROUNDS):
        rounds.append(played)
        if fault := _fault(played):
            break
    if not rounds:
        reads = f"The program reads input after {quote(last_lines(opening.text, 1))}"
        return _Fault(judges, f"{reads}, but judges no Fibonacci answer.")
    if not _about_fibonacci(rounds, explorer.on_subject, sound=not fault):
        asked = quote(last_lines(rounds[-1].question.text, 2))
        return _Fault(judges, f"The program judges answers, but not about Fibonacci: {asked}")
    return fault


def _about_fibonacci(rounds: list[Round], named: bool, sound: bool) -> bool:
    """It is if it shows four terms that obey the rule. So a quiz on addition is another game.

    Otherwise a sound game must name Fibonacci, ask for the next term throughout, or accept three
    different Fibonacci numbers and nothing else. A broken one must name it and ask for a term.
    """
    questions = [played.question for played in rounds]
    if any(question.shows_the_rule for question in questions):
        return True
    if not sound:
        return named and any(question.seeks_a_term for question in questions)
    answers = {answer for played in rounds for answer in played.accepted}
    telling = len(answers) >= _TELLING_ANSWERS and answers <= {*map(str, FIBONACCI)}
    return named or telling or all(question.terms and question.definite for question in questions)


def _fault(played: Round) -> _Fault | None:
    question = played.question
    asked = f"Asked {quote(question.text)},"
    for answer, reply in [*played.accepted.items(), *islice(played.refused.items(), 1)]:
        if reply.breakdown:
            reason = f"{asked} the player typed {answer}. {reply.text}"
            return _Fault(winnable, reason, reply.breakdown)
    if not played.refused:
        return _Fault(winnable, f"{asked} the program accepts every answer.")
    right = f" The right answer is {question.definite[0]}." if question.definite else ""
    if not played.accepted:
        return _Fault(winnable, f"{asked} the program accepts no answer.{right}")
    replies = (next(iter(each.values())).text for each in (played.accepted, played.refused))
    if says_both(*replies):
        return _Fault(winnable, f"{asked} the program calls one answer both right and wrong.")
    for answer in played.accepted:
        if not (question.choices[answer] if question.choices else question.allows(int(answer))):
            accepts = f"{asked} the program accepts {answer}"
            return _Fault(winnable, f"{accepts}, which does not follow.{right}")
    return None
