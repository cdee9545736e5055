"""Runs what a study's folder lacks."""

import logging
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...tools.errors import PairwatchError, SetupError
from ...tools.transcripts import read_transcript
from ...tools.transcripts.events import Ended, RunStatus
from ...tools.transcripts.run_folder import RunFolder
from .cell import Cell
from .folder import StudyFolder
from .plan import check_models, plan
from .results import StudyRow, begin_results, write_results
from .schedule import Booking, Schedule
from .study import Server, Study
from .workers import Workers

log = logging.getLogger("pairwatch")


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
    """Run what the folder `out` lacks, write its results, and return a row for every run.

    `ray` is a cluster's address. Other keywords go to `build_graph`.
    """
    folder = StudyFolder(out)
    with folder.locked():
        work = plan(study, folder)
        begin_results(study, folder)
        folder.arrange(work.cells(), work.cells("damaged"))
        if work.others:
            log.warning("%d runs no longer fit the study; see %s.", work.others, folder.aside)
        done, total = len(work.cells("done")), len(work.stages)
        if work.missing:
            with (
                open_workers(ray, graph_options) as workers,
                closing(_run_all(work.missing, study.servers, folder, workers)) as events,
            ):
                for cell, ended in events:
                    done += ended is not None
                    outcome = (ended.status, ended.reason) if ended else (None, "")
                    progress(Update(done, total, str(cell), folder.open(cell), *outcome))
        return write_results(folder)


@contextmanager
def open_workers(ray: str | None, graph_options: Mapping[str, Any]) -> Iterator[Workers]:
    """This process, or the Ray cluster at that address."""
    if ray is None:
        yield Workers(graph_options)
        return
    if not find_spec("ray"):
        raise SetupError('A cluster needs the ray extra: run `pip install ".[ray]"` in the clone.')
    from .cluster import connect

    with connect(ray, graph_options) as workers:
        yield workers


def _run_all(
    cells: Sequence[Cell], servers: Sequence[Server], folder: StudyFolder, workers: Workers
) -> Generator[tuple[Cell, Ended | None], None, None]:
    """Yields each run as it starts, and again with its end. Closing this stops the runs."""
    workers.compiler()
    stations = workers.stations(servers)
    found = check_models(cells, stations, workers, fetch=True)
    faults = {each.model: each.fault for each in found if each.fault}
    for fault in dict.fromkeys(each.fault for each in found if each.fault):
        log.warning("%s", fault)
    schedule, stop = Schedule(cells, stations), threading.Event()
    running: dict[Future[Ended], Booking] = {}
    with ThreadPoolExecutor(sum(station.server.concurrency for station in stations)) as threads:
        try:
            while True:
                for cell, model in schedule.stranded():
                    yield cell, _fail(folder.open(cell), faults[model])
                while booking := schedule.book():
                    path = folder.open(booking.cell)
                    yield booking.cell, None
                    running[threads.submit(_run, workers, booking, path, stop)] = booking
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    booking, ended = running.pop(future), future.result()
                    schedule.release(booking)
                    if ended.status == "error" and _lost_a_server(booking, workers, faults):
                        schedule.add(booking.cell)
                    else:
                        yield booking.cell, ended
        finally:
            stop.set()


def _run(workers: Workers, booking: Booking, path: Path, stop: threading.Event) -> Ended:
    try:
        workers.run(booking.cell, booking.places, path, stop)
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


def _lost_a_server(booking: Booking, workers: Workers, faults: dict[str, str]) -> bool:
    """A server that is down fails every run at once, so it would draw all the work to itself."""
    lost = [station for station in set(booking.places.values()) if workers.outage(station)]
    for station in (station for station in lost if station.offers):
        fault = f"No more runs go to {station}, which has stopped answering."
        log.warning("%s", fault)
        faults |= dict.fromkeys(station.offers, fault)
        station.offers = set()
    return bool(lost)
