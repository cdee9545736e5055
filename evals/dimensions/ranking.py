"""Ranks pairs by the share of their runs that were solved, and says which gaps may be chance."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations
from math import comb, sqrt
from statistics import NormalDist, fmean

from .identity import shortener
from .row import Row

CONFIDENCE = 0.95
_TASKS_NAMED = 5


@dataclass
class Standing:
    """One pair under one variant. `low` and `high` bound its rate of solving.

    `rank` is the best place that it may hold: one more than the pairs shown to be better.
    `tied_with` names those that the data cannot separate from it. `left_out` names its
    tasks that some other pair did not run. With no task in common, pairs are not `comparable`.
    """

    name: str
    rows: list[Row]
    runs: int
    solved: int
    low: float
    high: float
    tokens: float  # Generated, the mean of a run.
    rank: int = 1
    tied_with: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    comparable: bool = True

    @property
    def rate(self) -> float:
        """The share of runs solved."""
        return self.solved / self.runs

    @property
    def places(self) -> str:
        """The range of ranks that the data allows."""
        if not self.comparable:
            return "-"
        worst = self.rank + len(self.tied_with)
        return f"{self.rank} to {worst}" if self.tied_with else str(self.rank)


def rank(rows: Iterable[Row]) -> list[Standing]:
    """Best first, on the tasks that all ran. Rows whose `solved` is unknown are left out."""
    entrants = {
        name: judged
        for name, group in by_entrant(list(rows)).items()
        if (judged := [row for row in group if row.solved is not None])
    }
    ran = Counter(task for group in entrants.values() for task in {row.task for row in group})
    common = {task for task, pairs in ran.items() if pairs == len(entrants)}
    standings = [_standing(name, group, common) for name, group in sorted(entrants.items())]
    if common:
        standings.sort(key=lambda each: (-each.rate, each.tokens))
    gaps = list(combinations(standings, 2))
    real = _holm([_fisher(better, worse) for better, worse in gaps]) if common else set[int]()
    for index, (better, worse) in enumerate(gaps):
        if index in real:
            worse.rank += 1
        else:
            better.tied_with.append(worse.name)
            worse.tied_with.append(better.name)
    return standings


def conclusion(standings: Sequence[Standing]) -> str:
    """In words, which differences the runs show and which they cannot."""
    if len(standings) < 2:
        return "A ranking needs tested runs of two pairs or more."
    if not standings[0].comparable:
        return "These pairs cannot be compared: no task has a tested run by all of them."
    shown = [
        f"{better.name} solves more than {', '.join(beaten)}."
        for index, better in enumerate(standings)
        if (beaten := [s.name for s in standings[index + 1 :] if s.name not in better.tied_with])
    ]
    if not shown:
        return "The data cannot separate any two of these pairs: their order may be chance."
    if any(standing.tied_with for standing in standings):
        shown.append("The data cannot separate any other two.")
    return " ".join(shown)


def caveat(standings: Sequence[Standing]) -> str:
    """What a reader has to know if the pairs did not do the same work."""
    said: list[str] = []
    if left_out := sorted({task for each in standings for task in each.left_out}):
        named = ", ".join(task or "an unnamed task" for task in left_out[:_TASKS_NAMED])
        more = f" and {rest} more" if (rest := len(left_out[_TASKS_NAMED:])) else ""
        said.append(f"Only the tasks that every pair ran are compared. Left out: {named}{more}.")
    if len({_mix(each) for each in standings if each.comparable}) > 1:
        said.append("The pairs ran the tasks in different proportions, which may favour one.")
    return " ".join(said)


def by_entrant(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """Group rows by pair, and by variant too if there are several."""
    several = len({row.variant for row in rows}) > 1
    short = shortener(rows)
    groups: dict[str, list[Row]] = {}
    for row in rows:
        name = f"{row.pair} ({row.variant})" if several and row.variant else row.pair
        groups.setdefault(short(name), []).append(row)
    return groups


def wilson(solved: int, runs: int) -> tuple[float, float]:
    """Wilson's interval, which stays honest at few runs and at rates of 0 and 1."""
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    centre = (solved + z**2 / 2) / (runs + z**2)
    spread = z * sqrt(solved * (runs - solved) / runs + z**2 / 4) / (runs + z**2)
    return round(abs(centre - spread), 4), round(centre + spread, 4)


def _standing(name: str, judged: list[Row], common: set[str]) -> Standing:
    """With no task in common, it stands on its own."""
    rows = [row for row in judged if row.task in common] or judged
    runs, solved = len(rows), sum(bool(row.solved) for row in rows)
    tokens = fmean(row.tokens for row in rows)
    standing = Standing(name, rows, runs, solved, *wilson(solved, runs), tokens)
    standing.left_out = sorted({row.task for row in judged} - {row.task for row in rows})
    standing.comparable = bool(common)
    return standing


def _mix(standing: Standing) -> frozenset[tuple[str, Fraction]]:
    """Each task's share of the runs."""
    runs = Counter(row.task for row in standing.rows)
    return frozenset((task, Fraction(count, standing.runs)) for task, count in runs.items())


def _fisher(one: Standing, other: Standing) -> float:
    """Fisher's exact test, two-sided: the chance of a split this uneven between equal pairs."""
    solved = one.solved + other.solved
    ways = [comb(one.runs, share) * comb(other.runs, solved - share) for share in range(solved + 1)]
    return sum(each for each in ways if each <= ways[one.solved]) / sum(ways)


def _holm(chances: list[float]) -> set[int]:
    """The tests that still hold after Holm's correction for making so many."""
    held: set[int] = set()
    for index in sorted(range(len(chances)), key=chances.__getitem__):
        if chances[index] * (len(chances) - len(held)) > 1 - CONFIDENCE:
            break
        held.add(index)
    return held
