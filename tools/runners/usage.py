"""What a process and all its descendants use together."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_SMALLEST_FILE = 4096


@dataclass
class TreeUsage:
    """Zeros where the system has no /proc, so that there all time counts as idle."""

    threads: int = 0
    memory_mb: float = 0.0
    written_mb: float = 0.0
    cpu_seconds: float = 0.0
    is_busy: bool = False  # One of them is running, or waiting for a core or the disk.


def tree_usage(pid: int, most_threads: int) -> TreeUsage:
    """The count ends once it is past `most_threads`."""
    used, waiting = TreeUsage(), [pid]
    while waiting and used.threads <= most_threads:
        process = Path("/proc", str(waiting.pop()))
        with suppress(OSError):  # It has just ended.
            fields = (process / "stat").read_bytes().rpartition(b")")[2].split()
            # Its own time, and that of the children that it has waited for.
            used.cpu_seconds += sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
            used.threads += int(fields[17])
            used.memory_mb += int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20
            for thread in (process / "task").iterdir():
                waiting += map(int, (thread / "children").read_bytes().split())
                state = (thread / "stat").read_bytes().rpartition(b")")[2].split()[0]
                used.is_busy |= state in (b"R", b"D")
            written = re.search(rb"wchar: (\d+)", (process / "io").read_bytes())
            used.written_mb += int(written[1]) / 2**20 if written else 0
    return used


def disk_mb(folder: Path) -> float:
    """What the folder's files take. Links are not followed."""
    size, waiting = 0, [str(folder)]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                size += max(entry.stat(follow_symlinks=False).st_blocks * 512, _SMALLEST_FILE)
                waiting += [entry.path] * entry.is_dir(follow_symlinks=False)
    return size / 2**20
