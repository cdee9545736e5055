"""Shares work among processes, since Python's threads keep only one core busy."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from .errors import SetupError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_inherited: dict[str, Any] = {}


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
    pool: Executor
    if sys.platform == "linux":  # Elsewhere, forking is unsafe or impossible.
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _begin, (work, items))
        work_on = _work_on
    else:
        pool, work_on = ThreadPoolExecutor(jobs), lambda index: work(items[index])
    try:
        order = sorted(range(len(items)), key=lambda index: -size(items[index]))
        futures = {index: pool.submit(work_on, index) for index in order}
        yield from (futures.pop(index).result() for index in range(len(items)))
    except BrokenProcessPool as error:
        raise SetupError("A worker was killed, perhaps for memory. Try fewer --jobs.") from error
    finally:
        for worker in (getattr(pool, "_processes", None) or {}).values():
            worker.terminate()  # Ctrl-C would otherwise wait for every endless loop under way.
        pool.shutdown(cancel_futures=True)


def _begin(work: object, items: object) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    _inherited.update(work=work, items=items)


def _work_on(index: int) -> Any:
    return _inherited["work"](_inherited["items"][index])
