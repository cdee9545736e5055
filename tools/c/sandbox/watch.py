"""Asks the kernel what a running program is doing."""

import platform
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

# System call numbers: (read and readv, the poll and select family).
_INPUT_CALLS = {
    "x86_64": ({"0", "19"}, {"7", "23", "270", "271"}),
    "aarch64": ({"63", "65"}, {"72", "73"}),
}.get(platform.machine())


class Usage(NamedTuple):
    """Zeros where the system does not tell."""

    peak_mb: float
    threads: int
    written_bytes: int


def usage(pid: int) -> Usage:
    """What the process has used so far."""
    report = _proc(pid, "status") + _proc(pid, "io")
    found = dict(re.findall(r"^(VmHWM|Threads|wchar):\s*(\d+)", report, re.MULTILINE))
    peak_kb, threads, written = (int(found.get(key, 0)) for key in ("VmHWM", "Threads", "wchar"))
    return Usage(peak_kb / 1024, threads, written)


def grandchild(pid: int) -> int:
    """The id of the process's child's child, or 0 while there is none."""
    for _ in range(2):
        pid = int(_proc(pid, f"task/{pid}/children").partition(" ")[0] or 0)
    return pid


def waits_for_input(pid: int, stdin: int) -> bool:
    """Whether the process has read all that the pipe `stdin` held, and is blocked for more."""
    # In this order: with input unread, it may still look blocked from the turn before.
    if not pid or _has_unread_input(stdin):
        return False
    call = _proc(pid, "syscall").split()
    if call and _INPUT_CALLS:
        reads, polls = _INPUT_CALLS
        on_input = call[0] in reads | polls and (call[1] == "0x0") == (call[0] in reads)
        return on_input and _state(pid) == "S"
    return _state(pid) in ("S", "I")  # Here a sleep cannot be told from a read.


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
