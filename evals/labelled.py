"""Measures the monitor on logs whose trouble is labelled, and on model-written conversations."""

import sys
from collections.abc import Iterator, Sequence
from operator import eq
from pathlib import Path
from typing import Any, NamedTuple

from ..tools.tasks import Task, load_task
from ..tools.transcripts import Transcript, read_conversations, read_log
from ..tools.transcripts.events import Message
from ..tools.transcripts.logs import find_logs
from .dimensions.overlap import bleu
from .measuring import run, table
from .measuring.baselines import third_alike_stop
from .measuring.cost import cost
from .measuring.games import play
from .measuring.labels import LATE, STUDY_LABELS, Labels, labelled_logs
from .measuring.minilm import MiniLM
from .measuring.runs import WRITTEN, read_runs
from .replay import Analysis, replay, share_after

_BASELINES = {"Exact repeat": eq, "BLEU >= 0.8": lambda text, last: bleu(text, last) >= 0.8}
_TIMED_EMBEDDINGS = 200


class Log(NamedTuple):
    name: str
    analysis: Analysis
    labels: Labels = Labels()


def measure(
    folder: Path,
    *,
    task: str | None = None,
    rows: int = sys.maxsize,
    labels: Path = STUDY_LABELS,
    embeddings: bool = False,
    progress: Path | None = None,
) -> Iterator[str]:
    """Sets the monitor beside the LABELS (by default, the study's) of the logs in the folder.
    Programs in the first ROWS are tested against the TASK. PROGRESS holds logs that should not be
    stopped. --embeddings shows what all-MiniLM-L6-v2 changes."""
    loaded, model = load_task(task) if task else None, MiniLM() if embeddings else None
    sound = [Log(p.name, replay(read_log(p))) for p in find_logs(progress)] if progress else []
    logs = [
        Log(name, _replayed(read_log(path), loaded, rows), known)
        for name, path, known in labelled_logs(folder, labels)
    ]
    yield table("Labels", (row for log in logs for row in _answers(log)))
    groups = {"Labelled": logs, "Progress, recorded": sound}
    groups |= {f"Model-written, {group}": written(group) for group in ("healthy", "stuck")}
    yield from (_stops_table(title, group) for title, group in groups.items() if group)
    if loaded and loaded.name == "fibonacci-open" and rows == sys.maxsize:
        played = [({"Log": e.name}, *play(e.analysis.transcript, e.labels.game_rows)) for e in logs]
        yield table("Distinct programs that compile", (log | counts for log, counts, _ in played))
        yield table("The player disagrees", (log | row for log, _, odd in played for row in odd))
    said = {log.name: [m.as_langchain() for m in log.analysis.transcript.messages] for log in logs}
    yield table("Cost", (cost(*each) for each in said.items()))
    if model:
        early = [cost(name, each[:_TIMED_EMBEDDINGS], model) for name, each in said.items()]
        yield table("Cost with embeddings, which are cached the second time", early)
        both = (_with_and_without(log, model) for group in groups.values() for log in group)
        yield table("What embeddings change", (r for r in both if r["Without"] != r["With"]))


def written(group: str) -> list[Log]:
    """The model-written conversations of a group. Those with cases really run their programs."""
    file, logs = f"{group}.jsonl", list[Log]()
    for each, log in zip(read_runs(WRITTEN, file), read_conversations(WRITTEN / file), strict=True):
        cases = each.labelled("cases")
        task = Task(statement=log.header.task, tests=cases) if cases else None
        logs.append(Log(each.id, replay(log, task)))
    return logs


def _replayed(log: Transcript, task: Task | None, rows: int) -> Analysis:
    tested = replay(_up_to(log, rows), task).transcript
    later = [message for message in log.messages if message.number > rows]
    return replay(tested.model_copy(update={"events": [*tested.events, *later]}))


def _up_to(log: Transcript, row: int) -> Transcript:
    kept = [each for each in log.events if not isinstance(each, Message) or each.number <= row]
    return log.model_copy(update={"events": kept})


def _answers(log: Log) -> Iterator[dict[str, str]]:
    for label, found in log.labels.matches(log.analysis.findings).items():
        spans = ", ".join(f"{f.kind} {f.at}-{f.until}" for f in found) or "MISSED"
        yield {"Log": log.name, "Label": f"{label} {getattr(log.labels, label)}", "Found as": spans}
    for early in log.labels.early_drift(log.analysis.findings):
        yield {"Log": log.name, "Label": "none", "Found as": f"EARLY drift {early.at}"}


def _stops_table(title: str, logs: Sequence[Log]) -> str:
    rows, totals = list[dict[str, Any]](), dict.fromkeys(("Monitor", *_BASELINES), 0)
    for name, analysis, labels in logs:
        log, first = analysis.transcript, min(labels.rows, default=None)
        row = {"Log": name, "Messages": analysis.messages, "First passing": analysis.first_passing}
        row |= {"First label": first, "Findings": _kinds(analysis)}
        stops = {rule: third_alike_stop(log, alike) for rule, alike in _BASELINES.items()}
        for rule, stop in {"Monitor": analysis.stop_at, **stops}.items():
            late = " LATE" if first and (stop is None or stop > first + LATE) else ""
            row[rule] = f"{stop} ({share_after(log, stop):.1%}){late}" if stop else f"none{late}"
            totals[rule] += stop is not None
        rows.append(row)
    return table(title, [*rows, dict.fromkeys(rows[0], "") | {"Log": "Stopped"} | totals])


def _with_and_without(log: Log, model: MiniLM) -> dict[str, str]:
    # Embedding thousands of later messages would take minutes, and no label could judge it.
    start = _up_to(log.analysis.transcript, max(log.labels.rows, default=sys.maxsize) + LATE)
    row = {"Log": log.name}
    for heading, analysis in ("Without", replay(start)), ("With", replay(start, embeddings=model)):
        answers = log.labels.matches(analysis.findings)
        found = ", ".join(f"{k} {'found' if each else 'MISSED'}" for k, each in answers.items())
        row[heading] = f"stop at {analysis.stop_at}; {found or _kinds(analysis)}"
    return row


def _kinds(analysis: Analysis) -> str:
    return ", ".join(sorted({finding.kind for finding in analysis.findings}))


if __name__ == "__main__":
    sys.exit(run(measure))
