"""Waits, for a limited time, on what another process does or leaves behind."""

import contextlib
import subprocess
import time
from pathlib import Path


def leftovers(folder):
    """The files in a temporary folder and the processes that name it, once they have had time."""
    deadline = time.monotonic() + 30
    while (found := [*folder.iterdir(), *_users(folder)]) and time.monotonic() < deadline:
        time.sleep(0.01)
    return found


@contextlib.contextmanager
def started(command, **options):
    """Popen's own context waits without limit, even when the test has failed or run out of time."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
            process.wait(60)
        finally:
            process.kill()


def wait_until(condition, process=None, seconds=60):
    """Fails if the time passes, or if the process that should bring it about ends first."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline or (process and process.poll() is not None):
            assert condition(), "what the test waited for did not happen"
        time.sleep(0.005)


def _users(folder):
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            command = (process / "cmdline").read_bytes()
            if bytes(folder) in command + bytes((process / "cwd").readlink()):
                yield command
