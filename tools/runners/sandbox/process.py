"""A running command: its output is gathered and its limits are enforced while we wait on it."""

import contextlib
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from . import watch

Breach = Literal["timeout", "output_limit", "memory_limit"]

MAX_WRITTEN_BYTES = 64 * 2**20
MAX_THREADS = 64
# CPU time is what counts. Time asleep has its own limit, and waiting for a core has none.
SLEEP_PER_CPU_SECOND = 4
_FIRST_POLL, _SLOWEST_POLL = 0.0002, 0.01
_LONGEST_CREDIT = 0.05


@dataclass(frozen=True)
class Limits:
    """`address_mb` is a backstop behind the watch on `memory_mb`; 0 lifts it, as ASan needs."""

    cpu_seconds: int
    memory_mb: int
    address_mb: int = 4096
    output_bytes: int = 4 * 2**20


class Process:
    """Use as a context manager: leaving it ends the command and all that it started."""

    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        limits: Limits,
        stdin: int,
        wrapped: bool = False,
    ) -> None:
        """A `wrapped` command is bubblewrap's grandchild, whose signals arrive as 128 + n."""
        self._wrapped = wrapped
        self.limits = limits
        self.breach: Breach | None = None
        self._stdin, self._folder = stdin, folder
        self._child = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._child.stdout and self._child.stderr
        self.stdout, self.stderr = bytearray(), bytearray()
        self._pipes = selectors.DefaultSelector()
        self._pipes.register(self._child.stdout, selectors.EVENT_READ, self.stdout)
        self._pipes.register(self._child.stderr, selectors.EVENT_READ, self.stderr)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._kill()
        self._pipes.close()
        self._child.__exit__(None, None, None)

    @property
    def status(self) -> int | None:
        """The exit status, minus the signal's number, or None while it runs."""
        code = self._child.returncode
        return 128 - code if self._wrapped and code and 128 < code < 128 + signal.NSIG else code

    @property
    def _pid(self) -> int:
        return watch.grandchild(self._child.pid) if self._wrapped else self._child.pid

    def wait(self, *, for_input: bool = False) -> None:
        """Return once the command has ended or, with `for_input`, is waiting to read."""
        pause, polled, asleep = _FIRST_POLL, time.monotonic(), 0.0
        while self._child.poll() is None:
            self._gather(pause)
            pause = min(pause * 1.5, _SLOWEST_POLL)
            if (passed := time.monotonic() - polled) >= _SLOWEST_POLL:
                polled += passed
                # If this process was itself kept waiting, one poll says little about that time.
                asleep += 0 if watch.is_busy(self._child.pid) else min(passed, _LONGEST_CREDIT)
            if breach := self._breach(asleep):
                self.breach = breach
                self._kill()
            elif for_input and watch.waits_for_input(self._pid, self._stdin, self._folder):
                break
        while not self._flooded() and self._gather(0):
            pass
        if self.breach is None and self._flooded():
            self.breach = "output_limit"
            self._kill()
        # SIGKILL is what the kernel sends a program that ignores SIGXCPU.
        if self.breach is None and self.status in (-signal.SIGXCPU, -signal.SIGKILL):
            self.breach = "timeout"
        if self.status == -signal.SIGXFSZ:
            self.breach = "output_limit"

    def _gather(self, seconds: float) -> bool:
        ready = self._pipes.select(seconds)
        for key, _ in ready:
            if data := os.read(key.fd, 2**16):
                key.data.extend(data)
            else:
                self._pipes.unregister(key.fileobj)
        return bool(ready)

    def _flooded(self) -> bool:
        return len(self.stdout) + len(self.stderr) > self.limits.output_bytes

    def _breach(self, asleep: float) -> Breach | None:
        usage = watch.usage(self._pid)
        if self._flooded() or usage.written_bytes > self.limits.output_bytes + MAX_WRITTEN_BYTES:
            return "output_limit"
        if usage.peak_mb > self.limits.memory_mb or usage.threads > MAX_THREADS:
            return "memory_limit"
        return "timeout" if asleep > self.limits.cpu_seconds * SLEEP_PER_CPU_SECOND else None

    def _kill(self) -> None:
        if self.status is None:  # Once it is reaped, its id may be another process's.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, signal.SIGKILL)
            self._child.wait()
