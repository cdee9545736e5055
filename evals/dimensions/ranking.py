"""Ranks pairs by the share of their runs that were solved, and says which gaps may be chance."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from math import comb, sqrt
from statistics import NormalDist, fmean

from ...tools.text import listed
from .row import Row, grouped, shortener

CONFIDENCE = 0.95
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


class Standing:
    """One pair under one variant, on the `common` tasks. With none, it is not `comparable`."""

    def __init__(self, name: str, judged: list[Row], common: set[str]) -> None:
        self.name, self.comparable = name, bool(common)
        self.rows = [row for row in judged if row.task in common] or judged
        self.left_out = sorted({row.task for row in judged} - {row.task for row in self.rows})
        self.runs, self.solved = len(self.rows), sum(bool(row.solved) for row in self.rows)
        self.rate = self.solved / self.runs
        self.low, self.high = wilson(self.solved, self.runs)
        self.tokens = fmean(row.tokens for row in self.rows)
        self.rank = 1  # One more than the pairs that are shown to be better.
        self.tied_with: list[str] = []  # Those that the data cannot separate from it.

    @property
    def places(self) -> str:
        if not self.comparable:
            return "-"
        worst = self.rank + len(self.tied_with)
        return f"{self.rank} to {worst}" if self.tied_with else str(self.rank)


def rank(rows: Iterable[Row]) -> list[Standing]:
    """Best first, on the tasks that all ran. Rows whose `solved` is unknown are left out."""
    rows = list(rows)
    entrants = by_entrant([row for row in rows if row.solved is not None], rows)
    ran = Counter(task for group in entrants.values() for task in {row.task for row in group})
    common = {task for task, pairs in ran.items() if pairs == len(entrants)}
    standings = [Standing(name, group, common) for name, group in sorted(entrants.items())]
    if common:
        standings.sort(key=lambda each: (-each.rate, each.tokens))
    gaps = list(combinations(standings, 2))
    for (better, worse), chance in zip(gaps, holm([_fisher(*two) for two in gaps]), strict=True):
        if common and chance <= 1 - CONFIDENCE:
            worse.rank += 1
        else:
            better.tied_with.append(worse.name)
            worse.tied_with.append(better.name)
    return standings


def conclusion(standings: Sequence[Standing]) -> str:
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
        named = listed([task or "an unnamed task" for task in left_out], most=5)
        said.append(f"Only the tasks that every pair ran are compared. Left out: {named}.")
    runs = (Counter(row.task for row in each.rows) for each in standings if each.comparable)
    shares = [{task: count / each.total() for task, count in each.items()} for each in runs]
    if any(each != shares[0] for each in shares):
        said.append("The pairs ran the tasks in different proportions, which may favour one.")
    return " ".join(said)


def by_entrant(rows: Sequence[Row], among: Sequence[Row]) -> dict[str, list[Row]]:
    """Group rows by pair, and by variant too if there are several `among` all the rows."""
    several, short = len({row.variant for row in among}) > 1, shortener(among)
    return grouped(
        rows, lambda r: short(f"{r.pair} ({r.variant})" if several and r.variant else r.pair)
    )


def wilson(solved: int, runs: int) -> tuple[float, float]:
    """Wilson's interval, which stays honest at few runs and at rates of 0 and 1."""
    centre = (solved + Z**2 / 2) / (runs + Z**2)
    spread = Z * sqrt(solved * (runs - solved) / runs + Z**2 / 4) / (runs + Z**2)
    return round(abs(centre - spread), 4), round(centre + spread, 4)


def holm(chances: Sequence[float]) -> list[float]:
    """The p-values of several tests, with Holm's correction for making so many."""
    corrected, floor = list(chances), 0.0
    for done, index in enumerate(sorted(range(len(chances)), key=chances.__getitem__)):
        corrected[index] = floor = max(floor, min(chances[index] * (len(chances) - done), 1))
    return corrected


def _fisher(one: Standing, other: Standing) -> float:
    """Fisher's exact test, two-sided: the chance of a split this uneven between equal pairs."""
    solved = one.solved + other.solved
    ways = [comb(one.runs, share) * comb(other.runs, solved - share) for share in range(solved + 1)]
    return sum(each for each in ways if each <= ways[one.solved]) / sum(ways)
