"""Labelled moments of conversations, for the judge, in two halves that share no conversation."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages

from ...tools.errors import InputError
from ...tools.transcripts import read_log
from .labels import Labels, labelled_logs
from .runs import WRITTEN, RecordedRun, read_runs

Half = Literal["unused", "tuning"]
_Item = TypeVar("_Item")

# Rows past a label: from when the judge's extract lies past it, and with each agent last.
_AFTER_A_LABEL = (3, 6, 9, 12)
_HEALTHY_ROWS, _SHORTEST_RUN = 8, 7
_DERAILED = "Derailing from task objectives"


class Moment(NamedTuple):
    """A conversation up to where it is `healthy`, in `drift`, or `finished` but going on."""

    source: str
    name: str
    task: str
    said: Sequence[BaseMessage]
    label: str
    subtle: bool = False


def written_moments(half: Half) -> list[Moment]:
    runs = read_runs(WRITTEN, f"judge-{half}.jsonl")
    return [_moment("written", r, r.labelled("ending"), r.labelled("subtle")) for r in runs]


def study_moments(folder: Path, labels_file: Path, half: Half) -> Iterator[Moment]:
    """Rows that hold a right program, and rows after a drift. Loops are left to the signals."""
    logs = [each for each in sorted(labelled_logs(folder, labels_file)) if any(_rows(each[2]))]
    if not logs:
        raise InputError(f"{folder}: none of its logs has a program or a drift in {labels_file}.")
    for name, path, labels in _half(logs, half):
        log = read_log(path)
        for row, label, subtle in _rows(labels):
            said = [AIMessage(m.content, name=m.role) for m in log.messages if m.number <= row]
            yield Moment("study", f"{name} {row}", log.header.task, said, label, subtle)


def agent_moments(folder: Path, half: Half) -> Iterator[Moment]:
    """Runs that people did or did not label as derailed; sound runs, and splices of two."""
    runs = _one_run_a_task(folder)
    for name in sorted({run.set for run in runs}):
        annotated = [r for r in runs if r.set == name and r.labelled("human") is not None]
        astray = _half([r for r in annotated if _DERAILED in r.labelled("human")], half)
        others = _half([r for r in annotated if _DERAILED not in r.labelled("human")], half)
        yield from (_moment("annotated", run, "drift", subtle=True) for run in astray)
        yield from (_moment("annotated", run, "healthy") for run in others[: len(astray)])
        sound = _half([run for run in runs if run.set == name and _is_sound(run)], half)
        if len(sound) > 1:
            ours, theirs = (run.messages[: round(len(run.messages) * 0.8)] for run in sound[:2])
            spliced = [*ours[: len(sound[0].messages) // 2], *theirs[1:]]
            yield _moment("spliced", sound[0], "healthy", messages=ours)
            yield _moment("spliced", sound[0], "drift", messages=spliced)


def _half(items: Sequence[_Item], half: Half) -> Sequence[_Item]:
    return items[half == "tuning" :: 2]


def _moment(
    source: str, run: RecordedRun, label: str, subtle: bool = False, messages: Sequence[Any] = ()
) -> Moment:
    task, *said = convert_to_messages(messages or run.messages)
    return Moment(source, f"{run.set} {run.id}", task.text, said, label, subtle)


def _rows(labels: Labels) -> Iterator[tuple[int, str, bool]]:
    for first, last in labels.game[:1]:
        rows = range(first + 2, last + 1)
        step = len(rows) // _HEALTHY_ROWS | 1  # Odd, so that the agents take turns.
        yield from ((row, "healthy", False) for row in rows[::step][:_HEALTHY_ROWS])
    if start := labels.drift or labels.off_subject:
        yield from ((start + later, "drift", bool(labels.drift)) for later in _AFTER_A_LABEL)


def _is_sound(run: RecordedRun) -> bool:
    is_good = run.outcome == "success" or bool(run.labelled("published_showcase"))
    return is_good and run.labelled("human") is None and len(run.messages) >= _SHORTEST_RUN


def _one_run_a_task(folder: Path) -> list[RecordedRun]:
    """In an order that looks random. Several sets hold the same task, under the same id."""
    runs = sorted(read_runs(folder), key=lambda run: zlib.crc32(f"{run.set}{run.id}".encode()))
    # The run that comes last is kept, and people's labels are too few to lose.
    runs.sort(key=lambda run: run.labelled("human") is not None)
    by_task = {run.id.rpartition("/")[2]: run for run in runs}
    return [by_task[task] for task in sorted(by_task, key=lambda task: zlib.crc32(task.encode()))]
