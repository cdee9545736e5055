"""Plays a recorded run to the monitor, and notes where it and the other rules would stop it."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass

from ...tools.health import Monitor, Thresholds
from ...tools.health.inputs import whole_message
from .exact import exact_repeat_stop
from .runs import RecordedRun, size_of

_REPEATS = 10


@dataclass(frozen=True)
class Watched:
    """`monitor` and `exact` are the messages at which each stops. The task is not counted."""

    run: RecordedRun
    sizes: list[int]
    monitor: int | None
    exact: int | None
    reprompted: bool  # Before any stop.
    seconds: float  # Of CPU time, in the monitor.


def watch(run: RecordedRun, thresholds: Thresholds) -> Watched:
    """As `analyze` would, up to the first stop."""
    task, *said = run.messages
    monitor = Monitor(str(task.get("content") or ""), thresholds=thresholds)
    actions, started = list[str](), time.process_time()
    for message in said:
        actions.append(monitor.observe(message).action)
        if actions[-1] == "stop":
            break
    seconds = time.process_time() - started
    stop = len(actions) if "stop" in actions else None
    sizes = [*map(size_of, said)]
    return Watched(run, sizes, stop, exact_repeat_stop(said), "reprompt" in actions, seconds)


def growth(runs: Sequence[RecordedRun]) -> list[tuple[int, float, int]]:
    """Messages, CPU seconds and bytes of state for one long conversation, then ten times it."""
    said = [whole for run in runs for each in run.messages[1:] if (whole := whole_message(each))]
    measured: list[tuple[int, float, int]] = []
    for messages in (said, said * _REPEATS):
        monitor, started = Monitor(), time.process_time()
        for message in messages:
            monitor.observe(message)
        seconds = time.process_time() - started
        measured.append((len(messages), seconds, len(json.dumps(monitor.state))))
    return measured
