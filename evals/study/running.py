"""Runs what a study's folder lacks."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...tools.errors import PairwatchError, SetupError
from ...tools.text import counted
from ...tools.transcripts import read_transcript
from ...tools.transcripts.events import Ended, RunStatus
from ...tools.transcripts.run_folder import RunFolder
from .cell import Cell
from .folder import StudyFolder
from .results import StudyRow, begin_results, write_results
from .schedule import Assignment, Schedule
from .study import Study
from .workers import Workers

log = logging.getLogger("pairwatch")

_Tell = Callable[[Cell, Ended | None], None]


@dataclass(frozen=True)
class Update:
    """A run has started or, if it has a `status`, ended. `done` includes earlier runs."""

    done: int
    total: int
    run: str
    folder: Path
    status: RunStatus | None = None
    reason: str = ""


def run_study(
    study: Study,
    out: str | Path,
    *,
    progress: Callable[[Update], object] = lambda update: None,
    ray: str | None = None,
    **graph_options: Any,
) -> list[StudyRow]:
    """Run what `out` lacks, and give a row for each run. Other keywords go to `build_graph`."""
    folder = StudyFolder(out)
    with folder.locked():
        stages = folder.stages(study.cells())
        begin_results(study, folder)
        if others := folder.others():
            runs = counted(len(others), "run")
            log.warning("Set aside in %s, as no longer part of the study: %s.", folder.aside, runs)
        folder.arrange(stages)
        missing = [cell for cell, stage in stages.items() if stage != "done"]
        done = len(stages) - len(missing)

        def tell(cell: Cell, ended: Ended | None) -> None:
            nonlocal done
            done += ended is not None
            outcome = (ended.status, ended.reason) if ended else (None, "")
            progress(Update(done, len(stages), str(cell), folder.open(cell), *outcome))

        if missing:
            with open_workers(ray, graph_options) as workers:
                _run_all(missing, study, folder, workers, tell)
        return write_results(folder)


@contextmanager
def open_workers(ray: str | None, graph_options: Mapping[str, Any]) -> Iterator[Workers]:
    if ray is None:
        yield Workers(graph_options)
        return
    if not find_spec("ray"):
        raise SetupError('A cluster needs the ray extra: run `pip install ".[ray]"` in the clone.')
    from .cluster import Cluster, connect

    with connect(ray):
        yield Cluster(graph_options)


def _run_all(
    cells: list[Cell], study: Study, folder: StudyFolder, workers: Workers, tell: _Tell
) -> None:
    """Tells of each run as it starts, and again with its end. An exception stops the runs."""
    servers = workers.states(study.servers)
    workers.compilers(cells)
    found = workers.check_models(cells, servers, fetch=True)
    faults = {each.model: each.fault for each in found if each.fault}
    for fault in dict.fromkeys(each.fault for each in found if each.fault):
        log.warning("%s", fault)
    schedule, stop = Schedule(cells, servers), threading.Event()
    running: dict[Future[Ended], Assignment] = {}
    with ThreadPoolExecutor(sum(server.config.concurrency for server in servers)) as threads:
        try:
            while True:
                for cell, model in schedule.stranded():
                    tell(cell, _fail(folder.open(cell), faults[model]))
                while job := schedule.assign():
                    path = folder.open(job.cell)
                    tell(job.cell, None)
                    running[threads.submit(_run, workers, job, path, stop)] = job
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    job, ended = running.pop(future), future.result()
                    schedule.release(job)
                    if ended.status == "error" and _lost_a_server(job, workers, faults):
                        schedule.add(job.cell)
                    else:
                        tell(job.cell, ended)
        finally:
            stop.set()


def _run(workers: Workers, job: Assignment, path: Path, stop: threading.Event) -> Ended:
    try:
        workers.run(job, path, stop)
        reason = "The run's end could not be written. Check the disk."
        return read_transcript(path).ended or _fail(path, reason)
    except Exception as error:  # Whatever one run raises, such as a bug in its task's player.
        if stop.is_set():
            raise
        kind = "" if isinstance(error, PairwatchError) else f"{type(error).__name__}: "
        return _fail(path, f"{kind}{error}")


def _fail(path: Path, reason: str) -> Ended:
    ended, run = Ended(status="error", reason=reason), RunFolder(path)
    run.drop_unfinished_line()
    run.append(ended)
    return ended


def _lost_a_server(job: Assignment, workers: Workers, faults: dict[str, str]) -> bool:
    """A server that is down fails every run at once, so it would draw all the work to itself."""
    lost = [server for server in job.shares if workers.outage(server)]
    for server in (server for server in lost if server.offers):
        fault = f"No more runs go to {server}, which has stopped answering."
        log.warning("%s", fault)
        faults |= dict.fromkeys(server.offers, fault)
        server.offers = set()
    return bool(lost)
