"""Changes of one token, each tested alone. None is kept unless all the tests then pass."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from ..results import Place
from ..syntax.tree import Span
from ..transcripts.events import Attempt
from ..workspace.workspace import Edit, Workspace
from .proofreading import statements
from .slips import wrong_names, wrong_signs, wrong_values

_LINES_A_ROUND = 20


class Guess(NamedTuple):
    """`change` shows it to a person."""

    change: str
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
                        yield (_guess(workspace, file, span) for span in ways)

    for first in range(0, len(places), _LINES_A_ROUND):
        yield from (guesses(kind, first) for kind in (wrong_signs, wrong_names, wrong_values))


def best_guess(
    rounds: Iterable[Guesses], tried: Callable[[Workspace], Attempt | None], seconds: float
) -> tuple[str, Attempt] | None:
    """The change that passes, and its attempt. A round is finished, in case another passes too."""
    deadline, passing = time.monotonic() + seconds, list[tuple[str, Attempt]]()
    for guesses in rounds:
        for ways in takewhile(lambda _: time.monotonic() < deadline, guesses):
            attempts = ((change, tried(workspace)) for change, workspace in ways)
            passing += islice(((change, each) for change, each in attempts if each), 1)
        if passing:
            (change, best), *others = sorted(passing, key=lambda each: len(each[1].result.warnings))
            return change, best.model_copy(update={"alternative": others[0][0] if others else ""})
    return None


def _guess(workspace: Workspace, file: str, span: Span) -> Guess:
    (start, end, new), source = span, workspace.text(file)
    changed = workspace.apply([Edit(file, source[start:end], new, start)])
    line = source.count("\n", 0, start)
    code = changed.text(file).split("\n")[line].strip()
    return Guess(str(Place(file=file, line=line + 1, code=code)), changed)
