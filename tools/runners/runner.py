"""What tests and players need of the place where a program is built and run."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from .sandbox.process import Breach, Channel, Limits


@dataclass(frozen=True)
class Build:
    """`executable` is None if the build failed or was `stopped` at a limit."""

    executable: Path | None
    log: str = ""  # What the compiler said.
    stopped: bool = False

    @classmethod
    def failed(cls, log: str, breach: Breach | None = None) -> "Build":
        if breach:
            log += f"\nerror: the compiler was stopped ({breach.replace('_', ' ')})"
        return cls(None, log, bool(breach))


@dataclass(frozen=True)
class Launch:
    """How a program is started. With no `input` it is played, and is sent a line at a time."""

    input: bytes | None
    args: Sequence[bytes] = ()
    files: Mapping[str, bytes] = field(default_factory=dict)  # In its folder when it starts.
    output_files: Sequence[str] = ()  # The folders that these names need are made.
    environment: Mapping[str, str] = field(default_factory=dict)
    leaks: bool = False  # A sanitized build then ends with LeakSanitizer's report, where it works.
    channel: Channel | None = None  # In place of its input and output. Only the native runner can.


class Running(Protocol):
    """A started program. `status` is its exit status, minus a signal, or None while it runs."""

    stdout: bytearray
    stderr: bytearray

    @property
    def breach(self) -> Breach | None: ...

    @property
    def status(self) -> int | None: ...

    def wait(self, *, for_input: bool = False) -> None:
        """Return once it has ended or, with `for_input`, is waiting to read."""
        ...

    def send(self, data: bytes) -> None:
        """Add to the input of a program that is played."""
        ...

    def file(self, name: str) -> bytes | None:
        """What it has left in a file of its folder."""
        ...


class Runner(Protocol):
    """Builds a program and runs it under limits. `Toolchain` is the native one."""

    @property
    def version(self) -> str:
        """Of the compiler."""
        ...

    @property
    def sandbox_name(self) -> str:
        """As `--sandbox` takes it."""
        ...

    def build(
        self, files: Mapping[str, bytes], folder: Path, sanitized: bool = False, cflags: str = ""
    ) -> Build:
        """Build in `folder`. A sanitized build fails where there are no sanitizers."""
        ...

    def launch(
        self, executable: Path, limits: Limits, launch: Launch
    ) -> AbstractContextManager[Running]:
        """Start a built program in a folder of its own. Leaving the context ends it."""
        ...

    def symbolize(self, executable: Path, report: str) -> str:
        """A sanitizer's report, with its frames as `#0 0x4011f6 in main program.c:12`."""
        ...
