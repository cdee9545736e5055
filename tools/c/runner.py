"""What tests and players need of the place where a program is built and run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from .sandbox.process import Limits, Process
from .workspace import Workspace


@dataclass(frozen=True)
class Build:
    """`executable` is None if the build failed or was `stopped` at a limit."""

    executable: Path | None
    log: str = ""  # What the compiler said.
    stopped: bool = False


class Runner(Protocol):
    """Builds a workspace and runs it under limits. `Toolchain` is the native one."""

    def build(self, workspace: Workspace, folder: Path, sanitized: bool = False) -> Build:
        """Build in `folder`. A sanitized build fails where there are no sanitizers."""
        ...

    def start(
        self, executable: Path, folder: Path, limits: Limits, stdin: int, **environment: str
    ) -> Process:
        """Start a built program, which may write in `folder`."""
        ...

    def source_line(self, executable: Path, offsets: list[str]) -> int | None:
        """The line of the program in which the first of these code addresses lies."""
        ...
