"""The benchmark's results, as Markdown."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from ..dimensions import rank
from ..dimensions.ranking import wilson
from ..markdown import markdown
from .given import Fate, Kind
from .solving import TOKENS, Result

_TOKEN_MARKS = (TOKENS // 4, TOKENS // 2, TOKENS)
_SECOND_MARKS = (15, 30, 60, 120)


def tables(results: Mapping[str, Sequence[Result]]) -> str:
    """What each strategy solved and spent, then how soon. Runs that failed are left out."""
    ended = {
        name: kept
        for name, runs in results.items()
        if (kept := [each for each in runs if each.row.solved is not None])
    }
    totals = markdown(
        [
            *("Strategy", "Solved", "95% interval", "Tokens written", "Tokens read", "Seconds"),
            *("Seconds per solved", "Time outside the model"),
        ],
        ([name, *_totals(runs)] for name, runs in ended.items()),
    )
    marks = [*(f"{n} tokens" for n in _TOKEN_MARKS), *(f"{n} s" for n in _SECOND_MARKS)]
    within = markdown(["Solved within", *marks], ([n, *_within(r)] for n, r in ended.items()))
    return f"{totals}\n{within}"


def _totals(runs: Sequence[Result]) -> list[object]:
    rows = [each.row for each in runs]
    [standing] = rank(rows)
    seconds = sum(row.seconds or 0 for row in rows)
    return [
        f"{standing.solved} of {standing.runs}",
        f"{standing.low:.0%} to {standing.high:.0%}",
        f"{sum(row.tokens for row in rows):,}",
        f"{sum(row.input_tokens or 0 for row in rows):,}",
        f"{seconds:,.0f}",
        f"{seconds / standing.solved:.0f}" if standing.solved else "-",
        f"{1 - sum(each.model_seconds for each in runs) / seconds:.1%}",
    ]


def _within(runs: Sequence[Result]) -> list[int]:
    solved = [each.row for each in runs if each.row.solved]
    return [
        *(sum((row.tokens_to_solve or 0) <= mark for row in solved) for mark in _TOKEN_MARKS),
        *(sum((row.seconds_to_solve or 0) <= mark for row in solved) for mark in _SECOND_MARKS),
    ]


def given_table(fates: Mapping[str, Sequence[Fate]]) -> str:
    """A right program counts as doubted also if the run has made it wrong."""
    counts: dict[str, tuple[Kind, Callable[[Fate], bool]]] = {
        "Near misses mended": ("near miss", lambda fate: fate.ends_right),
        "Wrong, mended": ("wrong", lambda fate: fate.ends_right),
        "Wrong, mended or in doubt": ("wrong", lambda fate: fate.ends_right or fate.is_doubted),
        "Right, doubted": ("right", lambda fate: fate.is_doubted or not fate.ends_right),
    }

    def cells(group: Sequence[Fate]) -> Iterator[str]:
        for kind, holds in counts.values():
            found = [holds(fate) for fate in group if fate.kind == kind]
            low, high = wilson(sum(found), len(found)) if found else (0, 1)
            yield f"{sum(found)} of {len(found)} ({low:.0%} to {high:.0%})"

    return markdown(["Strategy", *counts], ([name, *cells(each)] for name, each in fates.items()))
