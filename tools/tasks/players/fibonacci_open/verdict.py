"""Tells a Fibonacci game from a broken one, from another game and from a number printer.

A game is about Fibonacci if it shows four terms that obey the rule. Otherwise a sound game must
name Fibonacci, ask for the next term throughout, or accept three different Fibonacci numbers and
nothing else. A broken one must name Fibonacci and ask for a term. So a quiz on addition is another
game, and so is guessing a number from 1 to 100 under a Fibonacci banner.
"""

from dataclasses import dataclass
from itertools import islice
from typing import Literal

from ....results import TestVerdict
from ....text import quote
from ...program import DEFAULT_CLOCK, Program
from .explore import ROUNDS, Explorer
from .question import FIBONACCI
from .replays import Replays
from .rounds import Round
from .wording import last_lines, says_both

Kind = Literal["silent", "no game", "other game", "broken", "sound"]
# So many different Fibonacci answers in a row are no accident, even if the name never appears.
_TELLING_ANSWERS = 3


@dataclass(frozen=True)
class Assessment:
    """`breakdown` is set if the reason is a crash or a broken limit."""

    kind: Kind
    reason: str = ""
    breakdown: TestVerdict | None = None


def examine(program: Program) -> Assessment:
    """Play the program, and say what it is."""
    replays = Replays(program)
    opening = replays.reply(DEFAULT_CLOCK, ())
    if opening.breakdown:
        return Assessment("silent", opening.text, opening.breakdown)
    if not opening.waiting:
        return Assessment(
            "silent", "The program ends without reading any input. A game asks first."
        )
    explorer = Explorer(replays)
    rounds: list[Round] = []
    fault: Assessment | None = None
    for played in islice(explorer.rounds(), ROUNDS):
        rounds.append(played)
        if fault := _fault(played):
            break
    if not rounds:
        prompt = quote(last_lines(opening.text, 1))
        return Assessment(
            "no game", f"The program reads input after {prompt}, but judges no Fibonacci answer."
        )
    if not _about_fibonacci(rounds, explorer.on_subject, sound=not fault):
        asked = quote(last_lines(rounds[-1].question.text, 2))
        return Assessment(
            "other game", f"The program judges answers, but not about Fibonacci: {asked}"
        )
    return fault or Assessment("sound")


def _about_fibonacci(rounds: list[Round], named: bool, sound: bool) -> bool:
    questions = [played.question for played in rounds]
    if any(question.shows_the_rule for question in questions):
        return True
    if not sound:
        return named and any(question.seeks_a_term for question in questions)
    answers = {answer for played in rounds for answer in played.accepted}
    telling = len(answers) >= _TELLING_ANSWERS and answers <= {*map(str, FIBONACCI)}
    return named or telling or all(question.terms and question.definite for question in questions)


def _fault(played: Round) -> Assessment | None:
    question = played.question
    asked = f"Asked {quote(question.text)},"
    for answer, reply in [*played.accepted.items(), *islice(played.refused.items(), 1)]:
        if reply.breakdown:
            reason = f"{asked} the player typed {answer}. {reply.text}"
            return Assessment("broken", reason, reply.breakdown)
    if not played.refused:
        return Assessment("broken", f"{asked} the program accepts every answer.")
    right = f" The right answer is {question.definite[0]}." if question.definite else ""
    if not played.accepted:
        return Assessment("broken", f"{asked} the program accepts no answer.{right}")
    replies = (next(iter(each.values())).text for each in (played.accepted, played.refused))
    if says_both(*replies):
        return Assessment("broken", f"{asked} the program calls one answer both right and wrong.")
    for answer in played.accepted:
        if not (question.choices[answer] if question.choices else question.allows(int(answer))):
            return Assessment(
                "broken", f"{asked} the program accepts {answer}, which does not follow.{right}"
            )
    return None
