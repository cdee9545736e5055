"""Makes a node of a function that takes a `Visit`."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig

from ..tools.errors import PairwatchError
from ..tools.models.background import run_blocking
from .host import Host
from .state import State
from .visit import Visit

_Update = dict[str, Any]


# Not a RunnableLambda, which would trace each step a second time, at a fifth of a step's cost.
class Node(Runnable[State, _Update]):
    """Serves both `invoke` and `ainvoke`, whether or not `work` is async."""

    def __init__(self, name: str, work: Callable[[Visit], Any], host: Host) -> None:
        self.name, self._work, self._host = name, work, host

    def invoke(self, input: State, config: RunnableConfig | None = None, **_: Any) -> _Update:
        """Do the work. An error of ours sends the run to its end."""
        visit = Visit(input, self._host)
        try:
            if inspect.iscoroutine(pending := self._work(visit)):
                run_blocking(pending)
        except (PairwatchError, OSError) as error:
            visit.fail(error)
        return visit.update()

    async def ainvoke(
        self, input: State, config: RunnableConfig | None = None, **_: Any
    ) -> _Update:
        """Async work stays in this task, so that cancelling the run closes the model's stream."""
        if not inspect.iscoroutinefunction(self._work):
            return await asyncio.to_thread(self.invoke, input)
        visit = await asyncio.to_thread(Visit, input, self._host)
        try:
            await self._work(visit)
        except (PairwatchError, OSError) as error:
            visit.fail(error)
        return visit.update()
