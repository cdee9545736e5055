"""zig's clang and linker, and the C library that it builds for WebAssembly.

The compiler is confined by clang's virtual file system, which holds only the build folder and zig's
headers, so `#include`, `#embed` and `__has_include` find nothing else. Inline assembly could
include a file, and is refused. The compiler's memory is limited only where there is /proc.
"""

import hashlib
import json
import logging
import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock

from ...errors import SetupError
from ...home import cache_folder
from ...scratch import scratch_folder
from ...text import clip
from ..sandbox import watch

STACK_BYTES = 8 * 2**20
# An object file spells out the zeros of a static array.
TOOL_SECONDS, TOOL_MB, _MAX_WRITTEN_BYTES = 40, 1536, 512 * 2**20

_log = logging.getLogger(__name__)
_OWN_SOURCES = (Path(__file__).parent.parent / "shim.c", Path(__file__).with_name("runtime.c"))
_LIBRARY = ("crt1-command.o", "libc.a", "libzigc.a", "libcompiler_rt.a")
_HEADERS = ("include", "libc/include/wasm-wasi-musl", "libc/include/generic-musl")
_EMULATED = [f"-D_WASI_EMULATED_{x}" for x in ("SIGNAL", "PROCESS_CLOCKS", "GETPID", "MMAN")]
_SECONDS_BETWEEN_REPORTS = 10


@dataclass(frozen=True)
class ToolRun:
    """What a tool said, and whether it failed, or was `stopped` at a limit."""

    log: str
    failed: bool
    stopped: bool = False


@dataclass(frozen=True)
class Zig:
    """`root` is the folder of the package `ziglang`."""

    root: Path

    @classmethod
    def find(cls) -> "Zig | None":
        """None unless the extra `wasm` is installed."""
        package = find_spec("wasmtime") and find_spec("ziglang")
        return cls(Path(package.origin).resolve().parent) if package and package.origin else None

    def compile(self, source: str, folder: Path, flags: Sequence[str]) -> ToolRun:
        """Make `source`.o. The compiler sees only `folder` and its own headers."""
        # clang opens every file through this map, but for those that assembly would include.
        places = [folder, *self._headers]
        overlay = {
            "version": 0,
            "redirecting-with": "redirect-only",
            "use-external-names": False,
            "roots": [
                {"type": "directory-remap", "name": str(each), "external-contents": str(each)}
                for each in places
            ],
        }
        (folder / "overlay.json").write_text(json.dumps(overlay, ensure_ascii=False), "utf-8")
        confined = ["-ivfsoverlay", "overlay.json", "-fno-gnu-inline-asm"]
        confined += ["-fno-crash-diagnostics", "-Xclang", "-disable-pragma-debug-crash"]
        return self._run([*self._clang, *flags, *confined, source, "-o", f"{source}.o"], folder)

    def link(self, objects: Sequence[str], folder: Path, output: str) -> ToolRun:
        """With the stack first, so that its overflow traps."""
        built = self.library()
        start, *libraries = (str(built / name) for name in _LIBRARY)
        own = [str(built / f"{source.name}.o") for source in _OWN_SOURCES]
        layout = ["--stack-first", "-z", f"stack-size={STACK_BYTES}", "--strip-all"]
        command = ["wasm-ld", *layout, "--threads=1", start, *objects, *own, *libraries]
        return self._run([*command, "-o", output], folder)

    def library(self) -> Path:
        """The folder of the C library and pairwatch's own objects, which are built once."""
        own = hashlib.sha256(b"".join(map(Path.read_bytes, _OWN_SOURCES))).hexdigest()[:12]
        built = cache_folder("wasm") / f"zig-{version('ziglang')}-{own}"
        if not built.exists():
            with FileLock(built.parent / "building.lock"), scratch_folder(built.parent) as folder:
                if not built.exists():
                    self._build_library(folder.resolve()).replace(built)
        return built

    @property
    def _program(self) -> Path:
        return self.root / ("zig.exe" if os.name == "nt" else "zig")

    @property
    def _headers(self) -> list[Path]:
        return [self.root / "lib" / each for each in _HEADERS]

    @property
    def _clang(self) -> list[str]:
        headers = [word for each in self._headers for word in ("-isystem", str(each))]
        target = ["--no-default-config", "--target=wasm32-wasip1", "-mcpu=lime1", "-nostdinc"]
        return ["clang", "-c", *target, *headers, *_EMULATED, "-Wno-deprecated-declarations"]

    def _build_library(self, folder: Path) -> Path:
        _log.info("Building the C library for WebAssembly. This is done once, in about a minute.")
        (folder / "empty.c").write_text("int main(void) { return 0; }\n")
        caches = {f"ZIG_{kind}_CACHE_DIR": str(folder) for kind in ("GLOBAL", "LOCAL")}
        command = [self._program, "cc", "-target", "wasm32-wasi", "-O2", "empty.c", "-o", "empty"]
        with self._start(command, folder, caches) as process:
            try:
                while not _has_ended(process, _SECONDS_BETWEEN_REPORTS):
                    _log.info("%d of about 620 files are compiled.", len([*folder.glob("o/*/*.o")]))
            finally:
                process.terminate()
        (built := folder / "built").mkdir()
        for name in _LIBRARY:
            if process.returncode or not (file := next(folder.glob(f"o/*/{name}"), None)):
                said = clip((folder / "log").read_text(errors="replace").strip(), 400)
                raise SetupError(f"zig could not build its C library ({name}). It said: {said}")
            shutil.copy(file, built)
        for source in _OWN_SOURCES:
            words = [*self._clang, "-O1", str(source), "-o", str(built / f"{source.name}.o")]
            if (done := self._run(words, folder)).failed:
                raise SetupError(f"zig could not build {source.name}: {clip(done.log, 400)}")
        return built

    def _start(
        self, command: Sequence[str | Path], folder: Path, environment: dict[str, str]
    ) -> "subprocess.Popen[bytes]":
        # Windows starts no program without SYSTEMROOT.
        system = {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ}
        temporary = dict.fromkeys(("TMPDIR", "TEMP"), str(folder))
        with (folder / "log").open("wb") as log:
            return subprocess.Popen(
                command,
                cwd=folder,
                env=system | temporary | environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def _run(self, words: Sequence[str], folder: Path) -> ToolRun:
        breach, started = "", time.monotonic()
        with self._start([self._program, *words], folder, {}) as process:
            try:
                while not breach and not _has_ended(process, 0.05):
                    breach = _breach(process.pid, folder, time.monotonic() - started)
            finally:
                process.terminate()
        with (folder / "log").open("rb") as file:
            log = file.read(2**20).decode(errors="replace")
        if breach := breach or _breach(0, folder, 0):
            return ToolRun(f"{log}\nerror: the compiler was stopped ({breach})", True, True)
        return ToolRun(log, bool(process.returncode))


def _has_ended(process: "subprocess.Popen[bytes]", seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.002)
    return process.returncode is not None


def _breach(pid: int, folder: Path, seconds: float) -> str:
    try:
        if sum(each.stat().st_size for each in folder.iterdir()) > _MAX_WRITTEN_BYTES:
            return "output limit"
    except FileNotFoundError:  # The compiler has just renamed its output.
        pass
    if watch.usage(pid).peak_mb > TOOL_MB:
        return "memory limit"
    return "timeout" if seconds > TOOL_SECONDS else ""
