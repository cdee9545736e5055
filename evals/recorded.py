"""Measures the monitor on recorded runs of other agents, whose outcomes are known."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..tools.health import Monitor, Thresholds
from ..tools.health.inputs import whole_message
from .measuring import run, table
from .measuring.baselines import exact_repeat_stop
from .measuring.cost import cost
from .measuring.runs import RecordedRun, read_runs, size_of


class Watched:
    """A run, with the message at which each rule stops it. The task is not counted."""

    def __init__(self, run: RecordedRun, thresholds: Thresholds) -> None:
        task, *said = run.messages
        monitor, actions = Monitor(str(task.get("content")), thresholds=thresholds), list[str]()
        while len(actions) < len(said) and "stop" not in actions[-1:]:
            actions.append(monitor.observe(said[len(actions)]).action)
        self.run, self.sizes, self.reprompted = run, [*map(size_of, said)], "reprompt" in actions
        self.stops = {"Monitor": len(actions), "Exact repeat": exact_repeat_stop(said) or len(said)}

    def is_stopped(self, rule: str) -> bool:
        """A stop at the last message changes nothing, and does not count."""
        return self.stops[rule] < len(self.sizes)


def measure(folder: Path, *, off: tuple[str, ...] = (), tuning: bool = False) -> Iterator[str]:
    """What the monitor stops and saves, beside two simpler rules, on a folder of files with one run
    a line. --off leaves signals out, and --tuning leaves the held-out tasks unread."""
    runs = [each for each in read_runs(folder) if not (tuning and each.is_held_out)]
    watched = [Watched(each, Thresholds.of({"off": off}, "--off")) for each in runs]
    for title, held_out in ("Tasks for tuning", False), ("Held-out tasks", True):
        if part := [w for w in watched if w.run.is_held_out == held_out and w.run.outcome]:
            sets = {w.run.set: [each for each in part if each.run.set == w.run.set] for w in part}
            yield table(title, (_figures(*each) for each in (sets | {"all": part}).items()))
    if shown := [w.is_stopped("Monitor") for w in watched if w.run.labelled("published_showcase")]:
        yield f"Published showcases stopped: {sum(shown)} of {len(shown)}.\n"
    said = [whole_message(message) for each in runs for message in each.messages[1:]]
    yield table("Cost", [cost("A tenth", said[: len(said) // 10]), cost("All runs in a row", said)])


def _figures(name: str, group: Sequence[Watched]) -> dict[str, Any]:
    """A rule's cell: successes stopped / failures stopped / share of the failures' text saved."""
    good, bad = ([w for w in group if w.run.outcome == each] for each in ("success", "failure"))
    # The tightest cap with no more false stops. It is chosen on these very runs, to its favour.
    lengths = sorted((len(each.sizes) for each in good), reverse=True)
    cap = [*lengths, 1][sum(each.is_stopped("Monitor") for each in good)]
    for each in group:
        each.stops["Best cap"] = cap
    row: dict[str, Any] = {"Set": name, "Successes": len(good), "Failures": len(bad)}
    for rule in ("Monitor", "Exact repeat", "Best cap"):
        wrongly, rightly = (sum(each.is_stopped(rule) for each in side) for side in (good, bad))
        saved = sum(sum(each.sizes[each.stops[rule] :]) for each in bad)
        row[rule] = f"{wrongly} / {rightly} / {saved / (sum(sum(w.sizes) for w in bad) or 1):.1%}"
    if not good:
        return row | dict.fromkeys(("Best cap", "Cap at", "Successes re-prompted"))
    reprompted = sum(each.reprompted for each in good) / len(good)
    return row | {"Cap at": cap, "Successes re-prompted": f"{reprompted:.1%}"}


if __name__ == "__main__":
    sys.exit(run(measure))
