"""Runs programs in worker processes, which are kept, since one takes a second to start."""

import atexit
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue

from ...errors import SetupError
from ..runner import Launch
from ..sandbox.process import Breach, Limits

# A worker ends with this status when it cannot stop its work in time.
OVERDUE = 124


@dataclass(frozen=True)
class Job:
    """Starts a program. While it waits, it is sent bytes of input, or None to end it."""

    module: Path
    limits: Limits
    launch: Launch


@dataclass(frozen=True)
class Pause:
    """What the program has printed since the last. Without a `status`, it waits for input."""

    stdout: bytes = b""
    stderr: bytes = b""
    status: int | None = None
    breach: Breach | None = None
    files: dict[str, bytes] = field(default_factory=dict)


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # Ctrl-C is for pairwatch to handle.
        )

    def ask(self, message: Job | bytes | None) -> Pause:
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump(message, self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            if (status := self.process.wait()) == OVERDUE:
                return Pause(status=1, breach="timeout")
            raise SetupError(f"The WebAssembly worker ended with status {status}.") from error

    def end(self) -> None:
        self.process.terminate()
        with suppress(OSError), self.process:
            pass


_idle = SimpleQueue[_Worker]()


@atexit.register
def _end_idle_workers() -> None:
    while not _idle.empty():
        _idle.get().end()


class WasmRun:
    """The WebAssembly runner's `Running`. The program runs only while we wait for it."""

    def __init__(self, worker: _Worker, job: Job) -> None:
        self._worker = worker
        self._next: Job | bytes = job
        self._files: dict[str, bytes] = {}
        self.stdout, self.stderr = bytearray(), bytearray()
        self.status: int | None = None
        self.breach: Breach | None = None

    def wait(self, *, for_input: bool = False) -> None:
        pause, self._next = self._worker.ask(self._next), b""
        self.stdout += pause.stdout
        self.stderr += pause.stderr
        self.status, self.breach, self._files = pause.status, pause.breach, pause.files

    def send(self, data: bytes) -> None:
        self._next = data

    def file(self, name: str) -> bytes | None:
        return self._files.get(name)

    def end(self) -> None:
        """End a program that waits for input."""
        if self.status is None and not isinstance(self._next, Job):
            self._worker.ask(None)


@contextmanager
def wasm_run(module: Path, limits: Limits, launch: Launch) -> Iterator[WasmRun]:
    """Leaving the context ends the program."""
    worker = _take_worker()
    run = WasmRun(worker, Job(module, limits, launch))
    try:
        yield run
    except BaseException as error:
        if not isinstance(error, Exception):  # Ctrl-C may have come in the middle of a message.
            worker.end()
        raise
    finally:
        if worker.process.poll() is None:
            run.end()
        _idle.put(worker)


def _take_worker() -> _Worker:
    with suppress(Empty):
        while (worker := _idle.get_nowait()).process.poll() is not None:
            worker.end()
        return worker
    return _Worker()
