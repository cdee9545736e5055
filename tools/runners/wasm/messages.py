"""What pairwatch and a worker tell each other."""

from dataclasses import dataclass, field
from pathlib import Path

from ..runner import Launch
from ..sandbox.process import Breach, Limits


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
