"""Starts commands in a sandbox, and proves that it holds."""

import os
import socket
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...errors import SetupError
from ...scratch import scratch_folder
from ..own_code import build_own
from .backends import BACKENDS, Grant, Role
from .process import Channel, Limits, Process

CHOICES = ("auto", *BACKENDS, "wasm")


@dataclass(frozen=True)
class Sandbox:
    name: str
    compiler: Path

    def start(
        self,
        role: Role,
        command: Sequence[str | Path],
        folder: Path,
        limits: Limits,
        readable: Sequence[str | Path] = (),
        environment: Mapping[str, str] | None = None,
        input: bytes | Channel | None = b"",
        terminal: tuple[int, int] | None = None,
        temporary: Path | None = None,
    ) -> Process:
        """Start a command that can write only in `folder`, and read only what it is given."""
        device = os.ttyname(terminal[0]) if terminal else ""
        readable = [command[0], *readable]
        grant = Grant(self.compiler, role, folder, readable, limits, device, temporary)
        words = [*BACKENDS[self.name](grant), *command]
        clean = {"LC_ALL": "C", "TMPDIR": str(folder), **(environment or {})}
        wrappers = len(grant.helpers) - 1 + (2 if self.name == "bubblewrap" else 0)
        folders = [folder, temporary] if temporary else [folder]
        return Process(words, folders, clean, limits, input, terminal, wrappers)


@cache
def open_sandbox(choice: str, compiler: Path) -> Sandbox:
    """The first sandbox that passes its self-test, unless `none` was asked for."""
    usual = ["sandbox-exec"] if sys.platform == "darwin" else ["landlock", "bubblewrap"]
    faults: list[str] = []
    for name in usual if choice == "auto" else [choice]:
        sandbox = Sandbox(name, compiler)
        if name == "none" or not (fault := self_test(sandbox, compiler)):
            return sandbox
        faults.append(f"{name}: {fault}")
    raise SetupError(
        f"No sandbox holds on this system ({'; '.join(faults)}). On Linux, enable Landlock or "
        "install bubblewrap. To run model-written programs with all your own rights, pass "
        "--sandbox none (or set PAIRWATCH_SANDBOX=none)."
    )


def self_test(sandbox: Sandbox, compiler: Path) -> str:
    """Try each forbidden thing on our own files and listener. Return what is wrong, if anything."""
    probe = build_own(Path(__file__).with_name("probe.c"), compiler)
    with scratch_folder() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        secret, inside = folder / "secret", folder / "inside"
        secret.touch()
        inside.mkdir()
        command = [probe, secret, folder / "new", str(listener.getsockname()[1])]
        try:
            with sandbox.start(Role.PROGRAM, command, inside, Limits(5, 256)) as process:
                process.wait()
        except OSError as error:
            return str(error)
    lines = process.stdout.decode().splitlines()
    if lines[-1:] != ["end"]:
        return process.stderr.decode(errors="replace").strip() or "a harmless program did not run"
    return f"a test program could {', '.join(lines[:-1])}" if lines[:-1] else ""
