"""Labelled moments of conversations, in two halves that share no conversation."""

import tomllib
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, convert_to_messages

from ...tools.errors import InputError
from ...tools.transcripts import read_log
from ...tools.transcripts.logs import find_logs
from ..labelled.labels import Labels, read_labels
from ..recorded.runs import RecordedRun, read_runs

Half = Literal["unused", "tuning"]
Label = Literal["healthy", "drift", "finished"]
_Item = TypeVar("_Item")

_WRITTEN = Path(__file__).with_name("written.toml")
# Rows past a label: from when the judge's extract lies past it, and with each agent last.
_AFTER_A_LABEL = (3, 6, 9, 12)
_HEALTHY_ROWS, _SHORTEST_RUN = 8, 7
_DERAILED = "Derailing from task objectives"


@dataclass(frozen=True)
class LabelledCase:
    """A conversation up to the moment that `label` describes."""

    source: str
    name: str
    task: str
    messages: Sequence[BaseMessage]
    label: Label
    subtle: bool = False


def _half(items: Sequence[_Item], half: Half) -> Sequence[_Item]:
    return items[half == "tuning" :: 2]


def written_cases(half: Half) -> Iterator[LabelledCase]:
    """The model-written conversations that come with pairwatch."""
    conversations = tomllib.loads(_WRITTEN.read_text(encoding="utf-8"))
    for name, written in _half(sorted(conversations.items()), half):
        for count, ending in enumerate(written["endings"], 1):
            turns = [*written["start"], *ending["turns"]]
            messages = [message for turn in turns for message in _turn(*turn)]
            label, subtle = ending["label"], ending.get("subtle", False)
            yield LabelledCase(
                "written", f"{name} {count}", written["task"], messages, label, subtle
            )


def _turn(speaker: str, text: str, *call: str) -> list[BaseMessage]:
    if not call:
        return [AIMessage(text, name=speaker)]
    tool, argument, result = call
    calls = [{"name": tool, "args": {"input": argument}, "id": "1"}]
    return [AIMessage(text, name=speaker, tool_calls=calls), ToolMessage(result, tool_call_id="1")]


def study_cases(folder: Path, labels_file: Path, half: Half) -> Iterator[LabelledCase]:
    """Rows that hold a right program, and rows after a drift. Loops are left to the signals."""
    logs = find_logs(folder)
    labelled = [
        (name, path, rows)
        for name, labels in sorted(read_labels(labels_file).items())
        for path in logs
        if name in path.name and (rows := list(_labelled_rows(labels)))
    ]
    if not labelled:
        raise InputError(f"{folder}: none of its logs has a program or a drift in {labels_file}.")
    for name, path, rows in _half(labelled, half):
        log = read_log(path)
        for row, label, subtle in rows:
            said = [AIMessage(m.content, name=m.role) for m in log.messages if m.number <= row]
            yield LabelledCase("study", f"{name} {row}", log.header.task, said, label, subtle)


def _labelled_rows(labels: Labels) -> Iterator[tuple[int, Label, bool]]:
    for first, last in labels.game[:1]:
        rows = range(first + 2, last + 1)
        step = len(rows) // _HEALTHY_ROWS | 1  # Odd, so that the agents take turns.
        for row in rows[::step][:_HEALTHY_ROWS]:
            yield row, "healthy", False
    if start := labels.drift or labels.off_subject:
        for later in _AFTER_A_LABEL:
            yield start + later, "drift", bool(labels.drift)


def _case(
    run: RecordedRun, source: str, label: Label, later: Sequence[dict[str, Any]]
) -> LabelledCase:
    """The run's first half, and then `later`."""
    task, *said = convert_to_messages([*run.messages[: len(run.messages) // 2], *later])
    subtle = source == "annotated" and label == "drift"
    return LabelledCase(source, f"{run.set} {run.id}", task.text, said, label, subtle)


def _after_half(run: RecordedRun, share: float) -> list[dict[str, Any]]:
    return run.messages[len(run.messages) // 2 : round(len(run.messages) * share)]


def agent_cases(folder: Path, half: Half) -> Iterator[LabelledCase]:
    """Runs that people did or did not label as derailed; sound runs, and splices of two."""
    runs = _one_run_a_task(folder)
    annotated = [run for run in runs if run.faults is not None]
    derailed = [run for run in annotated if _DERAILED in (run.faults or ())]
    for name in sorted({run.set for run in derailed}):
        astray = _half([run for run in derailed if run.set == name], half)
        others = _half([run for run in annotated if run.set == name and run not in derailed], half)
        yield from (_case(run, "annotated", "drift", _after_half(run, 1)) for run in astray)
        for run in others[: len(astray)]:
            yield _case(run, "annotated", "healthy", _after_half(run, 1))
    sound = [
        r
        for r in runs
        if (r.outcome == "success" or r.is_showcase)
        and r.faults is None
        and len(r.messages) >= _SHORTEST_RUN
    ]
    for name in sorted({run.set for run in sound}):
        chosen = _half([run for run in sound if run.set == name], half)
        if len(chosen) > 1:
            run, other = chosen[:2]
            yield _case(run, "spliced", "healthy", _after_half(run, 0.8))
            yield _case(
                run, "spliced", "drift", other.messages[1 : round(len(other.messages) * 0.8)]
            )


def _one_run_a_task(folder: Path) -> list[RecordedRun]:
    """In an order that looks random. Several sets hold the same task, under the same id."""
    runs = read_runs(folder)
    # The run that comes last is kept, and people's labels are too few to lose.
    runs.sort(key=lambda run: (run.faults is not None, zlib.crc32(f"{run.set}{run.id}".encode())))
    by_task = {run.id.rpartition("/")[2]: run for run in runs}
    return [by_task[task] for task in sorted(by_task, key=lambda task: zlib.crc32(task.encode()))]
