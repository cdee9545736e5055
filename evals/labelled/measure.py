"""Replays the labelled logs and the shipped conversations, and yields each table when ready."""

import time
from collections.abc import Iterator
from pathlib import Path

from langchain_core.embeddings import Embeddings

from ...tools.errors import InputError
from ...tools.tasks import Task
from ...tools.transcripts import read_log
from ...tools.transcripts.logs import find_logs
from ..replay import replay
from . import tables
from .labels import Labels, read_labels
from .scripts import written
from .tables import Log


def measure(
    folder: Path,
    labels_file: Path,
    task: Task | None,
    embeddings: Embeddings | None,
    progress: Path | None,
    tested_rows: int | None = None,
) -> Iterator[str]:
    """The logs' programs run only if there is a `task`. `progress` holds logs of sound work."""
    labels, paths = read_labels(labels_file), find_logs(folder)
    if not any(name in path.name for name in labels for path in paths):
        raise InputError(f"{labels_file}: no table's name is part of a log's name in {folder}.")
    groups = {"progress, recorded": _recorded(progress)} if progress else {}
    logs = [_labelled(path, labels, task, tested_rows) for path in paths]
    yield tables.stops_table(logs)
    yield tables.labels_table(logs)
    if task and task.name == "fibonacci-open" and not tested_rows:
        yield tables.games_tables(logs)
    groups["progress, model-written"] = scripted("healthy")
    groups["stuck, model-written"] = scripted("stuck")
    for title, group in groups.items():
        yield tables.conversations_table(title.capitalize(), group)
    yield tables.cost_table(logs)
    if embeddings:
        yield tables.embeddings_table({"labelled": logs, **groups}, embeddings)


def scripted(group: str) -> list[Log]:
    """The written conversations of a group. Those with tests really run their programs."""
    return [
        Log(s.transcript.source, replay(s.transcript, s.task), Labels()) for s in written(group)
    ]


def _recorded(folder: Path) -> list[Log]:
    return [Log(path.name, replay(read_log(path)), Labels()) for path in find_logs(folder)]


def _labelled(path: Path, labels: dict[str, Labels], task: Task | None, rows: int | None) -> Log:
    name = max((name for name in labels if name in path.name), key=len, default=path.name)
    start = time.process_time()
    transcript = read_log(path)
    analysis = replay(transcript)
    seconds = time.process_time() - start
    if task:
        early = [each for each in transcript.messages if not rows or each.number <= rows]
        tested = replay(transcript.model_copy(update={"events": early}), task).transcript
        events = [*tested.events, *transcript.messages[len(early) :]]
        analysis = replay(tested.model_copy(update={"events": events}))
    return Log(name, analysis, labels.get(name, Labels()), seconds)
