"""The ways of confining a command. Each gives the words that go before the command's own."""

import json
import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .process import Limits

# Not all of /usr: people keep their own work in /usr/src and /usr/local/src.
_LIBRARIES = (
    *(f"{root}/{name}" for root in ("", "/usr", "/usr/local") for name in ("lib", "lib64")),
    *("/etc/ld.so.cache", "/nix/store", "/gnu/store"),
)
_MAC_LIBRARIES = (
    *("/System/Library", "/System/Volumes/Preboot", "/private/var/db/dyld", "/private/var/select"),
    *("/Library/Developer", "/Applications/Xcode.app"),
)


@dataclass(frozen=True)
class Grant:
    """What one command may do: write in `folder`, and read `readable` and the libraries."""

    launcher: Path
    folder: Path
    readable: Sequence[str | Path]
    limits: Limits
    may_fork: bool

    def launch(self, flags: str, *rules: str, parent: int = 0) -> list[str]:
        """The launcher, which sets the limits, and confines itself as `flags` say."""
        numbers = (parent or os.getpid(), self.limits.cpu_seconds, self.limits.address_mb)
        flags = f"-{flags}{'f' * self.may_fork}"
        return [str(self.launcher), flags, *map(str, numbers), *rules, "--"]


def landlock(grant: Grant) -> list[str]:
    """Needs no other program, and no namespaces, so Docker's defaults allow it."""
    reads = (f"r:{path}" for path in (*_LIBRARIES, *grant.readable))
    return grant.launch("ls", *reads, f"w:{grant.folder}", "w:/dev/null")


def bubblewrap(grant: Grant) -> list[str]:
    """For kernels without Landlock: a root that holds only what may be read."""
    words = [_program("bwrap"), "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    for path in dict.fromkeys(
        map(str, (*_LIBRARIES, *grant.readable, grant.launcher, "/dev/null"))
    ):
        if not path.startswith("/proc/"):
            words += ["--dev-bind" if path.startswith("/dev/") else "--ro-bind-try", path, path]
    words += ["--proc", "/proc", "--remount-ro", "/proc"]
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        words += ["--symlink", f"/proc/self/fd/{number}", f"/dev/{name}"]
    words += ["--symlink", "/proc/self/fd", "/dev/fd"]
    words += ["--bind", str(grant.folder), str(grant.folder), "--remount-ro", "/"]
    return [*words, "--chdir", str(grant.folder), *grant.launch("s", parent=1)]


def sandbox_exec(grant: Grant) -> list[str]:
    """macOS's own sandbox."""

    def beneath(*paths: str | Path) -> str:
        quoted = (json.dumps(os.path.realpath(path), ensure_ascii=False) for path in paths)
        return " ".join(f"(subpath {path})" for path in quoted)

    readable = beneath(*_LIBRARIES, *_MAC_LIBRARIES, *grant.readable)
    profile = (
        "(version 1) (deny default) (allow sysctl-read file-read-metadata)"
        f'(allow process-exec file-read* file-map-executable (literal "/") {readable})'
        f"(allow file-read* file-write* {beneath(grant.folder, '/dev/null')})"
        f"(allow signal (target self)) {'(allow process-fork)' * grant.may_fork}"
    )
    return [*grant.launch(""), _program("sandbox-exec"), "-p", profile]


def unconfined(grant: Grant) -> list[str]:
    """The limits alone."""
    return grant.launch("")


def _program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise FileNotFoundError(f"{name} is not installed")


BACKENDS: dict[str, Callable[[Grant], list[str]]] = {
    "landlock": landlock,
    "bubblewrap": bubblewrap,
    "sandbox-exec": sandbox_exec,
    "none": unconfined,
}
