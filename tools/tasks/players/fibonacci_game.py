"""Plays `fibonacci-game` with right and wrong answers, checking each verdict and the score."""

import re

from ...text import quote
from ..program import Program
from . import visible

_RIGHT = (1, 1, 2, 3, 5)
_VERDICT = re.compile(r"\b(Correct|Wrong)\b")
_VERDICT_ALONE = re.compile(
    r"(?:^|[.!] )\W{0,9}(Correct|Wrong)(?: answer)?(?=[.!]|\W*$)", re.MULTILINE
)
_BOTH_VERDICTS = re.compile(r"\b(Correct|Wrong)[ ,/]+(Correct|Wrong)\b(?!:? *\d| answer)")
_SCORE = re.compile(r"(\w*) ?Score:\s*(-?\d+(?:\.\d+)?)")
_OTHER_SCORES = ("max", "maximum", "best", "high", "highest", "perfect", "possible", "top")
_TERM_ASKED = re.compile(r"\bF\((-?\d+)\)|(\d+)-?(?:st|nd|rd|th) Fibonacci")
_CORRECTION = re.compile(r"\bCorrect (?:answer|number|value)(?: is| was|:)\D{0,3}\d")


def all_right(program: Program) -> None:
    _play(program, _RIGHT)


def all_wrong(program: Program) -> None:
    _play(program, (4, 7, 6, 9, 4))


def mixed(program: Program) -> None:
    _play(program, (1, 2, 2, 4, 5))


def near_misses(program: Program) -> None:
    """Neighbouring terms, which catch a game that accepts any Fibonacci number."""
    _play(program, (0, 1, 1, 3, 8))
    _play(program, (2, 0, 3, 2, 5))


def _play(program: Program, answers: tuple[int, ...]) -> None:
    questions: list[str] = []
    with program.start() as game:
        output = game.opening
        if not output.strip():
            raise AssertionError("The program prints no question before it reads an answer.")
        for number, (answer, right) in enumerate(zip(answers, _RIGHT, strict=True), 1):
            if not game.waiting:
                raise AssertionError(
                    f"The program ended without reading an answer for round {number} of 5."
                )
            question, output = output, visible(game.send(answer))
            wanted = "Correct" if answer == right else "Wrong"
            if _verdicts(output) != {wanted}:
                _fail_if_rounds_are_many(program)
                raise AssertionError(
                    f"In round {number} the right answer is {right}. The player typed {answer}, "
                    f'so the program must print "{wanted}". It printed {quote(output.strip())}'
                )
            questions.append(question.strip().rpartition("\n")[2])
    _fail_if_rounds_are_many(program)
    score = sum(answer == right for answer, right in zip(answers, _RIGHT, strict=True))
    if not _shows_score(output, score, score - (answers[-1] == _RIGHT[-1])):
        raise AssertionError(
            f'The player got {score} of 5 answers right, so the program must end with "Score: '
            f'{score}". After the last answer it printed {quote(output.strip())}'
        )
    for number, question in enumerate(questions, 1):
        asked = {int(one or other) for one, other in _TERM_ASKED.findall(question[-200:])}
        # A hint may name the two terms to add.
        if len(asked) == 1 and asked != {number} and "+" not in question:
            raise AssertionError(f"Round {number} must ask for F({number}), not {quote(question)}")


def _shows_score(output: str, score: int, before: int) -> bool:
    """The last score counts. Under the same label, only the round before's may stand beside it."""
    shown = [each for each in _SCORE.findall(output) if each[0].lower() not in _OTHER_SCORES]
    values = [value for label, value in shown if label == shown[-1][0]]
    return values[-1:] == [str(score)] and set(values) <= {str(score), str(before)}


def _verdicts(output: str) -> set[str]:
    """The first verdict, and any that is a whole sentence. The rest may be a tally or a hint."""
    if "Wrong" in output:
        output = _CORRECTION.sub("", output)
    if not (first := _VERDICT.search(output)):
        return set()
    both = _BOTH_VERDICTS.match(output, first.start())
    return {first[0], *(both.groups() if both else ()), *_VERDICT_ALONE.findall(output)}


def _fail_if_rounds_are_many(program: Program) -> None:
    """A program may wait after the fifth answer (to offer a new game), but not judge a sixth."""
    with program.start(hurry=True) as game:
        output = ""
        for answer in _RIGHT:
            output = visible(game.send(answer)) if game.waiting else ""
            if not _verdicts(output):
                return
        if game.waiting and ("Score" not in output or _verdicts(game.send(8))):
            raise AssertionError(
                "The game must ask exactly 5 questions, one per round. After the fifth answer "
                f"it printed {quote(output.strip())} and waited for a sixth."
            )
