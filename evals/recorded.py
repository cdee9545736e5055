"""Measures the monitor on recorded runs of other agents, whose outcomes are known."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from statistics import fmean
from typing import Any

from ..tools.errors import InputError
from ..tools.health import Monitor, Thresholds
from ..tools.health.inputs import whole_message
from .calibration import Figures, Trace, best_cap, held_out
from .measuring import run, table
from .measuring.baselines import exact_repeat_stop
from .measuring.cost import cost
from .measuring.runs import RecordedRun, read_runs, size_of

_STOP_POINTS = Thresholds().stop_points
_RATES, _SPLITS = (0.05, 0.1, 0.3), 10
_OVERALL_RATE, _SET_RATE = 0.01, 0.04  # Of all successes, and of any one set's.


class Watched(Trace):
    """A recorded run, as the monitor saw it. The task is not counted among its messages."""

    def __init__(self, run: RecordedRun, thresholds: Thresholds) -> None:
        task, *said = run.messages
        monitor = Monitor(str(task.get("content")), thresholds=thresholds)
        seen = [(monitor.observe(message).action, monitor.gauges) for message in said]
        super().__init__(run.outcome == "success", [*map(size_of, said)], [g for _, g in seen])
        self.run, self.exact = run, exact_repeat_stop(said)
        self.stop = self.stop_at({"stop_points": _STOP_POINTS})
        self.reprompted = any(action == "reprompt" for action, _ in seen[: self.stop])


def measure(folder: Path, *, off: tuple[str, ...] = (), tuning: bool = False) -> Iterator[str]:
    """What the monitor stops and saves, beside two simpler rules, on a folder of files with one run
    a line. --off leaves signals out, and --tuning leaves the held-out tasks unread."""
    runs = [each for each in read_runs(folder) if not (tuning and each.is_held_out)]
    watched = [Watched(each, Thresholds.of({"off": off}, "--off")) for each in runs]
    judged = [each for each in watched if each.run.outcome]
    groups = _by_set(judged) | {"all": judged}
    groups["held-out tasks"] = [each for each in judged if each.run.is_held_out]
    yield table("With the defaults", (_figures(*each) for each in groups.items() if each[1]))
    if shown := [bool(w.stop) for w in watched if w.run.labelled("published_showcase")]:
        yield f"Published showcases stopped: {sum(shown)} of {len(shown)}.\n"
    yield table("Each set left out", _left_out(_by_set(judged)))
    for rate in _RATES:
        yield table(f"Calibrated on a half, for {rate:.0%}", _calibrated(_by_set(judged), rate))
    said = [whole_message(message) for each in runs for message in each.messages[1:]]
    yield table("Cost", [cost("A tenth", said[: len(said) // 10]), cost("All runs in a row", said)])


def _by_set(watched: Sequence[Watched]) -> dict[str, list[Watched]]:
    names = dict.fromkeys(each.run.set for each in watched)
    return {name: [each for each in watched if each.run.set == name] for name in names}


def _figures(name: str, group: Sequence[Watched]) -> dict[str, Any]:
    """A rule's cell: successes stopped / failures stopped / share of the failures' text saved."""
    good, bad = ([w for w in group if w.succeeded == side] for side in (True, False))

    def cell(stop: Callable[[Watched], int | None]) -> str:
        wrongly, rightly = (sum(bool(stop(w)) for w in side) for side in (good, bad))
        saved = sum(sum(each.sizes[at:]) for each in bad if (at := stop(each)))
        return f"{wrongly} / {rightly} / {saved / (sum(sum(w.sizes) for w in bad) or 1):.1%}"

    cap = best_cap(group, sum(bool(each.stop) for each in good))
    return {
        "Set": name,
        "Successes": len(good),
        "Failures": len(bad),
        "Monitor": cell(lambda each: each.stop),
        "Exact repeat": cell(lambda each: each.exact),
        "Best cap": cell(lambda each: each.stop_at(cap)) if good else None,
        "Successes re-prompted": f"{fmean(w.reprompted for w in good):.1%}" if good else None,
    }


def _left_out(sets: dict[str, list[Watched]]) -> Iterator[dict[str, Any]]:
    """Each set under the lowest `stop_points`, which scales every limit, that the others allow."""

    def is_safe(points: int, left_out: str) -> bool:
        limits = {"stop_points": points}
        others = [Figures.of(group, limits) for name, group in sets.items() if name != left_out]
        is_safe_for_each = all(each.rate <= _SET_RATE for each in others)
        return not others or (is_safe_for_each and Figures.total(others).rate <= _OVERALL_RATE)

    chosen = {name: next(n for n in count(1) if is_safe(n, name)) for name in sets}
    parts = {name: Figures.of(sets[name], {"stop_points": n}) for name, n in chosen.items()}
    for name, each in (parts | {"all": Figures.total(parts.values())} if parts else {}).items():
        row = {"Set": name, "`stop_points`": chosen.get(name)}
        yield row | {
            "Stopped": f"{each.stopped} of {each.successes}",
            "Saved": f"{each.saving:.1%}",
        }


def _calibrated(sets: dict[str, list[Watched]], rate: float) -> Iterator[dict[str, str]]:
    """The sum of several random splits. A set with too few runs for the rate is left out."""
    pairs: dict[str, list[tuple[Figures, Figures]]] = {}
    for name, group in sets.items():
        with suppress(InputError):
            ours = [held_out(group, rate, _STOP_POINTS, 2, seed) for seed in range(_SPLITS)]
            pairs[name] = [(n, Figures.of(group, best_cap(group, n.stopped))) for n in ours]
    for name, both in (pairs | {"all": [*chain(*pairs.values())]} if pairs else {}).items():
        monitor, cap = (Figures.total(side) for side in zip(*both, strict=True))
        row = {"Set": name, "Stopped": f"{monitor.rate:.1%}", "Saved": f"{monitor.saving:.1%}"}
        yield row | {"The best cap saves": f"{cap.saving:.1%}"}


if __name__ == "__main__":
    sys.exit(run(measure))
