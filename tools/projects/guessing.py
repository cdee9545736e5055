"""Changes of one token, each tested alone. None is kept unless all the tests then pass."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ..results import Place
from ..syntax.tree import Span
from ..transcripts.events import Attempt
from ..workspace.workspace import Edit, Workspace
from .proofreading import statements
from .slips import wrong_names, wrong_signs, wrong_values

_LINES_A_ROUND = 20


class Guess(NamedTuple):
    """`line` is what it changes, as it then reads."""

    line: Place
    workspace: Workspace


Guesses = Iterable[Iterable[Guess]]
"""For each token, the ways to mend it. Only the first of those that passes counts."""


def suspect_places(attempt: Attempt, workspace: Workspace) -> list[Place]:
    """The editable lines that the failure points at, the likeliest first."""
    places = {(p.file, p.line): p for p in (*attempt.result.places[:3], *attempt.suspects)}
    return [each for each in places.values() if each.file not in workspace.locked]


def slip_guesses(workspace: Workspace, places: Sequence[Place]) -> Iterator[Guesses]:
    """A round for each kind. A `+ 1` can make up for another fault, and so comes last."""
    seen = set[tuple[str, Span]]()

    def guesses(slips: Callable[[str, int, int], Iterable[list[Span]]], first: int) -> Guesses:
        for place in places[first : first + _LINES_A_ROUND]:
            for file, source, start, end, _ in statements(workspace, [place]):
                for ways in slips(source, start, end):
                    if ways and start <= ways[-1][0] < end and (file, ways[-1]) not in seen:
                        seen.add((file, ways[-1]))
                        edits = (Edit(file, source[a:b], new, a) for a, b, new in ways)
                        changed = (workspace.apply([e]) for e in edits if e.old != e.new)
                        yield (guess_of(workspace, each) for each in changed)

    for first in range(0, len(places), _LINES_A_ROUND):
        yield from (guesses(kind, first) for kind in (wrong_signs, wrong_names, wrong_values))


def likeliest_first(guesses: Iterable[Guess], places: Sequence[Place]) -> list[Guess]:
    """Each ranks as the suspect at or just above its line, where its statement begins."""

    def rank(guess: Guess) -> int:
        file, line = guess.line.file, guess.line.line
        above = [n for n, each in enumerate(places) if each.file == file and each.line <= line]
        return max(above, key=lambda n: places[n].line, default=len(places))

    return sorted(guesses, key=rank)


def best_guess(
    rounds: Iterable[Guesses], tried: Callable[[Workspace], Attempt | None], seconds: float
) -> Attempt | None:
    """Its suspect is the line changed. A round is finished, in case another guess passes too."""
    deadline, passing = time.monotonic() + seconds, list[Attempt]()
    for guesses in rounds:
        for ways in takewhile(lambda _: time.monotonic() < deadline, guesses):
            for line, workspace in ways:
                if attempt := tried(workspace):
                    passing.append(attempt.model_copy(update={"suspects": [line]}))
                    break
        if passing:
            best, *others = passing
            best.alternative = str(others[0].suspects[0]) if others else ""
            return best
    return None


def guess_of(start: Workspace, changed: Workspace) -> Guess:
    """Named by the first line that differs."""
    file = min(changed.changes_since(start))
    old, new = (each.text(file).split("\n") for each in (start, changed))
    line = next((n for n, text in enumerate(new) if old[n : n + 1] != [text]), len(new) - 1)
    return Guess(Place(file=file, line=line + 1, code=new[line].strip()), changed)
