"""Compares two variants on the runs that they have in common: the same pair, task and seed."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb, sqrt

from .ranking import CONFIDENCE, Z, holm
from .row import Row

_OUTCOMES: dict[str, Callable[[Row], bool]] = {
    "solved": lambda row: bool(row.solved),
    "right at the end": lambda row: row.fate in ("kept", "recovered"),
}


@dataclass
class Contrast:
    """`wins` and `losses` count the matches in which only `first`, or only `second`, succeeds."""

    first: str
    second: str
    outcome: str
    wins: int
    losses: int
    extra_tokens: list[int]  # Those of `first` less those of `second`, for each match.
    chance: float = 1  # The p-value, corrected for the other contrasts of this outcome.

    @property
    def matches(self) -> int:
        return len(self.extra_tokens)

    @property
    def gain(self) -> float:
        return (self.wins - self.losses) / self.matches

    @property
    def interval(self) -> tuple[float, float]:
        """Bonett and Price's, for a difference of paired proportions."""
        size = self.matches + 2
        won, lost = (self.wins + 1) / size, (self.losses + 1) / size
        spread = Z * sqrt((won + lost - (won - lost) ** 2) / size)
        return max(won - lost - spread, -1), min(won - lost + spread, 1)


def contrasts(rows: Sequence[Row]) -> list[Contrast]:
    """Each two variants, the better first. The second outcome counts only if a program was lost."""
    variants: dict[str, dict[object, Row]] = {}
    repeats = Counter[object]()  # Several studies may have run the same thing.
    for row in sorted(rows, key=lambda each: each.source):
        repeats[row.variant, (key := (row.pair, row.task, row.seed))] += 1
        if row.solved is not None and row.variant and row.seed is not None:
            variants.setdefault(row.variant, {})[key, repeats[row.variant, key]] = row
    outcomes = list(_OUTCOMES) if any(row.fate == "lost" for row in rows) else ["solved"]
    found: list[Contrast] = []
    for outcome in outcomes:
        family = [
            _contrast(outcome, [(one[key], other[key]) for key in one if key in other])
            for one, other in combinations(variants.values(), 2)
            if one.keys() & other.keys()
        ]
        chances = holm([mcnemar(each.wins, each.losses) for each in family])
        for contrast, chance in zip(family, chances, strict=True):
            contrast.chance = chance
        found += family
    return found


def verdict(found: Sequence[Contrast]) -> str:
    shown = [
        f"Over all pairs, more runs are {each.outcome} under {each.first} than under {each.second}."
        for each in found
        if each.chance <= 1 - CONFIDENCE
    ]
    return " ".join(shown) or "The data cannot show that one variant is better than another."


def mcnemar(wins: int, losses: int) -> float:
    """The exact test, two-sided: the chance of so uneven a split of the matches that differ."""
    differing = wins + losses
    return min(2 * sum(comb(differing, n) for n in range(min(wins, losses) + 1)) / 2**differing, 1)


def _contrast(outcome: str, matches: list[tuple[Row, Row]]) -> Contrast:
    gains = [_OUTCOMES[outcome](one) - _OUTCOMES[outcome](other) for one, other in matches]
    if sum(gains) < 0:
        return _contrast(outcome, [(other, one) for one, other in matches])
    (first, second), extra = matches[0], [one.tokens - other.tokens for one, other in matches]
    return Contrast(first.variant, second.variant, outcome, gains.count(1), gains.count(-1), extra)
