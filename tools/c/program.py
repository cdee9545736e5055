"""A compiled program, run on an input or played turn by turn."""

import os
import re
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError
from ..tasks.task import Task
from .diagnostics import quote, sanitizer_report, source_line
from .results import TestVerdict
from .runner import Runner
from .sandbox.process import MAX_THREADS, Limits, Process
from .scratch import scratch_folder
from .workspace import Workspace

DEFAULT_CLOCK = 1_700_000_000
# Below every system's pipe capacity, so that sending never blocks.
MAX_LINE_BYTES = 16_000
_SANITIZER_SLOWDOWN, _SANITIZER_EXTRA_MB = 4, 512


class Failure(Exception):
    """The program crashed or broke a limit. `verdict` says which."""

    def __init__(self, verdict: TestVerdict, detail: str, source_line: str = "") -> None:
        super().__init__(detail)
        self.verdict: TestVerdict = verdict
        self.source_line = source_line


class Program:
    """What a player is given. Each run has a fresh process and an empty folder."""

    def __init__(
        self, source: str, executable: Path, task: Task, toolchain: Runner, sanitized: bool
    ) -> None:
        self._source, self._executable, self._toolchain = source, executable, toolchain
        seconds, memory, output = task.cpu_seconds, task.memory_mb, task.output_limit
        self._limits = (
            Limits(seconds * _SANITIZER_SLOWDOWN, memory + _SANITIZER_EXTRA_MB, 0, output)
            if sanitized
            else Limits(seconds, memory, output_bytes=output)
        )
        self.sanitized = sanitized
        self.unfreed_bytes = 0

    def run(self, text: str = "", *, clock: int = DEFAULT_CLOCK, hurry: bool = False) -> str:
        """Give the program all its input at once, and return its output."""
        # Made in the program's own folder, so that it may open the file again as /dev/stdin.
        with self._folder() as folder, tempfile.TemporaryFile(dir=folder) as stdin:
            stdin.write(text.encode(errors="replace"))
            stdin.seek(0)
            with self._process(folder, stdin.fileno(), clock, hurry, played=False) as process:
                process.wait()
        self._raise_if_failed(process)
        return process.stdout.decode(errors="replace")

    @contextmanager
    def start(self, *, clock: int = DEFAULT_CLOCK, hurry: bool = False) -> Iterator["Session"]:
        """Start a game. `clock` is what `time()` first returns; `hurry` skips `sleep()`."""
        reading, writing = os.pipe()
        with (
            os.fdopen(reading, "rb"),
            os.fdopen(writing, "wb", buffering=0),
            self._folder() as folder,
            self._process(folder, reading, clock, hurry, played=True) as process,
        ):
            yield Session(self, process, writing)

    def _folder(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(dir=self._executable.parent)

    def _process(self, folder: str, stdin: int, clock: int, hurry: bool, played: bool) -> Process:
        environment = {"PAIRWATCH_CLOCK": str(clock)}
        environment |= {"PAIRWATCH_HURRY": "1"} if hurry else {}
        environment |= {"PAIRWATCH_PLAYED": "1"} if played else {}
        executable, limits = self._executable, self._limits
        return self._toolchain.start(executable, Path(folder), limits, stdin, **environment)

    def _raise_if_failed(self, process: Process) -> None:
        errors = process.stderr.decode(errors="replace")
        if leak := re.search(r"^pairwatch-unfreed: (\d{1,20})$", errors, re.MULTILINE):
            self.unfreed_bytes = max(self.unfreed_bytes, int(leak[1]))
        if process.breach:
            raise Failure(process.breach, self._describe_breach(process))
        if not process.status:
            return
        if self.sanitized and (report := sanitizer_report(errors)):
            line = report.line or self._toolchain.source_line(self._executable, report.offsets)
            blamed = source_line(line, self._source) if line else ""
            raise Failure("sanitizer", report.fault + (f"\n{blamed}" if line else "."), blamed)
        if process.status < 0:
            raise Failure("crash", f"The program crashed ({signal.strsignal(-process.status)}).")
        raise Failure("crash", f"The program exited with status {process.status} instead of 0.")

    def _describe_breach(self, process: Process) -> str:
        if process.breach == "timeout":
            return f"The program did not finish within {self._limits.cpu_seconds} seconds."
        if process.breach == "memory_limit":
            return (
                f"The program used more than {self._limits.memory_mb} MB of memory "
                f"or {MAX_THREADS} threads."
            )
        ending = process.stdout[-80:].decode(errors="replace")
        return f"The program printed without end: {quote(ending)}"


@contextmanager
def built(source: str, task: Task, runner: Runner) -> Iterator[Program | None]:
    """The program, ready to run, or None if it does not build."""
    with scratch_folder() as folder:
        executable = runner.build(Workspace.of(source), folder).executable
        yield executable and Program(source, executable, task, runner, False)


def output_of(program: Program, text: str) -> str | None:
    """What it prints for this input, or None if it crashes or breaks a limit."""
    try:
        return program.run(text, hurry=True)
    except Failure:
        return None


class Session:
    """A game in progress. `opening` is what the program printed before it first waited."""

    def __init__(self, program: Program, process: Process, pipe: int) -> None:
        self._program, self._process, self._pipe = program, process, pipe
        self._seen = 0
        self.opening = self._next_output()

    @property
    def waiting(self) -> bool:
        """True if the program is waiting for input, False if it has ended."""
        return self._process.status is None

    def send(self, line: object) -> str:
        """Type a line, and return what the program prints until it waits again or ends."""
        data = f"{line}\n".encode(errors="replace")
        if len(data) > MAX_LINE_BYTES:
            raise InputError(f"A test sends a line of more than {MAX_LINE_BYTES} bytes.")
        if not self.waiting:
            raise AssertionError(f"The program ended before it read {quote(str(line))}.")
        os.write(self._pipe, data)
        return self._next_output()

    def _next_output(self) -> str:
        self._process.wait(for_input=True)
        self._program._raise_if_failed(self._process)
        fresh, self._seen = self._process.stdout[self._seen :], len(self._process.stdout)
        return fresh.decode(errors="replace")
