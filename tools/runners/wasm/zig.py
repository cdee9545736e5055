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
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from importlib.util import find_spec
from math import inf
from pathlib import Path

from ...errors import SetupError
from ...home import cache_folder, taking_turns
from ...scratch import scratch_folder
from ...text import clip
from ..runner import Build
from ..sandbox.process import Limits, Process
from ..sandbox.watch import disk_mb

STACK_BYTES = 8 * 2**20
# An object file spells out the zeros of a static array.
TOOL_SECONDS, _TOOL_MB, _TOOL_DISK_MB = 40, 1536, 512
_UNLIMITED = Limits(cpu_seconds=3600, memory_mb=2**20, threads=2**16, written_mb=inf)
_LIMITED = replace(_UNLIMITED, memory_mb=_TOOL_MB, disk_mb=_TOOL_DISK_MB, seconds=TOOL_SECONDS)

_log = logging.getLogger(__name__)
_OWN_SOURCES = (Path(__file__).parent.parent / "shim.c", Path(__file__).with_name("runtime.c"))
_LIBRARY = ("crt1-command.o", "libc.a", "libzigc.a", "libcompiler_rt.a")
_HEADERS = ("include", "libc/include/wasm-wasi-musl", "libc/include/generic-musl")
_EMULATED = [f"-D_WASI_EMULATED_{x}" for x in ("SIGNAL", "PROCESS_CLOCKS", "GETPID", "MMAN")]
_SECONDS_BETWEEN_REPORTS = 10


@dataclass(frozen=True)
class Zig:
    """`root` is the folder of the package `ziglang`."""

    root: Path

    @classmethod
    def find(cls) -> "Zig | None":
        """None unless the extra `wasm` is installed."""
        package = find_spec("wasmtime") and find_spec("ziglang")
        return cls(Path(package.origin).resolve().parent) if package and package.origin else None

    def compile(self, source: str, folder: Path, flags: Sequence[str]) -> Build:
        """Make `source`.o. The compiler sees only `folder` and its own headers."""
        # clang opens every file through this map, but for those that assembly would include.
        places = map(str, [folder, *self._headers])
        roots = [{"type": "directory-remap", "name": p, "external-contents": p} for p in places]
        overlay = {"version": 0, "redirecting-with": "redirect-only", "use-external-names": False}
        text = json.dumps(overlay | {"roots": roots}, ensure_ascii=False)
        (folder / "overlay.json").write_text(text, "utf-8")
        confined = ["-ivfsoverlay", "overlay.json", "-fno-gnu-inline-asm"]
        confined += ["-fno-crash-diagnostics", "-Xclang", "-disable-pragma-debug-crash"]
        return self._run([*self._clang, *flags, *confined, source], folder, f"{source}.o")

    def link(self, objects: Sequence[str], folder: Path, output: str) -> Build:
        """With the stack first, so that its overflow traps."""
        built = self.library()
        start, *libraries = (str(built / name) for name in _LIBRARY)
        own = [str(built / f"{source.name}.o") for source in _OWN_SOURCES]
        layout = ["--stack-first", "-z", f"stack-size={STACK_BYTES}", "--strip-all"]
        command = [
            "wasm-ld",
            *layout,
            "--threads=1",
            "--wrap=fflush",
            start,
            *objects,
            *own,
            *libraries,
        ]
        return self._run(command, folder, output)

    def library(self) -> Path:
        """The folder of the C library and pairwatch's own objects, which are built once."""
        own = hashlib.sha256(b"".join(map(Path.read_bytes, _OWN_SOURCES))).hexdigest()[:12]
        built = cache_folder("wasm") / f"zig-{version('ziglang')}-{own}"
        if not built.exists():
            with (
                taking_turns(built.parent / "building.lock"),
                scratch_folder(built.parent) as folder,
            ):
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
        words = ["cc", "-target", "wasm32-wasi", "-O2", "empty.c", "-o", "empty"]
        with self._start(words, folder, _UNLIMITED) as process:
            while process.status is None:
                process.wait(seconds=_SECONDS_BETWEEN_REPORTS)
                _log.info("%d of about 620 files are compiled.", len([*folder.glob("o/*/*.o")]))
        (built := folder / "built").mkdir()
        for name in _LIBRARY:
            if process.status or not (file := next(folder.glob(f"o/*/{name}"), None)):
                said = clip((folder / "log").read_text(errors="replace").strip(), 400)
                raise SetupError(f"zig could not build its C library ({name}). It said: {said}")
            shutil.copy(file, built)
        for source in _OWN_SOURCES:
            words = [*self._clang, "-O1", str(source)]
            if not (done := self._run(words, folder, f"built/{source.name}.o")).executable:
                raise SetupError(f"zig could not build {source.name}: {clip(done.log, 400)}")
        return built

    @contextmanager
    def _start(self, words: Sequence[str], folder: Path, limits: Limits) -> Iterator[Process]:
        # Windows starts no program without SYSTEMROOT, and cannot wait on a pipe.
        system = {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ}
        names = ("TMPDIR", "TEMP", "ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR")
        command, environment = [self._program, *words], system | dict.fromkeys(names, str(folder))
        with (
            (folder / "log").open("wb") as log,
            Process(command, [folder], environment, limits, output=(log.fileno(), None)) as process,
        ):
            yield process

    def _run(self, words: Sequence[str], folder: Path, output: str) -> Build:
        """The build's `executable` is the file `output`."""
        with self._start([*words, "-o", output], folder, _LIMITED) as process:
            process.wait()
        with (folder / "log").open("rb") as file:
            log = file.read(2**20).decode(errors="replace")
        breach = "output_limit" if disk_mb(folder) > _TOOL_DISK_MB else process.breach
        has_failed = process.status or breach
        return Build.failed(log, breach) if has_failed else Build(folder / output, log)
