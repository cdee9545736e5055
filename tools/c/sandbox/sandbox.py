"""Starts commands through the launcher, and proves that the launcher confines them."""

import os
import socket
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from ...errors import SetupError
from ..own_code import build_own
from .process import Limits, Process

SandboxChoice = Literal["auto", "landlock", "none"]

_HERE = Path(__file__).parent
# Not all of /usr: people keep their own work in /usr/src and /usr/local/src.
_LIBRARIES = (
    *(f"{root}/{name}" for root in ("", "/usr", "/usr/local") for name in ("lib", "lib64")),
    *("/etc/ld.so.cache", "/nix/store", "/gnu/store"),
)


@dataclass(frozen=True)
class Sandbox:
    """`name` is `landlock`, or `none` for limits without confinement."""

    name: str
    launcher: Path

    def start(
        self,
        command: Sequence[str | Path],
        folder: Path,
        limits: Limits,
        *,
        stdin: int = subprocess.DEVNULL,
        readable: Sequence[str | Path] = (),
        environment: Mapping[str, str] | None = None,
        may_fork: bool = False,
    ) -> Process:
        """Start a command that can write only in `folder`, and read only what it is given."""
        flags = "-" + "c" * (self.name == "landlock") + "f" * may_fork
        numbers = (os.getpid(), limits.cpu_seconds, limits.address_mb)
        rules = [f"r:{path}" for path in (*_LIBRARIES, command[0], *readable)]
        rules += [f"w:{folder}", "w:/dev/null"]
        arguments = [str(each) for each in (self.launcher, flags, *numbers, *rules, "--", *command)]
        clean = {"LC_ALL": "C", "TMPDIR": str(folder), **(environment or {})}
        return Process(arguments, folder, clean, limits, stdin)


@cache
def open_sandbox(choice: SandboxChoice, compiler: Path) -> Sandbox:
    """A sandbox that has passed its self-test, unless `none` was asked for."""
    launcher = build_own(_HERE / "launcher.c", compiler)
    if choice == "none":
        return Sandbox("none", launcher)
    sandbox = Sandbox("landlock", launcher)
    if fault := self_test(sandbox, compiler):
        raise SetupError(
            f"No sandbox holds on this system: {fault}. It takes Linux 5.13 or later with Landlock "
            "enabled. To run model-written programs with all your own rights, pass --sandbox none "
            "(or set PAIRWATCH_SANDBOX=none)."
        )
    return sandbox


def self_test(sandbox: Sandbox, compiler: Path) -> str:
    """Try each forbidden thing on our own files and listener. Return what is wrong, if anything."""
    probe = build_own(_HERE / "probe.c", compiler)
    with (
        tempfile.TemporaryDirectory(prefix="pairwatch-") as name,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        secret, inside = Path(name, "secret"), Path(name, "inside")
        secret.touch()
        inside.mkdir()
        command = [probe, secret, Path(name, "new"), str(listener.getsockname()[1])]
        with sandbox.start(command, inside, Limits(5, 256)) as process:
            process.wait()
    lines = process.stdout.decode().splitlines()
    if lines[-1:] != ["end"]:
        return process.stderr.decode(errors="replace").strip() or "a harmless program did not run"
    return f"a test program could {', '.join(lines[:-1])}" if lines[:-1] else ""
