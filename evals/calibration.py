"""Chooses thresholds from runs with known outcomes, for a stated rate of stopped successes."""

import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from ..tools.errors import InputError
from ..tools.health import Monitor, Thresholds
from ..tools.health.signals.caps import CAPS, share_used
from ..tools.transcripts import Transcript
from ..tools.transcripts.events import Attempt, Intervention, Message

LEAST_FAILURES = 5
Limits = Mapping[str, float]


class Trace:
    """A run as the monitor's gauges saw it, so that any limits can be tried without a replay."""

    def __init__(
        self, succeeded: bool, sizes: Sequence[int], gauges: Sequence[dict[str, float]]
    ) -> None:
        self.succeeded, self.sizes, self.gauges = succeeded, sizes, gauges

    @classmethod
    def of(cls, log: Transcript, succeeded: bool, thresholds: Thresholds) -> "Trace":
        return cls(succeeded, [each.size for each in log.messages], [*_gauges(log, thresholds)])

    def peak(self, name: str) -> float:
        return max((each[name] for each in self.gauges), default=0)

    def stop_at(self, limits: Limits) -> int | None:
        """The number of the message. Points stop when they are reached, and caps when passed."""
        points = limits.get("stop_points", math.inf)
        stops = (g["stop_points"] >= points or share_used(g, limits) > 1 for g in self.gauges)
        return next((number for number, stop in enumerate(stops, 1) if stop), None)


class Figures(NamedTuple):
    """`stopped` counts successes. `saved` and `text` are characters of the failed runs."""

    successes: int
    stopped: int
    saved: int
    text: int

    @classmethod
    def of(cls, traces: Sequence[Trace], limits: Limits) -> "Figures":
        good, bad = _sides(traces)
        stopped = sum(bool(each.stop_at(limits)) for each in good)
        saved = sum(sum(each.sizes[stop:]) for each in bad if (stop := each.stop_at(limits)))
        return cls(len(good), stopped, saved, sum(sum(each.sizes) for each in bad))

    @classmethod
    def total(cls, parts: Iterable["Figures"]) -> "Figures":
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def rate(self) -> float:
        return self.stopped / (self.successes or 1)

    @property
    def saving(self) -> float:
        return self.saved / (self.text or 1)


def calibrate(traces: Sequence[Trace], rate: float, stop_points: int) -> Limits:
    """Limits that stop a new success, from the same source, with a probability of at most `rate`.

    Only the failures decide how the caps stand to each other. That leaves one ordering of runs by
    how soon they are stopped, and the successes give its conformal quantile.
    """
    good, bad = _sides(traces)
    if len(good) < successes_needed(rate) or len(bad) < LEAST_FAILURES:
        raise InputError(
            f"Too few logs: a rate of {100 * rate:g}% needs {successes_needed(rate):,} successes "
            f"and {LEAST_FAILURES} failures, and there are {len(good):,} and {len(bad):,}."
        )
    usual = {name: mean for name in CAPS if (mean := fmean(each.peak(name) for each in bad))}

    def rank(trace: Trace) -> tuple[float, float]:
        points = trace.peak("stop_points")
        used = max((share_used(each, usual) for each in trace.gauges), default=0)
        return points if points >= stop_points else 0, used

    points, used = sorted(map(rank, good))[-_allowance(rate, len(good))]
    if points:  # The signals alone stop too many, so they get more patient and no cap is added.
        return {"stop_points": math.floor(points) + 1}
    # Rounded up, or the run that marks the quantile might itself be stopped.
    caps = {name: math.floor(100 * used * mean + 1.001) / 100 for name, mean in usual.items()}
    return {"stop_points": stop_points} | caps


def held_out(
    traces: Sequence[Trace], rate: float, stop_points: int, folds: int, seed: int = 0
) -> Figures:
    """Each fold of the runs is measured under limits that were calibrated on the others."""
    good, bad = _sides(random.Random(seed).sample(traces, len(traces)))
    dealt, parts = good + bad, list[Figures]()
    for fold in range(folds):
        others = [each for place, each in enumerate(dealt) if place % folds != fold]
        parts.append(Figures.of(dealt[fold::folds], calibrate(others, rate, stop_points)))
    return Figures.total(parts)


def best_cap(traces: Sequence[Trace], stopped: int) -> Limits:
    """The tightest cap on turns that stops no more successes. Hindsight favours it."""
    turns = sorted((each.peak("max_turns") for each in _sides(traces)[0]), reverse=True)
    return {"max_turns": max([*turns, 1][stopped], 1)}


def successes_needed(rate: float) -> int:
    return math.ceil(round(1 / rate, 6)) - 1


def _allowance(rate: float, successes: int) -> int:
    """A new run passes the kth highest of n like it with a probability of k / (n + 1) at most."""
    return int(round(rate * (successes + 1), 6))


def _sides(traces: Sequence[Trace]) -> tuple[list[Trace], list[Trace]]:
    return [t for t in traces if t.succeeded], [t for t in traces if not t.succeeded]


def _gauges(log: Transcript, thresholds: Thresholds) -> Iterator[dict[str, float]]:
    uncapped = thresholds.model_copy(update=dict.fromkeys(CAPS))
    monitor = Monitor(log.header.task, thresholds=uncapped)
    results = {attempt.at: attempt.result for attempt in log.of(Attempt)}
    for event in log.events:
        if isinstance(event, Message):
            monitor.observe(event.as_langchain(), result=results.get(event.number), at=event.number)
            yield monitor.gauges
        elif isinstance(event, Intervention) and event.action != "reprompt":
            monitor.restart(same_agents=event.action == "restart")
