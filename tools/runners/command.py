"""Runs a project's own command in the sandbox, under limits on all its processes together."""

import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..home import cache_folder
from ..scratch import scratch_folder
from .native import Toolchain
from .sandbox.backends import Role
from .sandbox.process import Breach, Limits

_BUILD_TOOLS = ("make", "cmake", "ninja", "meson", "pkg-config")
_INSTALLED = ("bin", "sbin", "lib", "lib64", "libexec", "include", "share", "*-linux-*")
_SYSTEM = (
    *("/bin", "/sbin", "/etc/alternatives", "/etc/ld.so.conf", "/etc/ld.so.conf.d"),
    *("/dev/zero", "/dev/random", "/dev/urandom"),
    "/proc",  # A sanitizer reads its options and its memory map there.
)
# Those of C++ too, since one of them links the C that a test in C++ calls.
_COMPILER = re.compile(r"(\w+-\w+-[\w-]+-)?(cc|gcc|clang|[cg]\+\+|clang\+\+)(-[\d.]+)?")
# It leaves PATH, where a compiler such as ccache would find it again. clang puts a sanitizer's
# library only into programs, so a shared library cannot be asked to define all its symbols.
_WRAPPER = """#!/bin/sh
PATH=${{PATH#"${{0%/*}}":}}
case "$PAIRWATCH_FLAGS $*" in *-fsanitize=*-Wl,--no-undefined*|*-fsanitize=*-Wl,-z,defs*)
    for word do
        shift
        case $word in -Wl,--no-undefined|-Wl,-z,defs) ;; *) set -- "$@" "$word" ;; esac
    done
esac
eval "set -- \\"\\$@\\" $PAIRWATCH_FLAGS"
exec {compiler} "$@"
"""
# Without llvm-symbolizer, clang's reports would name no function or line. Beside ASan, gcc's
# UBSan writes only its summary to a `log_path`, and the rest to the error output.
_SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "allow_addr2line=1",
    "LSAN_OPTIONS": "allow_addr2line=1",
    "UBSAN_OPTIONS": "allow_addr2line=1:print_stacktrace=1:print_summary=1:report_error_type=1",
}


@dataclass(frozen=True)
class CommandRun:
    """`output` is all that it printed. `stopped` names the limit that ended it, a `breach`."""

    output: str
    status: int
    stopped: str = ""
    breach: Breach | None = None


def command_limits(seconds: float) -> Limits:
    """Files that were deleted while open, or are hidden from the walk, still count as written."""
    sizes = {"address_mb": 0, "output_bytes": 8 * 2**20, "disk_mb": 2048, "written_mb": 8192}
    return Limits(int(seconds) * 64 + 64, 4096, threads=256, seconds=seconds, **sizes)


def run_command(
    command: str,
    folder: Path,
    root: Path,
    toolchain: Toolchain,
    limits: Limits,
    flags: Sequence[str] = (),
    environment: Mapping[str, str] | None = None,
    readable: Sequence[Path] = (),
) -> CommandRun:
    """Run a line of shell in `folder`. It can write only in `root`, which holds that folder.

    `flags` follow the project's own in every call of a compiler, and `readable` adds folders.
    """
    import tty  # Not on Windows, where the rest of the package still has to import.

    prefixes = _prefixes(toolchain)
    installed = [path for prefix in prefixes for part in _INSTALLED for path in prefix.glob(part)]
    places = [toolchain.compiler.parent, *(prefix / "bin" for prefix in prefixes), Path("/bin")]
    for place in map(Path, os.get_exec_path()):
        if any(map(place.resolve().is_relative_to, readable)):
            places.insert(-len(prefixes) - 1, place)
    wrappers = _wrappers(toolchain.compiler, tuple(places), cache_folder("c"))
    (home := root / "tmp").mkdir(exist_ok=True)
    variables = {
        "PATH": os.pathsep.join(dict.fromkeys(map(str, [wrappers, *places]))),
        **dict.fromkeys(("HOME", "TMPDIR", "TEMP", "TMP"), str(home)),
        "CC": toolchain.compiler.name,
        "PAIRWATCH_FLAGS": shlex.join(flags),
        "CCACHE_DISABLE": "1",
        "GIT_CONFIG_NOSYSTEM": "1",  # Git gives up on a file that it may not read.
        **(environment or {}),
    }
    for name, usual in _SANITIZER_OPTIONS.items():
        variables[name] = f"{usual}:{variables.get(name, '')}"
    # Set only inside the sandbox: LD_LIBRARY_PATH would also choose what its own helpers load.
    settings = [f"{name}={value}" for name, value in variables.items()]
    script = 'cd "$1" && shift && export "$@" && exec /bin/sh -c "$0"'
    shell = ["/bin/sh", "-c", script, command, folder, *settings]
    visible = [*_SYSTEM, *installed, wrappers, *readable, root]
    # On a terminal, C prints each line at once, so a crash does not take the earlier results along.
    ours, theirs = os.openpty()
    with open(ours, "rb", 0), open(theirs, "wb", 0), scratch_folder() as temporary:  # noqa: PTH123
        tty.setraw(theirs)
        with toolchain.sandbox.start(
            Role.BUILD, shell, root, limits, visible, {}, b"", (theirs, ours), temporary
        ) as process:
            process.wait()
    printed = process.stdout.decode(errors="replace")
    text = printed.replace(f"{folder}/", "").replace(str(root), "..")
    status = 128 - code if (code := process.status or 0) < 0 else code
    breach = process.breach if process.broken_limit else None  # A bare signal may be anyone's.
    return CommandRun(text, status, process.broken_limit, breach)


def _prefixes(toolchain: Toolchain) -> list[Path]:
    """Where the tools are installed. Only the compiler may be in the user's home."""
    found = (Path(path).resolve() for name in _BUILD_TOOLS if (path := shutil.which(name)))
    home = Path.home().resolve()
    tools = [path.parent.parent for path in found if not path.is_relative_to(home)]
    own, *system = toolchain.prefixes
    return [prefix for prefix in dict.fromkeys([own, *tools, *system]) if prefix != home]


@cache
def _wrappers(compiler: Path, places: tuple[Path, ...], parent: Path) -> Path:
    """A folder with a script for each compiler. Build systems store its path, so that lasts."""
    found = (path for place in reversed(places) for path in place.glob("*"))
    compilers = {path.name: path for path in found if _COMPILER.fullmatch(path.name)}
    wrapped = sorted((compilers | {compiler.name: compiler}).items())
    scripts = {name: _WRAPPER.format(compiler=shlex.quote(str(path))) for name, path in wrapped}
    folder = parent / f"compilers-{hashlib.sha256(repr(scripts).encode()).hexdigest()[:16]}"
    with scratch_folder(parent) as scratch:
        (draft := scratch / "draft").mkdir()
        for name, script in scripts.items():
            (draft / name).write_text(script)
            (draft / name).chmod(0o755)
        with suppress(OSError):  # An earlier run has made it.
            draft.rename(folder)
    return folder
