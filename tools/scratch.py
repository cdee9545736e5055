"""Temporary folders that do not outlast their process, even if it is killed."""

import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

# It reads a pipe that only we hold, which closes however we end. It tries twice, since a compiler
# may still be writing.
_SWEEPER = """
import sys
sys.stdin.read()
import glob, shutil, time
for pause in (0, 1):
    for folder in glob.glob(glob.escape(sys.argv[1]) + "*"):
        time.sleep(pause)
        shutil.rmtree(folder, ignore_errors=True)
"""
_sweepers: list[subprocess.Popen[bytes]] = []


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty folder, by default in the system's place for them."""
    parent = (parent or Path(tempfile.gettempdir())).absolute()
    with tempfile.TemporaryDirectory(prefix=_swept_prefix(parent), dir=parent) as name:
        yield Path(name)


@cache
def _swept_prefix(parent: Path) -> str:
    """Whatever in `parent` has a name that starts with this is removed when this process ends."""
    prefix = f"pairwatch-{secrets.token_hex(8)}-"
    sweeper = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _SWEEPER, parent / prefix],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=parent.anchor,
        start_new_session=True,
    )
    _sweepers.append(sweeper)
    return prefix
