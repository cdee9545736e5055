"""Asks the kernel what a process and its descendants are doing."""

import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

# System call numbers: (read and readv, the poll and select family).
_INPUT_CALLS = {
    "x86_64": ({"0", "19"}, {"7", "23", "270", "271"}),
    "aarch64": ({"63", "65"}, {"72", "73"}),
}.get(platform.machine())
# Places in /proc/PID/stat, counted from the state.
_TIMES, _THREADS, _PAGES, _STACK, _EXIT_SIGNAL = slice(11, 15), 17, 21, 25, 35
_SMALLEST_FILE = 4096


@dataclass
class Usage:
    """Zeros where the system has no /proc, so that there all time counts as idle."""

    threads: int = 0
    memory_mb: float = 0.0  # Of all together now, or of any one at its peak.
    written_mb: float = 0.0
    cpu_seconds: float = 0.0
    is_busy: bool = False  # One of them is running, or waiting for a core or the disk.


def usage(pid: int, wrappers: int = 0, most_threads: int = 1024) -> Usage:
    """The first `wrappers` generations are our own, so their memory and threads do not count."""
    used, peak_mb, waiting = Usage(), 0.0, [(pid, 0, "")]
    while waiting and used.threads <= most_threads:
        pid, generation, parents_stack = waiting.pop()
        if not (stat := _stat(pid)):
            continue
        for thread in _threads(pid):
            used.is_busy = used.is_busy or _state(thread) in ("R", "D")
            waiting += [(each, generation + 1, stat[_STACK]) for each in _children(pid, thread)]
        # Both include the children that it has waited for.
        used.cpu_seconds += sum(map(int, stat[_TIMES])) / os.sysconf("SC_CLK_TCK")
        used.written_mb += _number(pid, "io", "wchar") / 2**20
        if generation >= wrappers:
            used.threads += int(stat[_THREADS])
            peak_mb = max(peak_mb, _number(pid, "status", "VmHWM") / 1024)
            # LeakSanitizer's helper lives in its parent's memory.
            if (stat[_EXIT_SIGNAL], stat[_STACK]) != ("0", parents_stack):
                used.memory_mb += int(stat[_PAGES]) * os.sysconf("SC_PAGE_SIZE") / 2**20
    used.memory_mb = max(used.memory_mb, peak_mb)
    return used


def disk_mb(*folders: Path) -> float:
    """What the folders' files take. Links are not followed."""
    size, waiting = 0, [*map(str, folders)]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                stat = entry.stat(follow_symlinks=False)
                on_disk = stat.st_size if os.name == "nt" else stat.st_blocks * 512
                size += max(on_disk, _SMALLEST_FILE)
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
    return size / 2**20


def waits_for_input(pid: int, wrappers: int, stdin: int, folder: Path) -> bool:
    """Whether the program has read all that the pipe `stdin` held, and is blocked for more."""
    import fcntl  # Not on Windows, where the rest of the package still has to import.
    import termios

    for _ in range(wrappers if sys.platform == "linux" else 0):
        pid = next(iter(_children(pid, pid)), 0)
    # In this order: with input unread, it may still look blocked from the turn before.
    if not pid or any(fcntl.ioctl(stdin, termios.FIONREAD, bytes(4))):
        return False
    if not (_INPUT_CALLS and _proc(pid, "syscall")):
        marks = _nap_marks(folder)
        return marks % 2 == 1 and _state(pid) in ("S", "I") and _nap_marks(folder) == marks
    if _reads(pid, pid, stdin):
        return True
    return any(_reads(pid, each, stdin) for each in _threads(pid)) and not usage(pid).is_busy


@contextmanager
def awaiting_children(pid: int, seconds: float) -> Iterator[None]:
    """Bubblewrap ends before what it holds, which may then still be writing files."""
    children = _children(pid, pid)
    yield
    deadline = time.monotonic() + seconds
    while any(_state(each) not in ("", "Z", "X") for each in children):
        if time.monotonic() > deadline:
            return
        time.sleep(0.001)


def _nap_marks(folder: Path) -> int:
    """Odd once the program has started, unless it sleeps. shim.c writes them."""
    with suppress(OSError):
        return (folder / ".pairwatch-naps").stat().st_size
    return 0


def _reads(pid: int, thread: int, pipe: int) -> bool:
    reads, polls = _INPUT_CALLS or ((), ())
    number, first, *_ = [*_proc(pid, f"task/{thread}/syscall").split(), "", ""]
    if number in reads:
        with suppress(OSError):  # A program may have opened its input again, as /dev/stdin.
            file = Path(f"/proc/{pid}/fd/{int(first, 16)}")
            is_input = first == "0x0" or os.path.samestat(file.stat(), os.fstat(pipe))
            return is_input and _state(thread) == "S"
    # A poll with nothing to watch is a sleep.
    return number in polls and first != "0x0" and _state(thread) == "S"


def _threads(pid: int) -> list[int]:
    with suppress(OSError):
        return [int(task.name) for task in Path(f"/proc/{pid}/task").iterdir()]
    return []


def _children(pid: int, thread: int) -> list[int]:
    return [*map(int, _proc(pid, f"task/{thread}/children").split())]


def _state(pid: int) -> str:
    if sys.platform == "linux":
        return "".join(_stat(pid)[:1])
    command = ["ps", "-o", "state=", "-p", str(pid)]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()[:1]


def _stat(pid: int) -> list[str]:
    return _proc(pid, "stat").rpartition(")")[2].split()


def _number(pid: int, file: str, key: str) -> int:
    found = re.search(rf"^{key}:\s*(\d+)", _proc(pid, file), re.MULTILINE)
    return int(found[1]) if found else 0


def _proc(pid: int, name: str) -> str:
    """Nothing if the process has just ended."""
    with suppress(OSError), open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
        return file.read().decode(errors="replace")
    return ""
