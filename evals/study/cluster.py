"""Does a study's work on a Ray cluster. Its nodes need share no files with the caller."""

import inspect
import logging
import math
import socket
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, cast

import ray
from ray import cloudpickle
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ...tools.errors import InputError, PairwatchError, SetupError
from ...tools.scratch import scratch_folder
from ...tools.tasks import Player, Task
from ...tools.text import write_atomically
from ...tools.transcripts import read_transcript
from ...tools.transcripts.run_folder import RunFolder
from ...tools.transcripts.transcript import TRANSCRIPT_FILE
from .schedule import Assignment, ServerState
from .study import Server
from .workers import POLL_SECONDS, Availability, Workers

log = logging.getLogger("pairwatch")

# A run that takes down this many workers is probably the cause.
_TRIES = 3
_CONNECT_SECONDS = 10

_Files = dict[str, bytes]


def connect(address: str) -> AbstractContextManager[object]:
    """Join a running cluster, or use the connection that this process already has."""
    if ray.is_initialized():
        return nullcontext()
    host, _, port = address.rpartition(":")
    if address != "auto" and (not host or "/" in host or not port.isdecimal()):
        raise InputError(f"'{address}': give the Ray head's address as HOST:PORT, or `auto`.")
    try:
        if address != "auto":  # Ray would keep trying for minutes.
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        return ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RayError, RuntimeError) as error:
        raise SetupError(f"Cannot join a Ray cluster at {address}: {error}") from error


class Cluster(Workers):
    """Has a worker do each thing that `Workers` does here."""

    def states(self, servers: Sequence[Server]) -> list[ServerState]:
        return [ServerState(s, n) for s in servers for n in ([""] if s.address else _nodes(s.gpus))]

    def compiler(self, options: Mapping[str, str]) -> str:
        with ThreadPoolExecutor() as threads:
            found = threads.map(lambda node: self._call(node, Workers.compiler, options), _nodes())
            return ", ".join(sorted(set(found)))

    def outage(self, server: ServerState) -> str:
        try:
            return self._call(server.node, Workers.outage, server)
        except SetupError as error:
            return str(error)

    def check(self, model: str, server: ServerState | None, fetch: bool) -> Availability:
        return self._call(server.node if server else "", Workers.check, model, server, fetch)

    def run(self, job: Assignment, folder: Path, stop: threading.Event) -> None:
        """`folder` follows the worker's copy, so the next worker goes on where one has died."""
        _pack_players(job.cell.task)
        node = max((server.node for server in job.shares), default="")
        gpus = max((_gpu_share(server.config) for server in job.shares), default=0)
        for tries_left in reversed(range(_TRIES)):
            RunFolder(folder).drop_unfinished_line()
            stream = _start(node, _run_there, Workers(self.options), job, _read(folder), gpus=gpus)
            try:
                return _follow(stream, folder, stop)
            except RayError as error:
                if (ended := read_transcript(folder).ended) and ended.status != "error":
                    return
                if isinstance(error, RayTaskError) or not tries_left:
                    raise _fault(error) from error
                log.warning("A worker was lost; another goes on with %s.", job.cell)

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
            _store(cast(_Files, ray.get(news)), folder)
    ray.cancel(stream)
    raise InterruptedError


def _run_there(workers: Workers, job: Assignment, files: _Files) -> Iterator[_Files]:
    """On a worker: run in a copy of the folder, and yield what changes in it."""
    stop = threading.Event()
    with scratch_folder() as folder, ThreadPoolExecutor(1) as thread:
        sent, finished = len(files[TRANSCRIPT_FILE]), False
        _store(files, folder)
        work = thread.submit(workers.run, job, folder, stop)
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
    write_atomically({folder / name: files[name] for name in files if name != TRANSCRIPT_FILE})
    with (folder / TRANSCRIPT_FILE).open("ab") as transcript:
        transcript.write(files[TRANSCRIPT_FILE])
