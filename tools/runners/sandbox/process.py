"""A running command: its output is gathered and its limits are enforced while we wait on it."""

import os
import selectors
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Literal, Self

from . import watch

Breach = Literal["timeout", "output_limit", "memory_limit"]

MAX_THREADS = 64
# CPU time is what counts. Time asleep has its own limit, and waiting for a core has none.
SLEEP_PER_CPU_SECOND = 4
_FIRST_POLL, _SLOWEST_POLL, _LONGEST_POLL = 0.0002, 0.01, 0.05
# Measuring the processes may take this share of a core, and so may walking their folders.
_MEASURING_SHARE = 0.05
_SECONDS_TO_END = 5
# Linux passes on what a terminal is given a moment later. poll waits for that; epoll does not, and
# so would miss a command's last lines.
_Selector = selectors.PollSelector if sys.platform == "linux" else selectors.DefaultSelector


@dataclass(frozen=True)
class Limits:
    """For all of a command's processes together, but for `cpu_seconds` and `address_mb`."""

    cpu_seconds: float
    memory_mb: int
    address_mb: int = 4096  # A backstop behind the watch on `memory_mb`; 0 lifts it, as ASan needs.
    output_bytes: int = 4 * 2**20
    threads: int = MAX_THREADS
    written_mb: float = 64  # Beside the output, and whether or not the files are kept.
    disk_mb: float = inf
    seconds: float = inf  # Leaves out time spent waiting for a core.
    stack_mb: int = 0  # 0 leaves the system's limit.
    unwatched_seconds: float = 0.025  # Most runs end sooner, and measuring costs more than they do.


@dataclass(frozen=True)
class Channel:
    """Descriptors through which a command talks with another. It is ended once `is_over`."""

    reads: int
    writes: int
    is_over: Callable[[], bool] = bool


class Process:
    """Use as a context manager: leaving it ends the command and all that it started."""

    def __init__(
        self,
        command: Sequence[str | Path],
        folders: Sequence[Path],
        environment: Mapping[str, str],
        limits: Limits,
        input: bytes | Channel | None = b"",
        output: tuple[int, int | None] | None = None,
        wrappers: int = 0,
    ) -> None:
        """It starts in the first of the `folders` that it writes in. With no `input`, use `send`.

        `output` replaces the two pipes: a descriptor to print to, and one to read that from.
        `wrappers` is how many generations of our own processes stand above the command.
        """
        self._folders, self._limits, self._wrappers = folders, limits, wrappers
        self.stdout, self.stderr = bytearray(), bytearray()
        self.breach: Breach | None = None
        self.broken_limit = ""  # Such as "2 MB of disk".
        self._started = self._measured = self._walk_at = time.monotonic()
        self._measure_at = self._started + limits.unwatched_seconds
        self._asleep = self._disk_mb = 0.0
        self._channel = input if isinstance(input, Channel) else None
        with ExitStack() as stack:
            self._pipes = stack.enter_context(_Selector())
            if input is None:
                self._stdin, self._typed = os.pipe()
                stack.callback(os.close, self._stdin)
                stack.callback(os.close, self._typed)
            elif isinstance(input, Channel):
                self._stdin = input.reads
            else:
                # In the command's own folder, so that it may open the file again as /dev/stdin.
                file = stack.enter_context(tempfile.TemporaryFile(dir=folders[0]))
                file.write(input)
                file.seek(0)
                self._stdin = file.fileno()
            printed_to, read_from = output or (subprocess.PIPE, None)
            self._child = subprocess.Popen(
                command,
                cwd=folders[0],
                env=environment,
                stdin=self._stdin,
                stdout=self._channel.writes if self._channel else printed_to,
                stderr=printed_to,
                start_new_session=True,
            )
            stack.enter_context(self._child)
            stack.callback(self._end)
            sources = (self._child.stdout or read_from, self._child.stderr)
            for source, gathered in zip(sources, (self.stdout, self.stderr), strict=True):
                if source:
                    self._pipes.register(source, selectors.EVENT_READ, gathered)
            self._is_end_signalled = False
            with suppress(AttributeError, OSError):  # Only Linux can tell of the end at once.
                stack.callback(os.close, end := os.pidfd_open(self._child.pid))
                self._is_end_signalled = bool(self._pipes.register(end, selectors.EVENT_READ))
            self._held = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._held.close()

    @property
    def status(self) -> int | None:
        """The exit status, minus the signal's number, or None while it runs."""
        code = self._child.returncode
        # Bubblewrap, which is two generations, reports a signal as a shell does.
        is_signal = self._wrappers > 1 and code and 128 < code < 128 + signal.NSIG
        return 128 - code if is_signal else code

    def send(self, data: bytes) -> None:
        os.write(self._typed, data)

    def file(self, name: str) -> bytes | None:
        path = self._folders[0] / name
        # Some sandboxes let a program make a link, which we must not follow for it.
        return path.read_bytes() if path.is_file() and path.resolve() == path else None

    def names(self, folder: str) -> list[str]:
        return [path.name for path in (self._folders[0] / folder).glob("*")]

    def wait(self, *, for_input: bool = False, seconds: float = inf) -> None:
        """Return once the command has ended, `seconds` have passed, or it waits `for_input`."""
        # Each turn of a game may sleep as long as a whole run.
        self._asleep, self._measured = 0.0, time.monotonic()
        pause, deadline = _FIRST_POLL, self._measured + seconds
        watched = (self._child.pid, self._wrappers, self._stdin, self._folders[0])
        while self._child.poll() is None and time.monotonic() < deadline:
            is_polled = for_input or self._channel or not self._is_end_signalled
            self._gather(pause if is_polled else min(self._measure_at, deadline) - time.monotonic())
            pause = min(pause * 1.5, _SLOWEST_POLL)
            if time.monotonic() >= self._measure_at and self._child.poll() is None:
                self._measure()
            if for_input and not self.breach and watch.waits_for_input(*watched):
                break
            if self._channel and self._channel.is_over():
                self._end()
        while not self.breach and self._gather(0):
            pass
        if self.breach is None and (self.status or 0) < 0:
            # SIGKILL is what the kernel sends a program that ignores SIGXCPU.
            if self.status in (-signal.SIGXCPU, -signal.SIGKILL):
                self.breach = "timeout"
            elif self.status == -signal.SIGXFSZ:
                self.breach = "output_limit"

    def _gather(self, seconds: float) -> bool:
        if not self._pipes.get_map():  # Windows cannot select among none.
            time.sleep(seconds)
            return False
        for key, _ in (ready := self._pipes.select(seconds)):
            if key.data is not None and (data := os.read(key.fd, 2**16)):
                key.data.extend(data)
            else:
                self._pipes.unregister(key.fileobj)
        printed_mb = (len(self.stdout) + len(self.stderr)) / 2**20
        self._enforce("output_limit", printed_mb, self._limits.output_bytes / 2**20, "MB of output")
        return bool(ready)

    def _measure(self) -> None:
        limits, now = self._limits, time.monotonic()
        used = watch.usage(self._child.pid, self._wrappers, limits.threads)
        if not used.is_busy:
            # If this process was itself kept waiting, one poll says little about that time.
            self._asleep += min(now - self._measured, 2 * _LONGEST_POLL)
        self._measured, measured = now, time.monotonic()
        self._measure_at = now + min((measured - now) / _MEASURING_SHARE, _LONGEST_POLL)
        if limits.disk_mb < inf and now >= self._walk_at:
            self._disk_mb = watch.disk_mb(*self._folders)
            self._walk_at = now + (time.monotonic() - measured) / _MEASURING_SHARE
        written_mb = used.written_mb - limits.output_bytes / 2**20
        seconds = min(now - self._started, used.cpu_seconds + self._asleep)
        self._enforce("memory_limit", used.threads, limits.threads, "processes and threads")
        self._enforce("memory_limit", used.memory_mb, limits.memory_mb, "MB of memory")
        self._enforce("output_limit", self._disk_mb, limits.disk_mb, "MB of disk")
        self._enforce("output_limit", written_mb, limits.written_mb, "MB written")
        self._enforce("timeout", seconds, limits.seconds, "seconds")
        if limits.cpu_seconds % 1:  # The kernel's limit is in whole seconds.
            self._enforce("timeout", used.cpu_seconds, limits.cpu_seconds, "seconds")
        self._enforce("timeout", self._asleep, limits.cpu_seconds * SLEEP_PER_CPU_SECOND, "seconds")

    def _enforce(self, breach: Breach, amount: float, limit: float, unit: str) -> None:
        if amount > limit and not self.breach:
            self.breach, self.broken_limit = breach, f"{limit:g} {unit}"
            self._end()

    def _end(self) -> None:
        # Told to end, a wrapper takes all below it along. A lone process could ignore that.
        if self._wrappers and self._child.returncode is None:
            ending = watch.awaiting_children(self._child.pid, _SECONDS_TO_END)
            with suppress(subprocess.TimeoutExpired), ending:
                self._child.terminate()
                self._child.wait(_SECONDS_TO_END)
        if self._child.returncode is None:  # Once it is reaped, its id may be another process's.
            if hasattr(os, "killpg"):
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._child.pid, signal.SIGKILL)
            else:
                self._child.terminate()
            self._child.wait()
