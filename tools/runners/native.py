"""The native runner: the user's compiler and its programs, inside the sandbox."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ..errors import InputError, SetupError
from ..scratch import scratch_folder
from ..workspace.workspace import PROGRAM_FILE, Workspace
from .building import POISON, head_of_main, is_void, language_flags, write_files
from .native_run import NativeRun, native_run
from .own_code import build_own
from .runner import Build, Launch
from .sandbox.process import Limits, Process
from .sandbox.sandbox import CHOICES, Sandbox, open_sandbox

_SHIM = Path(__file__).parent / "shim.c"
_TOOL_LIMITS = Limits(cpu_seconds=10, memory_mb=1024, address_mb=1536)
_ROOM_TO_BUILD = 16 * 2**20
_SANITIZE = ("-g", "-gdwarf-4", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
_VOID_MAIN = "-Dmain=void_main"
_ENVIRONMENT = {
    "LC_ALL": "C.UTF-8",
    "ASAN_OPTIONS": "detect_leaks=0:symbolize=0:allocator_may_return_null=1:handle_abort=1",
    "UBSAN_OPTIONS": "symbolize=0",
}
# A sanitizer reads its options and its memory map from these.
_OWN_STATE = [f"/proc/self/{name}" for name in ("environ", "maps", "cmdline")]


@dataclass(frozen=True)
class Toolchain:
    """A compiler, and the sandbox that it and its programs run in."""

    compiler: Path
    sandbox: Sandbox

    @property
    def version(self) -> str:
        """The first line of the compiler's version."""
        return _version(self.compiler)

    @property
    def sandbox_name(self) -> str:
        """As `--sandbox` takes it."""
        return self.sandbox.name

    @cached_property
    def sanitizer_flags(self) -> tuple[str, ...]:
        """The flags for a sanitized build; empty if no such build works here."""
        for flags in ((*_SANITIZE, POISON), _SANITIZE):
            with scratch_folder() as folder:
                empty = Workspace.of("int main(void) {}")
                built = self._compile(empty, folder, language_flags(""), flags).executable
                if built and self._runs_sanitized(built):
                    return flags
        return ()

    def launch(
        self, executable: Path, limits: Limits, launch: Launch
    ) -> AbstractContextManager[NativeRun]:
        """Start a built program in the sandbox."""
        libraries = self.compiler.resolve().parent.parent / "lib"

        def start(folder: Path, stdin: int) -> Process:
            return self.sandbox.start(
                [executable, *map(os.fsdecode, launch.args)],
                folder,
                limits,
                stdin=stdin,
                readable=["/dev/urandom", libraries, *_OWN_STATE],
                environment={**_ENVIRONMENT, **launch.environment},
            )

        return native_run(launch, executable.parent, start)

    def build(
        self, workspace: Workspace, folder: Path, sanitized: bool = False, cflags: str = ""
    ) -> Build:
        """Compile and link the workspace's sources in `folder`."""
        if sanitized and not self.sanitizer_flags:
            return Build(None)
        flags = language_flags(cflags, sanitized)
        sanitizers = self.sanitizer_flags if sanitized else ()
        if not is_void(head_of_main(workspace)):
            return self._compile(workspace, folder, flags, sanitizers)
        # The user's flags judge the program as it is written.
        if cflags and not (build := self._compile(workspace, folder, flags)).executable:
            return build
        # A `void main` would exit with whatever was left in a register, so the shim calls it.
        flags += [_VOID_MAIN, *["-w"] * bool(cflags)]
        return self._compile(workspace, folder, flags, sanitizers)

    def source_line(self, executable: Path, offsets: Sequence[str]) -> int | None:
        """The line of the program in which the first of these code addresses lies."""
        if not offsets or not (tool := shutil.which("addr2line", path=self._search_path)):
            return None
        log, _ = self._run_tool([tool, "-e", executable, *offsets], executable.parent)
        line = re.search(rf"{PROGRAM_FILE}:(\d+)", log)
        return int(line[1]) if line else None

    def _compile(
        self, workspace: Workspace, folder: Path, flags: list[str], sanitizers: Sequence[str] = ()
    ) -> Build:
        sources = write_files(workspace, folder)
        variant = ["-DSANITIZED"] * bool(sanitizers) + ["-DVOID_MAIN"] * (_VOID_MAIN in flags)
        shim = build_own(_SHIM, self.compiler, "-c", *variant)
        command = [self.compiler, *sources, shim, *flags, *sanitizers, "-pipe", "-o", "program"]
        log, process = self._run_tool([*command, "-lm", "-lpthread"], folder, shim)
        if "No space left" in log and shutil.disk_usage(folder).free < _ROOM_TO_BUILD:
            raise SetupError(f"No space left in {folder.parent}. Make room there, or set TMPDIR.")
        if process.status or process.breach:
            return Build(None, log, stopped=bool(process.breach))
        executable = folder / "program"
        executable.chmod(0o700)  # The sandbox kept the linker from doing it.
        return Build(executable, log)

    def _runs_sanitized(self, executable: Path) -> bool:
        limits = Limits(cpu_seconds=5, memory_mb=1024, address_mb=0)
        with self.launch(executable, limits, Launch(b"")) as process:
            process.wait()
        return process.status == 0

    @cached_property
    def _search_path(self) -> str:
        return os.pathsep.join([str(self.compiler.parent), "/usr/bin", "/bin"])

    @cached_property
    def _installation(self) -> list[Path]:
        prefixes = {Path("/usr"), Path("/usr/local"), self.compiler.resolve().parent.parent}
        parts = ("bin", "lib", "lib64", "libexec", "include", "*-linux-*")
        return [Path("/bin"), *(p for prefix in prefixes for x in parts for p in prefix.glob(x))]

    def _run_tool(
        self, command: list[str | Path], folder: Path, *inputs: Path
    ) -> tuple[str, Process]:
        with self.sandbox.start(
            command,
            folder,
            _TOOL_LIMITS,
            readable=[*self._installation, *inputs],
            environment={"PATH": self._search_path, "CCACHE_DISABLE": "1"},
            may_fork=True,
        ) as process:
            process.wait()
        log = (process.stdout + process.stderr).decode(errors="replace")
        if process.breach:
            log += f"\nerror: the compiler was stopped ({process.breach.replace('_', ' ')})"
        return log, process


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
        raise SetupError("The sandbox wasm runs single programs only. This needs a native one.")
    if sys.platform == "win32":
        raise SetupError("There is no native sandbox on Windows. Run pairwatch inside WSL2.")
    named = compiler or os.environ.get("CC")
    for name in [named] if named else ["gcc", "clang", "cc"]:
        if path := shutil.which(name):
            return _toolchain(choice, Path(path).absolute())
    raise SetupError(
        f"The C compiler '{named}' was not found."
        if named
        else "No C compiler was found. Install gcc or clang, or name one with CC."
    )


@cache
def _toolchain(choice: str, compiler: Path) -> Toolchain:
    toolchain = Toolchain(compiler, open_sandbox(choice, compiler))
    # Otherwise a compiler that the sandbox breaks would look like a model that cannot write C.
    with scratch_folder() as folder:
        build = toolchain.build(Workspace.of("#include <stdio.h>\nint main(void) {}"), folder)
    if not build.executable:
        raise SetupError(f"{compiler} does not work in the sandbox: {build.log.strip()[:400]}")
    return toolchain
