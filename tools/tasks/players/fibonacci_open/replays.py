"""Plays a program again and again from its start, so that one question can get many answers."""

from dataclasses import dataclass

from ....results import TestVerdict
from ...program import Failure, Program
from .. import visible

# A sound game takes about 30 runs; a search for one secret among the Fibonacci numbers, 50.
MAX_RUNS = 250
# A run that breaks a limit has cost seconds, where others cost milliseconds. Long output costs too.
_BREACH_COSTS = 130
_KEPT_CHARACTERS = 3000

Moves = tuple[str, ...]


@dataclass(frozen=True)
class Response:
    """What the program printed after a line. With a `breakdown`, `text` describes that."""

    text: str
    waiting: bool = False
    breakdown: TestVerdict | None = None


class Replays:
    """The clock is fixed, so the same moves lead to the same question."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._replies: dict[tuple[int, Moves], Response] = {}
        self._runs = 0

    @property
    def spent(self) -> bool:
        return self._runs >= MAX_RUNS

    def reply(self, clock: int, moves: Moves) -> Response:
        """The reply to the last of the moves; with none, the opening."""
        if (clock, moves) not in self._replies:
            self._replies[clock, moves] = self._play(clock, moves)
        return self._replies[clock, moves]

    def _play(self, clock: int, moves: Moves) -> Response:
        self._runs += 1
        try:
            with self._program.start(clock=clock, hurry=True) as game:
                text = game.opening
                for move in moves:
                    text = game.send(move) if game.waiting else ""
                self._runs += len(text) // _KEPT_CHARACTERS
                return Response(readable(text), game.waiting)
        except Failure as failure:
            self._runs += 0 if failure.verdict == "crash" else _BREACH_COSTS
            return Response(str(failure), breakdown=failure.verdict)


def readable(output: str) -> str:
    """A verdict stands at the start of a long output, and a question at its end."""
    if len(output) > 2 * _KEPT_CHARACTERS:
        output = f"{output[:_KEPT_CHARACTERS]}\n{output[-_KEPT_CHARACTERS:]}"
    return visible(output)
