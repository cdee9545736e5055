"""Lets synchronous code make asynchronous model calls, which can be timed out and cancelled."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from functools import cache
from typing import Any, TypeVar

_Result = TypeVar("_Result")


def run_blocking(call: Coroutine[Any, Any, _Result]) -> _Result:
    """Wait for `call`. Ctrl-C cancels it, which closes its stream."""
    future = asyncio.run_coroutine_threadsafe(call, _loop(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One for the life of a process, because a model object's client is tied to its first loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="pairwatch-models", daemon=True).start()
    return loop
