"""Runs a project's own command in the sandbox, under limits on all its processes together."""

import os
import select
import shutil
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .native import Toolchain
from .own_code import build_own
from .sandbox.backends import BACKENDS, Grant
from .sandbox.process import Limits
from .usage import disk_mb, tree_usage

_SUPERVISOR = Path(__file__).with_name("supervisor.c")
_BUILD_TOOLS = ("make", "cmake", "ninja", "meson", "pkg-config")
_INSTALLED = ("bin", "sbin", "lib", "lib64", "libexec", "include", "share", "*-linux-*")
_SYSTEM = (
    *("/bin", "/sbin", "/etc/alternatives", "/etc/ld.so.conf", "/etc/ld.so.conf.d"),
    *("/dev/zero", "/dev/random", "/dev/urandom"),
    "/proc",  # A sanitizer reads its options and its memory map there.
)
_POLL_SECONDS = 0.02
# Walking the folder may take up to this share of the time.
_WALKING_SHARE = 0.05
# Files that were deleted while open, or are hidden from the walk, still count as written.
_WRITTEN_PER_KEPT = 4


@dataclass(frozen=True)
class CommandLimits:
    """`seconds` leaves out time spent waiting for a core."""

    seconds: float
    memory_mb: int = 4096
    threads: int = 256
    disk_mb: int = 2048
    output_mb: int = 8


@dataclass(frozen=True)
class CommandRun:
    """`output` is all that it printed. `stopped` names the limit at which it was ended."""

    output: str
    status: int
    stopped: str = ""


class _BuildGrant(Grant):
    def launch(self, flags: str, *rules: str, parent: int = 0) -> list[str]:
        supervisor, terminal = self.readable[:2]
        mode = "vet" if "s" in flags else "trust"
        launcher = super().launch(f"{flags}b", *rules, f"w:{terminal}", parent=parent)
        return [str(supervisor), mode, str(parent or os.getpid()), *launcher]


def run_command(
    command: str, folder: Path, root: Path, toolchain: Toolchain, limits: CommandLimits
) -> CommandRun:
    """Run a line of shell in `folder`. It can write only in `root`, which holds that folder."""
    import tty  # Not on Windows, where the rest of the package still has to import.

    prefixes, sandbox = _prefixes(toolchain.compiler), toolchain.sandbox
    installed = [path for prefix in prefixes for part in _INSTALLED for path in prefix.glob(part)]
    (temporary := root / "tmp").mkdir(exist_ok=True)
    places = [toolchain.compiler.parent, *(prefix / "bin" for prefix in prefixes), "/bin"]
    environment = {
        "PATH": os.pathsep.join(dict.fromkeys(map(str, places))),
        **dict.fromkeys(("HOME", "TMPDIR"), str(temporary)),
        "CC": str(toolchain.compiler),
        "LC_ALL": "C",
        "CCACHE_DISABLE": "1",
        "CTEST_OUTPUT_ON_FAILURE": "1",
        "ASAN_OPTIONS": "detect_leaks=0",  # Looking for leaks needs ptrace.
    }
    # On a terminal, C prints each line at once, so a crash does not take the earlier results along.
    ours, theirs = os.openpty()
    with open(ours, "rb", buffering=0), open(theirs, "wb", buffering=0):  # noqa: PTH123
        tty.setraw(theirs)
        supervisor = build_own(_SUPERVISOR, toolchain.compiler)
        readable = [supervisor, os.ttyname(theirs), *_SYSTEM, *installed, root]
        each = Limits(cpu_seconds=int(limits.seconds) * 64 + 64, memory_mb=0, address_mb=0)
        words = BACKENDS[sandbox.name](_BuildGrant(sandbox.launcher, root, readable, each, True))
        shell = ["/bin/sh", "-c", 'cd "$1" && exec /bin/sh -c "$0"', command, str(folder)]
        with subprocess.Popen(
            [*words, *shell],
            cwd=root,
            env=environment,
            start_new_session=True,
            stdin=subprocess.DEVNULL,
            stdout=theirs,
            stderr=theirs,
        ) as process:
            try:
                output, stopped = _follow(process, ours, root, limits)
            finally:
                process.terminate()
    text = output.decode(errors="replace").replace(f"{folder}/", "").replace(str(root), "..")
    return CommandRun(text, process.returncode, stopped)


def _prefixes(compiler: Path) -> list[Path]:
    """Where the tools are installed. Only the compiler may be in the user's home."""
    found = (Path(path).resolve() for name in _BUILD_TOOLS if (path := shutil.which(name)))
    home = Path.home().resolve()
    tools = [path.parent.parent for path in found if not path.is_relative_to(home)]
    own = [prefix for prefix in [compiler.resolve().parent.parent] if prefix != home]
    return [*dict.fromkeys([*own, *tools, Path("/usr/local"), Path("/usr")])]


def _follow(
    process: subprocess.Popen[bytes], terminal: int, root: Path, limits: CommandLimits
) -> tuple[bytearray, str]:
    """The output up to the command's end, or up to the limit that it broke."""
    output, started = bytearray(), time.monotonic()
    polled = walk_at = started
    idle = kept = 0.0
    while True:
        has_ended = process.poll() is not None
        with suppress(OSError):
            if select.select([terminal], [], [], 0 if has_ended else _POLL_SECONDS)[0]:
                output += os.read(terminal, 2**16)
                has_ended = False
        if len(output) > limits.output_mb * 2**20:
            return output, f"{limits.output_mb} MB of output"
        if has_ended:
            return output, ""
        if (now := time.monotonic()) - polled < _POLL_SECONDS:
            continue
        used = tree_usage(process.pid, limits.threads)
        idle += 0 if used.is_busy else min(now - polled, 5 * _POLL_SECONDS)
        polled = now
        if now >= walk_at:
            kept = disk_mb(root)
            walk_at = now + (time.monotonic() - now) / _WALKING_SHARE
        for amount, limit, unit in (
            (used.threads, limits.threads, "processes and threads"),
            (used.memory_mb, limits.memory_mb, "MB of memory"),
            (max(kept, used.written_mb / _WRITTEN_PER_KEPT), limits.disk_mb, "MB of disk"),
            (min(now - started, used.cpu_seconds + idle), limits.seconds, "seconds"),
        ):
            if amount > limit:
                return output, f"{limit:g} {unit}"
