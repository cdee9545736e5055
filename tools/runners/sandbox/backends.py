"""The ways of confining a command. Each gives the words that go before the command's own."""

import json
import math
import os
import shutil
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from pathlib import Path

from ...scratch import scratch_folder
from ..own_code import build_own
from .process import Limits

_SUPERVISOR, _LAUNCHER = (Path(__file__).with_name(f"{n}.c") for n in ("supervisor", "launcher"))
_SHARED_FOLDERS = ("/tmp", "/dev/shm")
# Not all of /usr: people keep their own work in /usr/src and /usr/local/src.
_LIBRARIES = (
    *(f"{root}/{name}" for root in ("", "/usr", "/usr/local") for name in ("lib", "lib64")),
    *("/etc/ld.so.cache", "/nix/store", "/gnu/store"),
)
_MAC_LIBRARIES = (
    *("/System/Library", "/System/Volumes/Preboot", "/private/var/db/dyld", "/private/var/select"),
    *("/Library/Developer", "/Applications/Xcode.app"),
)


class Role(StrEnum):
    """What a command is, as the flags of launcher.c. All but the first run under supervisor.c."""

    PROGRAM = ""
    LEAK_CHECKED = "t"
    COMPILER = "f"
    BUILD = "fbt"


@dataclass(frozen=True)
class Grant:
    """What one command may do: write in `folder`, and read `readable` and the libraries."""

    compiler: Path  # Builds our own helpers.
    role: Role
    folder: Path
    readable: Sequence[str | Path]
    limits: Limits
    terminal: str = ""  # A device that it may write to.
    temporary: Path | None = None  # An empty folder that it sees as /tmp, where that can be had.

    @cached_property
    def helpers(self) -> list[str]:
        """The launcher, and before it the supervisor if the role needs that."""
        sources = (_SUPERVISOR, _LAUNCHER) if self.role else (_LAUNCHER,)
        return [str(build_own(source, self.compiler)) for source in sources]

    def launch(self, flags: str, *rules: str, parent: int = 0) -> list[str]:
        """The launcher sets the limits, and confines itself as `flags` say."""
        *supervisor, launcher = self.helpers
        flags, ours = f"-{flags}{self.role}", str(parent or os.getpid())
        start = (
            [*supervisor, flags, ours, launcher, flags, "0"]
            if supervisor
            else [launcher, flags, ours]
        )
        limits = math.ceil(self.limits.cpu_seconds), self.limits.address_mb, self.limits.stack_mb
        return [*start, *map(str, limits), *rules, "--"]


def landlock(grant: Grant) -> list[str]:
    """Needs no other program, and no namespaces, so Docker's defaults allow it."""
    rules = [f"r:{path}" for path in (*_LIBRARIES, *grant.readable, *grant.helpers)]
    rules += [f"w:{grant.folder}", "w:/dev/null"]
    if grant.terminal:
        rules.append(f"w:{grant.terminal}")
    if grant.role is Role.LEAK_CHECKED:
        rules.append("d:/proc/self/task")  # Its files would tell of the whole system.
    if not (grant.temporary and (private_tmp := _private_tmp(grant.compiler))):
        return grant.launch("ls", *rules)
    kept = _mount_points(rules, grant.temporary)
    rules += [f"{kind}:{path}" for kind in "rw" for path in _SHARED_FOLDERS]
    return [str(private_tmp), str(grant.temporary), *kept, "--", *grant.launch("lsp", *rules)]


@cache
def _private_tmp(compiler: Path) -> Path | None:
    """The helper, if this system lets it work."""
    helper = build_own(Path(__file__).with_name("private_tmp.c"), compiler)
    with scratch_folder() as empty:
        command = [helper, empty, "--", "/bin/sh", "-c", ":"]
        return None if subprocess.run(command, cwd="/", capture_output=True).returncode else helper


def _mount_points(rules: list[str], temporary: Path) -> list[str]:
    """The rules on paths that a private /tmp would hide. Each is given a place in `temporary`."""
    kinds = {
        Path(path): rule[0]
        for rule in rules
        for path in (rule[2:], os.path.realpath(rule[2:]))
        if path.startswith(_SHARED_FOLDERS)
    }
    kept: list[str] = []
    for path, kind in sorted(kinds.items()):
        for shared in filter(path.is_relative_to, _SHARED_FOLDERS if path.exists() else ()):
            point = temporary / path.relative_to(shared)
            point.parent.mkdir(parents=True, exist_ok=True)
            (point.mkdir if path.is_dir() else point.touch)(exist_ok=True)
            kept.append(f"{kind}:{path}")
    return kept


def bubblewrap(grant: Grant) -> list[str]:
    """For kernels without Landlock: a root that holds only what may be read."""
    words = [_program("bwrap"), "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    for shared in _SHARED_FOLDERS if grant.temporary else ():
        words += ["--bind", str(grant.temporary), shared]
    paths = (*_LIBRARIES, *grant.readable, *grant.helpers, grant.terminal, "/dev/null")
    for path in dict.fromkeys(map(str, paths)):
        if path and not path.startswith("/proc/"):
            is_device = Path(path).is_char_device()
            words += ["--dev-bind" if is_device else "--ro-bind-try", path, path]
    words += ["--proc", "/proc", "--remount-ro", "/proc"]
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        words += ["--symlink", f"/proc/self/fd/{number}", f"/dev/{name}"]
    words += ["--symlink", "/proc/self/fd", "/dev/fd"]
    words += ["--bind", str(grant.folder), str(grant.folder), "--remount-ro", "/"]
    flags = "sp" if grant.temporary else "s"
    return [*words, "--chdir", str(grant.folder), *grant.launch(flags, parent=1)]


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
        "(allow signal (target self))"
    )
    if grant.role in (Role.COMPILER, Role.BUILD):
        profile += "(allow process-fork)"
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
