"""The native runner: the user's compiler and its programs, inside the sandbox."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ..errors import InputError, SetupError
from ..scratch import scratch_folder
from ..stopwatch import timed
from .building import OWN_HEADERS, POISON, find_main, is_void, language_flags, write_files
from .own_code import build_own
from .runner import Build, Launch
from .sandbox.backends import Role
from .sandbox.process import Limits, Process
from .sandbox.sandbox import CHOICES, Sandbox, open_sandbox

_SHIM = Path(__file__).parent / "shim.c"
_TOOL_LIMITS = Limits(
    cpu_seconds=10, memory_mb=1536, address_mb=1536, written_mb=256, unwatched_seconds=0.5
)
_ROOM_TO_BUILD = 16 * 2**20
_SANITIZE = ("-g", "-gdwarf-4", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
_VOID_MAIN = "-Dmain=void_main"
_ASAN_OPTIONS = "symbolize=0:allocator_may_return_null=1:handle_abort=1"
# Half of a small build is the usual linker's time. With sanitizers, gold takes a third of that.
_QUICK_LINKER = (
    "-fuse-ld=gold",
    "-fno-lto",
    "-Wl,--no-map-whole-files,--no-mmap-output-file,--no-posix-fallocate",
)
# A compiler otherwise grows its heap page by page, which is a tenth of a small build.
_HEAP = ":".join(
    f"glibc.malloc.{each}" for each in ("hugetlb=1", "top_pad=4194304", "mmap_threshold=30000000")
)
_LINK_FAILED = re.compile(r"ld returned|ld terminated|linker command failed")
_MATHS = re.compile(rb"math\.h|complex\.h|fenv\.h")
_EMPTY = {"program.c": b"#include <stdio.h>\nint main(void) {}"}
# A frame of a report that names no function: its number and address, the module, and the offset.
_FRAME = re.compile(
    r"(#\d+ 0x[0-9a-f]+) +\((/[^\n\0]{1,4096}?)\+(0x[0-9a-f]{1,16})\)(?: \(BuildId: \w+\))?"
)
_MAX_MODULES, _MAX_OFFSETS = 4, 2000
# A sanitizer reads its options and its memory map from these.
_OWN_STATE = [f"/proc/self/{name}" for name in ("environ", "maps", "cmdline")]


@dataclass(frozen=True)
class Toolchain:
    """A compiler, and the sandbox that it and its programs run in."""

    compiler: Path
    sandbox: Sandbox

    @property
    def version(self) -> str:
        return _version(self.compiler)

    @property
    def sandbox_name(self) -> str:
        return self.sandbox.name

    @cached_property
    def prefixes(self) -> list[Path]:
        own = self.compiler.resolve().parent.parent
        return [*dict.fromkeys([own, Path("/usr/local"), Path("/usr")])]

    @property
    def sanitizer_flags(self) -> tuple[str, ...]:
        """Empty if no sanitized build works here."""
        return self._sanitizers[0]

    def launch(
        self, executable: Path, limits: Limits, launch: Launch
    ) -> AbstractContextManager[Process]:
        return self._launch(executable, limits, launch, launch.leaks and self._sanitizers[1])

    @timed("compiling")
    def build(
        self, files: Mapping[str, bytes], folder: Path, sanitized: bool = False, cflags: str = ""
    ) -> Build:
        sanitizers = self.sanitizer_flags if sanitized else ()
        if sanitized and not sanitizers:
            return Build(None)
        flags = language_flags(cflags, sanitized)
        if is_void(find_main(files)[1]):
            if cflags:  # The user's flags judge the program as it is written.
                if not (build := self._compile(files, folder, flags)).executable:
                    return build
                flags.append("-w")
            # A `void main` would exit with whatever was left in a register, so the shim calls it.
            flags.append(_VOID_MAIN)
        build = self._compile(files, folder, flags, sanitizers)
        if sanitized and not build.executable:  # Unoptimised, C99's `inline` defines nothing.
            return self._compile(files, folder, [*flags, "-fgnu89-inline"], sanitizers)
        return build

    def symbolize(self, executable: Path, report: str) -> str:
        """A program cannot start the tool that names its frames, so that is done afterwards."""
        frames, places = _FRAME.findall(report), dict[tuple[str, str], str]()
        modules = [*dict.fromkeys(module for _, module, _ in frames)][:_MAX_MODULES]
        for module in modules if (tool := shutil.which("addr2line", path=self._path)) else ():
            offsets = [*{offset for _, each, offset in frames if each == module}][:_MAX_OFFSETS]
            done = self._run_tool([str(tool), "-f", "-e", module, *offsets], executable.parent)
            lines = done.stdout.decode(errors="replace").splitlines()
            for offset, function, line in zip(offsets, lines[::2], lines[1::2], strict=False):
                place = line.removeprefix(f"{executable.parent.resolve()}/")
                known = re.match(r"[^?].*:[1-9]\d*", place)
                place = known[0] if known else f"({Path(module).name}+{offset})"
                if function != "??":
                    places[module, offset] = f"in {re.sub('^void_main$', 'main', function)} {place}"

        def named(frame: re.Match[str]) -> str:
            place = places.get((frame[2], frame[3]))
            return f"{frame[1]} {place}" if place else frame[0]

        return _FRAME.sub(named, report)

    @cached_property
    def _linker(self) -> tuple[str, ...]:
        """The quick one, if it is installed and what it links runs."""
        if not shutil.which("ld.gold", path=self._path):
            return ()
        with scratch_folder() as folder:
            built = self._compile(_EMPTY, folder, [], (), _QUICK_LINKER).executable
            return _QUICK_LINKER if built and self._runs(built, False) else ()

    @cached_property
    def _sanitizers(self) -> tuple[tuple[str, ...], bool]:
        """The flags of a sanitized build that works here, if any, and whether it can find leaks."""
        for flags in ((*_SANITIZE, POISON), _SANITIZE):
            with scratch_folder() as folder:
                built = self._compile(_EMPTY, folder, language_flags(""), flags).executable
                for leaks in (True, False):  # A system may forbid tracing.
                    if built and self._runs(built, leaks):
                        return flags, leaks
        return (), False

    def _runs(self, executable: Path, leaks: bool) -> bool:
        with self._launch(executable, Limits(5, 1024, address_mb=0), Launch(b""), leaks) as process:
            process.wait()
        return process.status == 0

    @contextmanager
    def _launch(
        self, executable: Path, limits: Limits, launch: Launch, leaks: bool
    ) -> Iterator[Process]:
        role = Role.LEAK_CHECKED if leaks else Role.PROGRAM
        command = [executable, *map(os.fsdecode, launch.args)]
        readable = ["/dev/urandom", self.prefixes[0] / "lib", *_OWN_STATE]
        environment = {
            "LC_ALL": "C.UTF-8",
            "ASAN_OPTIONS": f"{_ASAN_OPTIONS}:detect_leaks={leaks:d}",
            "UBSAN_OPTIONS": "symbolize=0:print_stacktrace=1",
            **launch.environment,
        }
        with tempfile.TemporaryDirectory(dir=executable.parent) as name:
            write_files(launch.files, folder := Path(name).resolve())
            for output in launch.output_files:
                (folder / output).parent.mkdir(parents=True, exist_ok=True)
            given = launch.channel or launch.input
            with self.sandbox.start(
                role, command, folder, limits, readable, environment, given
            ) as process:
                yield process

    def _compile(
        self,
        files: Mapping[str, bytes],
        folder: Path,
        flags: list[str],
        sanitizers: Sequence[str] = (),
        linker: Sequence[str] | None = None,
    ) -> Build:
        variant = {"-DSANITIZED": sanitizers, "-DVOID_MAIN": _VOID_MAIN in flags}
        shim = build_own(_SHIM, self.compiler, "-c", *filter(variant.get, variant))
        command = [self.compiler, *write_files(files, folder), shim, *OWN_HEADERS, *flags]
        command += [*sanitizers, "-pipe", "-o", "program"]
        # Reading the maths library takes the linker as long as running a few tests takes.
        maths = ["-lm"] if any(map(_MATHS.search, files.values())) else []
        linker = self._linker if linker is None else linker
        for linking in ([*linker, *maths], ["-lm"]):
            done = self._run_tool([*command, *linking, "-lpthread"], folder, shim)
            log = (done.stdout + done.stderr).decode(errors="replace")
            # Only the usual linker, with every library, may refuse a program.
            if not (done.status and _LINK_FAILED.search(log)):
                break
        if "No space left" in log and shutil.disk_usage(folder).free < _ROOM_TO_BUILD:
            raise SetupError(f"No space left in {folder.parent}. Make room there, or set TMPDIR.")
        if done.status or done.breach:
            return Build.failed(log, done.breach)
        executable = folder / "program"
        executable.chmod(0o700)  # The sandbox kept the linker from doing it.
        return Build(executable, log)

    @cached_property
    def _path(self) -> str:
        return os.pathsep.join([str(self.compiler.parent), "/usr/bin", "/bin"])

    @cached_property
    def installation(self) -> list[str]:
        parts = ("bin", "lib", "lib64", "libexec", "include", "*-linux-*")
        return ["/bin", *(str(p) for top in self.prefixes for x in parts for p in top.glob(x))]

    def _run_tool(self, command: list[str | Path], folder: Path, *inputs: Path) -> Process:
        readable = [*self.installation, *inputs]
        environment = {"PATH": self._path, "CCACHE_DISABLE": "1", "GLIBC_TUNABLES": _HEAP}
        with self.sandbox.start(
            Role.COMPILER, command, folder, _TOOL_LIMITS, readable, environment
        ) as process:
            process.wait()
        return process


@cache
def _version(compiler: Path) -> str:
    done = subprocess.run([compiler, "--version"], capture_output=True, text=True)
    return done.stdout.partition("\n")[0]


def chosen_sandbox(sandbox: str | None) -> str:
    """The default is `PAIRWATCH_SANDBOX`, or `auto`."""
    choice = sandbox or os.environ.get("PAIRWATCH_SANDBOX") or "auto"
    if choice not in CHOICES:
        raise InputError(f"Unknown sandbox '{choice}': use {', '.join(CHOICES)}.")
    return choice


def find_toolchain(sandbox: str | None = None, compiler: str | None = None) -> Toolchain:
    """The native runner. The default compiler is `CC`, or the first of gcc, clang and cc."""
    if (choice := chosen_sandbox(sandbox)) == "wasm":
        raise SetupError("A project, or a task's validator, needs a native sandbox, not wasm.")
    if sys.platform == "win32":
        raise SetupError("There is no native sandbox on Windows. Run pairwatch inside WSL2.")
    named = compiler or os.environ.get("CC")
    for name in [named] if named else ["gcc", "clang", "cc"]:
        if path := shutil.which(name):
            return _toolchain(choice, Path(path).absolute())
    if named:
        raise SetupError(f"The C compiler '{named}' was not found.")
    raise SetupError("No C compiler was found. Install gcc or clang, or name one with CC.")


@cache
def _toolchain(choice: str, compiler: Path) -> Toolchain:
    toolchain = Toolchain(compiler, open_sandbox(choice, compiler))
    # Otherwise a compiler that the sandbox breaks would look like a model that cannot write C.
    with scratch_folder() as folder:
        build = toolchain.build(_EMPTY, folder)
    if not build.executable:
        raise SetupError(f"{compiler} does not work in the sandbox: {build.log.strip()[:400]}")
    return toolchain
