"""Shares work among processes, since Python's threads keep only one core busy."""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, TypeVar

from .errors import SetupError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_HANDLERS = {signal.SIGINT: signal.SIG_IGN, signal.SIGTERM: signal.SIG_DFL}


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_workers(
    work: Callable[[_Item], _Result],
    items: Sequence[_Item],
    jobs: int | None = None,
    size: Callable[[_Item], int] = lambda item: 0,
) -> Iterator[_Result]:
    """The results in order. The largest items start first, and only results have to pickle."""
    if (jobs := min(jobs or cores(), len(items))) < 2:
        yield from map(work, items)
        return

    def here(index: int) -> _Result:
        return work(items[index])

    with ExitStack() as cleanup:
        threads = ThreadPoolExecutor(jobs)
        cleanup.callback(threads.shutdown, cancel_futures=True)
        # Elsewhere, forking is unsafe or impossible.
        work_on = _in_forks(here, jobs, cleanup) if sys.platform == "linux" else here
        order = sorted(range(len(items)), key=lambda index: -size(items[index]))
        futures = {index: threads.submit(work_on, index) for index in order}
        yield from (futures.pop(index).result() for index in range(len(items)))


def _in_forks(work: Callable[[int], Any], jobs: int, cleanup: ExitStack) -> Callable[[int], Any]:
    """ProcessPoolExecutor would wait for ever on a worker that is killed as it sends a result."""
    idle = SimpleQueue[Connection]()
    for _ in range(jobs):
        idle.put(_fork(work, cleanup))

    def ask(index: int) -> Any:
        pipe = idle.get()
        try:
            pipe.send(index)
            result, raised = pipe.recv()
        except (EOFError, OSError) as lost:
            raise SetupError("A worker was killed, perhaps for memory. Try fewer --jobs.") from lost
        finally:
            idle.put(pipe)
        if raised:
            raise raised
        return result

    return ask


def _fork(work: Callable[[int], Any], cleanup: ExitStack) -> Connection:
    forking = multiprocessing.get_context("fork")
    ours, theirs = forking.Pipe()
    worker = forking.Process(target=_serve, args=(work, theirs), daemon=True)
    # A handler of the caller's that raised in a new worker would send it on in the caller's code.
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, _HANDLERS)
    try:
        with theirs:
            worker.start()
        cleanup.callback(worker.join)
        cleanup.callback(worker.kill)  # Ctrl-C would otherwise wait for an endless loop under way.
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)
    return ours


def _serve(work: Callable[[int], Any], pipe: Connection) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    for number, handler in _HANDLERS.items():
        signal.signal(number, handler)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _HANDLERS)
    threading.Thread(target=end_with_parent, daemon=True).start()
    while True:
        try:
            pipe.send((work(pipe.recv()), None))
        except BaseException as error:
            error.add_note(traceback.format_exc())  # A traceback does not pickle.
            pipe.send((None, error))
