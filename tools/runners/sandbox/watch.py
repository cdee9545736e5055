"""Asks the kernel what a running program is doing."""

import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# System call numbers: (read and readv, the poll and select family).
_INPUT_CALLS = {
    "x86_64": ({"0", "19"}, {"7", "23", "270", "271"}),
    "aarch64": ({"63", "65"}, {"72", "73"}),
}.get(platform.machine())


class Consumption(NamedTuple):
    """Zeros where the system does not tell."""

    peak_mb: float
    threads: int
    written_bytes: int


def usage(pid: int) -> Consumption:
    """What the process has used so far."""
    report = _proc(pid, "status") + _proc(pid, "io")
    found = dict(re.findall(r"^(VmHWM|Threads|wchar):\s*(\d+)", report, re.MULTILINE))
    peak_kb, threads, written = (int(found.get(key, 0)) for key in ("VmHWM", "Threads", "wchar"))
    return Consumption(peak_kb / 1024, threads, written)


def grandchild(pid: int) -> int:
    """The id of the process's child's child, or 0 while there is none."""
    for _ in range(2):
        pid = int(_proc(pid, f"task/{pid}/children").partition(" ")[0] or 0)
    return pid


def is_busy(pid: int) -> bool:
    """Whether the process, or one that it started, is running or waiting for a core or the disk."""
    for thread in _threads(pid):
        children = map(int, _proc(pid, f"task/{thread}/children").split())
        if _state(thread) in ("R", "D") or any(map(is_busy, children)):
            return True
    return False


def waits_for_input(pid: int, stdin: int, folder: Path) -> bool:
    """Whether the process has read all that the pipe `stdin` held, and is blocked for more."""
    # In this order: with input unread, it may still look blocked from the turn before.
    if not pid or _has_unread_input(stdin):
        return False
    if not (_INPUT_CALLS and _proc(pid, "syscall")):
        marks = _nap_marks(folder)
        return marks % 2 == 1 and _state(pid) in ("S", "I") and _nap_marks(folder) == marks
    if _reads(pid, pid, stdin):
        return True
    return any(_reads(pid, each, stdin) for each in _threads(pid)) and not is_busy(pid)


def _nap_marks(folder: Path) -> int:
    """Odd once the program has started, unless it sleeps. shim.c writes them."""
    try:
        return (folder / ".pairwatch-naps").stat().st_size
    except OSError:
        return 0


def _reads(pid: int, thread: int, pipe: int) -> bool:
    reads, polls = _INPUT_CALLS or ((), ())
    number, first, *_ = [*_proc(pid, f"task/{thread}/syscall").split(), "", ""]
    if number in reads:
        return _is_open_as(pipe, pid, int(first, 16)) and _state(thread) == "S"
    # A poll with nothing to watch is a sleep.
    return number in polls and first != "0x0" and _state(thread) == "S"


def _is_open_as(pipe: int, pid: int, descriptor: int) -> bool:
    """A program may have opened its input again, as /dev/stdin."""
    try:
        return not descriptor or os.path.samestat(
            Path(f"/proc/{pid}/fd/{descriptor}").stat(), os.fstat(pipe)
        )
    except OSError:
        return False


def _threads(pid: int) -> Iterator[int]:
    with suppress(OSError):
        yield from (int(task.name) for task in Path(f"/proc/{pid}/task").iterdir())


def _has_unread_input(pipe: int) -> bool:
    import fcntl  # Not on Windows, where the rest of the package still has to import.
    import termios

    return any(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))


def _state(pid: int) -> str:
    if stat := _proc(pid, "stat"):
        return stat.rpartition(")")[2].strip()[:1]
    if sys.platform == "linux":
        return ""  # It has just ended.
    command = ["ps", "-o", "state=", "-p", str(pid)]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()[:1]


def _proc(pid: int, name: str) -> str:
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""
