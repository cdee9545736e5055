"""Does a study's work on a Ray cluster. Its nodes need share no files with the caller."""

import inspect
import logging
import math
import socket
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ray
from ray import cloudpickle
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ...tools.errors import InputError, PairwatchError, SetupError
from ...tools.scratch import scratch_folder
from ...tools.tasks import Player, Task
from ...tools.transcripts import read_transcript
from ...tools.transcripts.run_folder import RunFolder
from ...tools.transcripts.transcript import TRANSCRIPT_FILE
from .cell import Cell
from .schedule import Station
from .study import Server
from .workers import POLL_SECONDS, Availability, Workers

log = logging.getLogger("pairwatch")

# A run that takes down this many workers is probably the cause.
_TRIES = 3
_CONNECT_SECONDS = 10

_Files = dict[str, bytes]


@contextmanager
def connect(address: str, options: Mapping[str, Any]) -> Iterator[Workers]:
    """Join a running cluster, or use the connection that this process already has."""
    if ray.is_initialized():
        yield _Cluster(options)
        return
    host, _, port = address.rpartition(":")
    if address != "auto" and (not host or "/" in host or not port.isdecimal()):
        raise InputError(f"'{address}': give the Ray head's address as HOST:PORT, or `auto`.")
    try:
        if address != "auto":  # Ray would keep trying for minutes.
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RayError, RuntimeError) as error:
        raise SetupError(f"Cannot join a Ray cluster at {address}: {error}") from error
    try:
        yield _Cluster(options)
    finally:
        ray.shutdown()


class _Cluster(Workers):
    """Has a worker do each thing that `Workers` does here."""

    def stations(self, servers: Sequence[Server]) -> list[Station]:
        return [Station(s, n) for s in servers for n in ([""] if s.address else _nodes(s.gpus))]

    def compiler(self) -> str:
        with ThreadPoolExecutor() as threads:
            versions = threads.map(lambda node: self._call(node, Workers.compiler), _nodes())
            return ", ".join(sorted(set(versions)))

    def outage(self, station: Station) -> str:
        try:
            return self._call(station.node, Workers.outage, station)
        except SetupError as error:
            return str(error)

    def check(self, model: str, station: Station | None, fetch: bool) -> Availability:
        return self._call(station.node if station else "", Workers.check, model, station, fetch)

    def run(
        self, cell: Cell, places: Mapping[str, Station], folder: Path, stop: threading.Event
    ) -> None:
        """`folder` follows the worker's copy, so the next worker goes on where one has died."""
        _pack_players(cell.task)
        node = max((station.node for station in places.values()), default="")
        gpus = max((_gpu_share(station.server) for station in places.values()), default=0)
        for tries_left in reversed(range(_TRIES)):
            RunFolder(folder).drop_unfinished_line()
            work = (Workers(self.options), cell, places, _read(folder))
            stream = _start(node, _run_there, *work, gpus=gpus)
            try:
                return _follow(stream, folder, stop)
            except RayError as error:
                if (ended := read_transcript(folder).ended) and ended.status != "error":
                    return
                if isinstance(error, RayTaskError) or not tries_left:
                    raise _fault(error) from error
                log.warning("A worker was lost; another goes on with %s.", cell)

    def _call(self, node: str, method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return ray.get(_start(node, method, Workers(self.options), *arguments, retries=_TRIES))
        except RayError as error:
            raise _fault(error) from error


def _gpu_share(server: Server) -> float:
    """Ray hides a node's GPUs from work that asks for none. Above one, it gives only whole ones."""
    share = 0 if server.address else server.gpus / server.concurrency
    return math.floor(share) if share > 1 else share


def _nodes(gpus: int = 0) -> list[str]:
    """A head that was started with no CPUs takes no work."""
    alive = {n["NodeID"]: n["Resources"] for n in ray.nodes() if n["Alive"]}
    able = [n for n, has in alive.items() if has.get("CPU", 0) >= 1 and has.get("GPU", 0) >= gpus]
    if not able:
        wanted = f" and the GPUs that `gpus = {gpus}` asks for" if gpus else ""
        raise SetupError(f"The Ray cluster has no node with a CPU{wanted}.")
    return able


def _start(
    node: str, function: Callable[..., Any], *arguments: Any, retries: int = 0, gpus: float = 0
) -> Any:
    where: Any = NodeAffinitySchedulingStrategy(node, soft=False) if node else "SPREAD"
    remote: Any = ray.remote(max_retries=retries, num_gpus=gpus, scheduling_strategy=where)
    return remote(function).remote(*arguments)


def _fault(error: RayError) -> SetupError:
    cause = error.cause if isinstance(error, RayTaskError) else error
    said = str(cause).strip().rpartition("\n")[2]
    kind = "" if isinstance(cause, PairwatchError) else f"{type(cause).__name__}: "
    cure = " Install pairwatch on every node." if "No module named 'pairwatch" in str(error) else ""
    return SetupError(f"On a Ray worker: {kind}{said:.300}{cure}")


def _pack_players(task: Task) -> None:
    """The user's players travel as code, since a worker could not import them."""
    for module in (inspect.getmodule(t.play) for t in task.tests if isinstance(t, Player)):
        if module and not module.__name__.startswith("pairwatch."):
            cloudpickle.register_pickle_by_value(module)


def _follow(stream: Any, folder: Path, stop: threading.Event) -> None:
    while not stop.is_set():
        if ray.wait([stream], timeout=POLL_SECONDS)[0]:
            if (news := next(stream, None)) is None:
                return
            files: Any = ray.get(news)
            _store(files, folder)
    ray.cancel(stream)
    raise InterruptedError


def _run_there(
    workers: Workers, cell: Cell, places: Mapping[str, Station], files: _Files
) -> Iterator[_Files]:
    """On a worker: run in a copy of the folder, and yield what changes in it."""
    stop = threading.Event()
    with scratch_folder() as folder, ThreadPoolExecutor(1) as thread:
        sent, finished = len(files[TRANSCRIPT_FILE]), False
        _store(files, folder)
        work = thread.submit(workers.run, cell, places, folder, stop)
        try:
            while not finished:
                finished = bool(wait([work], POLL_SECONDS).done)
                now = _read(folder, sent)
                sent += len(lines := now.pop(TRANSCRIPT_FILE))
                changed = {name: data for name, data in now.items() if data != files.get(name)}
                files = now
                if changed or lines:
                    yield changed | {TRANSCRIPT_FILE: lines}
            work.result()
        finally:
            stop.set()


def _read(folder: Path, start: int = 0) -> _Files:
    """The run's files. Of the transcript, the whole lines from `start` on."""
    with (folder / TRANSCRIPT_FILE).open("rb") as transcript:
        transcript.seek(start)
        lines = transcript.read()
    others = (f for f in folder.glob("[!.]*") if f.name != TRANSCRIPT_FILE and f.is_file())
    files = {file.name: file.read_bytes() for file in others}
    return files | {TRANSCRIPT_FILE: lines[: lines.rfind(b"\n") + 1]}


def _store(files: _Files, folder: Path) -> None:
    for name, data in files.items():
        if name == TRANSCRIPT_FILE:
            with (folder / name).open("ab") as transcript:
                transcript.write(data)
        else:
            RunFolder(folder).write(name, data.decode(errors="replace"))
