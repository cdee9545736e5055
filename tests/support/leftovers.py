"""Finds what a run that has ended left behind."""

import contextlib
import time
from pathlib import Path


def leftovers(folder):
    """The files in a temporary folder and the processes that name it, once they have had time."""
    deadline = time.monotonic() + 30
    while (found := [*folder.iterdir(), *_users(folder)]) and time.monotonic() < deadline:
        time.sleep(0.01)
    return found


def _users(folder):
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            command = (process / "cmdline").read_bytes()
            if bytes(folder) in command + bytes((process / "cwd").readlink()):
                yield command
