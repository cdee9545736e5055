"""Where a run's time goes."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Phase = Literal["loading", "reading", "writing", "compiling", "testing"]

_running: ContextVar["Stopwatch | None"] = ContextVar("stopwatch", default=None)


class Stopwatch:
    """Each moment counts towards one phase, or towards none."""

    def __init__(self, spent: Mapping[Phase, float]) -> None:
        self._spent, self._since = dict(spent), time.monotonic()
        self.phase: Phase | None = None

    @property
    def spent(self) -> dict[Phase, float]:
        self.switch(self.phase)
        return {phase: round(seconds, 3) for phase, seconds in self._spent.items()}

    def switch(self, phase: Phase | None) -> None:
        now = time.monotonic()
        if self.phase:
            self._spent[self.phase] = self._spent.get(self.phase, 0) + now - self._since
        self.phase, self._since = phase, now

    @contextmanager
    def timing(self, phase: Phase | None) -> Iterator[None]:
        before, token = self.phase, _running.set(self)
        self.switch(phase)
        try:
            yield
        finally:
            self.switch(before)
            _running.reset(token)


@contextmanager
def timed(phase: Phase) -> Iterator[None]:
    """For code far from the graph: the block counts on the caller's stopwatch, if it has one."""
    with (_running.get() or Stopwatch({})).timing(phase):
        yield
