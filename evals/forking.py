"""Shares work among processes, since Python's threads keep only one core busy."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ..tools.errors import SetupError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_inherited: dict[str, Any] = {}


def map_forked(
    work: Callable[[_Item], _Result], items: Sequence[_Item], size: Callable[[_Item], int]
) -> list[_Result]:
    """The largest items start first. Only the results have to be picklable."""
    processes = min(os.cpu_count() or 1, len(items))
    if processes < 2 or sys.platform != "linux":  # Elsewhere, forking is unsafe or impossible.
        return [*map(work, items)]
    order = sorted(range(len(items)), key=lambda index: -size(items[index]))
    others = multiprocessing.active_children()
    with multiprocessing.get_context("fork").Pool(processes, _begin, (work, items)) as pool:
        workers = [each for each in multiprocessing.active_children() if each not in others]
        results = pool.map_async(_work_on, order, chunksize=1)
        while not results.ready():
            results.wait(1)
            if not all(each.is_alive() for each in workers):  # The pool would wait for ever.
                raise SetupError("A worker was killed, perhaps for lack of memory.")
        done = dict(zip(order, results.get(), strict=True))
    return [done[index] for index in range(len(items))]


def _begin(work: object, items: object) -> None:
    """Ctrl-C is for the parent. When that ends a worker, it stops its programs and cleans up."""
    _inherited.update(work=work, items=items)
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())


def _work_on(index: int) -> Any:
    return _inherited["work"](_inherited["items"][index])
