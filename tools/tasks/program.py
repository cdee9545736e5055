"""A compiled program, run on an input or played turn by turn."""

import re
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..bytes_as_text import as_bytes, as_text
from ..errors import InputError
from ..results import PROGRAM_FILE, Evidence, TestVerdict
from ..runners.diagnostics import sanitizer_faults
from ..runners.runner import Launch, Runner, Running
from ..runners.sandbox.process import MAX_THREADS, Channel, Limits
from ..scratch import scratch_folder
from ..text import counted, quote
from ..workspace.workspace import Workspace
from .task import Case, Task

# One file's text, or several files by name.
Source = str | tuple[tuple[str, bytes], ...]

DEFAULT_CLOCK = 1_700_000_000
# Below every system's pipe capacity, so that sending never blocks.
MAX_LINE_BYTES = 16_000
_SANITIZER_SLOWDOWN, _SANITIZER_EXTRA_MB = 4, 512
_THREAD_STACKS = 8
_ALLOCATES = re.compile(
    rb"alloc|dup|getline|getdelim|asprintf|memalign|%\d*m|realpath|getcwd|open|scandir|glob|regcomp|tsearch|##"
)
_WAITS = re.compile(rb"_timed(?:wait|lock)")
_LEAK = re.compile(r"\n=+\n==\d+==ERROR: LeakSanitizer.*", re.DOTALL)


class Failure(Exception):
    """The program crashed, broke a limit or printed something else. `verdict` says which."""

    def __init__(
        self, verdict: TestVerdict, detail: str | Evidence, closeness: float = 0.0
    ) -> None:
        super().__init__(str(detail))
        self.verdict: TestVerdict = verdict
        self.closeness = closeness
        self.evidence = Evidence(message=detail) if isinstance(detail, str) else detail


@dataclass(frozen=True)
class Effects:
    """What one run printed, returned and wrote."""

    stdout: str
    stderr: str
    status: int
    files: dict[str, str]


class Program:
    """What a player is given. Each run has a fresh process and an empty folder."""

    def __init__(
        self, source: Source, executable: Path, task: Task, runner: Runner, sanitized: bool
    ) -> None:
        self.task, self.runner = task, runner
        self._files, self._executable = files_of(source, task), executable
        seconds, memory = task.cpu_seconds, task.memory_mb
        # Each thread reserves as much address space as the stack may take.
        address = 0 if sanitized else Limits.address_mb + _THREAD_STACKS * task.stack_mb
        if sanitized:
            seconds, memory = seconds * _SANITIZER_SLOWDOWN, memory + _SANITIZER_EXTRA_MB
        self._limits = Limits(seconds, memory, address, task.output_limit, stack_mb=task.stack_mb)
        self.sanitized = sanitized
        self._allocates = any(map(_ALLOCATES.search, self._files.values()))
        self._waits = any(map(_WAITS.search, self._files.values()))
        self.leak: Evidence | None = None  # The first that any of its runs had.

    def run(self, text: str = "", *, clock: int = DEFAULT_CLOCK, hurry: bool = False) -> str:
        """Give the program all its input at once, and return its output."""
        return self.run_case(Case.model_construct(input=text), clock=clock, hurry=hurry).stdout

    def run_case(
        self,
        case: Case,
        *,
        clock: int = DEFAULT_CLOCK,
        hurry: bool = False,
        leaks: bool = True,
        channel: Channel | None = None,
    ) -> Effects:
        """Run it with the case's input, arguments and files. Nothing is compared."""
        launch = Launch(
            as_bytes(case.input),
            [as_bytes(each) for each in case.args],
            {name: as_bytes(text) for name, text in case.files.items()},
            list(case.output_files),
            self._environment(clock, hurry),
            leaks=leaks and self._seeks_leak,
            channel=channel,
        )
        with self.runner.launch(self._executable, self._limits, launch) as process:
            process.wait()
            self._raise_if_failed(process, any_status=case.exit_code is not None)
            written = {name: process.file(name) for name in case.output_files}
        # LeakSanitizer puts its own status in place of the program's.
        errors = as_text(process.stderr)
        errors, reports = _LEAK.subn("", errors) if self.sanitized else (errors, 0)
        status = (case.exit_code if reports else process.status) or 0
        files = {name: as_text(data) for name, data in written.items() if data is not None}
        return Effects(as_text(process.stdout), errors, status, files)

    @contextmanager
    def start(self, *, clock: int = DEFAULT_CLOCK, hurry: bool = False) -> Iterator["Session"]:
        """Start a game. `clock` is what `time()` first returns; `hurry` skips `sleep()`."""
        environment = self._environment(clock, hurry) | {"PAIRWATCH_PLAYED": "1"}
        launch = Launch(None, environment=environment, leaks=self._seeks_leak)
        with self.runner.launch(self._executable, self._limits, launch) as process:
            yield Session(self, process)

    @property
    def _seeks_leak(self) -> bool:
        """The search doubles the cost of a short run, and only the first leak is reported."""
        return self.sanitized and self._allocates and not self.leak

    def _environment(self, clock: float, hurry: bool) -> dict[str, str]:
        # The kernel holds the deadline of a timed wait against the real clock.
        clock = time.time() if self._waits else clock
        return {"PAIRWATCH_CLOCK": str(clock)} | ({"PAIRWATCH_HURRY": "1"} if hurry else {})

    def _raise_if_failed(self, process: Running, any_status: bool = False) -> None:
        errors = process.stderr.decode(errors="replace")
        if process.breach:
            raise Failure(process.breach, self._describe_breach(process))
        if not process.status:
            return
        if self.sanitized and _LEAK.search(errors):
            self.leak = self.leak or self._fault(errors)
            return
        if self.sanitized and (fault := self._fault(errors)):
            raise Failure("sanitizer", fault)
        if process.status < 0:
            raise Failure("crash", f"The program crashed ({signal.strsignal(-process.status)}).")
        # With no tests to say otherwise, a tool may print its usage and refuse to go on.
        refuses = not self.task.verifies and (process.stdout or errors)
        if not (any_status or refuses):
            said = errors.strip().rpartition("\n")[2]
            ended = f"The program exited with status {process.status} instead of 0."
            raise Failure("crash", f"{ended} It said {quote(said)}." if said else ended)

    def _fault(self, errors: str) -> Evidence | None:
        files = Workspace(self._files)
        return next(sanitizer_faults(self.runner.symbolize(self._executable, errors), files), None)

    def _describe_breach(self, process: Running) -> str:
        if process.breach == "timeout":
            seconds = counted(self._limits.cpu_seconds, "second")
            return f"The program did not finish within {seconds}."
        if process.breach == "memory_limit":
            limits = f"{self._limits.memory_mb} MB of memory or {MAX_THREADS} threads"
            return f"The program used more than {limits}."
        ending = process.stdout[-80:].decode(errors="replace")
        return f"The program printed without end: {quote(ending)}"


def files_of(source: Source, task: Task) -> dict[str, bytes]:
    own = {PROGRAM_FILE: as_bytes(source)} if isinstance(source, str) else dict(source)
    return own | {name: as_bytes(text) for name, text in task.include.items()}


@contextmanager
def built(
    source: Source, task: Task, runner: Runner, sanitized: bool = False
) -> Iterator[Program | None]:
    """The program, ready to run, or None if it does not build."""
    with scratch_folder() as folder:
        executable = runner.build(files_of(source, task), folder, sanitized, task.cflags).executable
        yield executable and Program(source, executable, task, runner, sanitized)


class Session:
    """A game in progress. `opening` is what the program printed before it first waited."""

    def __init__(self, program: Program, process: Running) -> None:
        self._program, self._process = program, process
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
        self._process.send(data)
        return self._next_output()

    def _next_output(self) -> str:
        self._process.wait(for_input=True)
        self._program._raise_if_failed(self._process)
        fresh, self._seen = self._process.stdout[self._seen :], len(self._process.stdout)
        return fresh.decode(errors="replace")
