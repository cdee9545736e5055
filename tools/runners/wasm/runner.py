"""The WebAssembly runner."""

import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from ...workspace.workspace import Workspace
from ..building import POISON, head_of_main, is_void, language_flags, write_files
from ..runner import Build, Launch
from ..sandbox.process import Limits
from .running import WasmRun, wasm_run
from .zig import Zig

_PROGRAM = "program.wasm"
# Address 0 is ordinary memory in WebAssembly, so the plain build has to check for it.
_PLAIN = ("-fsanitize=null", "-fsanitize-trap=null")
_CHECKS = (
    "alignment,array-bounds,bool,integer-divide-by-zero,nonnull-attribute,null,pointer-overflow,"
    "shift,signed-integer-overflow,unreachable,vla-bound"
)
_SANITIZE = (f"-fsanitize={_CHECKS}", "-fno-sanitize-recover=all", POISON)
# A call must have its function's exact type, which an implicit declaration only guesses.
_MISMATCH = re.compile(r"function signature mismatch: (\w+)")
_DECLARED = [f"-include{name}.h" for name in ("stdio", "stdlib", "string", "time", "unistd")]
# The library starts only the two standard kinds of main. This one calls any other.
_CALLS_MAIN = """
int __main_argc_argv(int count, char **arguments) {{
    return (({type} (*)(int, char **, char **))main)(count, arguments, arguments + count){zero};
}}
"""
_NAMES = re.compile(rb"__main_void|__main_argc_argv|(?<=\x0e)pthread_create")  # After its length.


@dataclass(frozen=True)
class WasmRunner:
    """Programs run in wasmtime, where they can reach nothing but what pairwatch hands them."""

    zig: Zig
    sandbox_name = "wasm"

    @property
    def version(self) -> str:
        """Of the compiler and of the runtime."""
        return f"zig {version('ziglang')}, wasmtime {version('wasmtime')}"

    def build(
        self, workspace: Workspace, folder: Path, sanitized: bool = False, cflags: str = ""
    ) -> Build:
        """Compile and link the workspace's sources in `folder`."""
        folder, flags = folder.resolve(), language_flags(cflags, sanitized)
        flags = [flag for flag in flags if not flag.startswith(("-l", "-pthread"))]
        # Courses name gcc's warnings, some of which clang lacks.
        flags += ["-Wno-unknown-warning-option", *(_SANITIZE if sanitized else _PLAIN)]
        sources = write_files(workspace, folder)
        head = head_of_main(workspace)
        if is_void(head) or head.count(",") == 2:
            # The user's flags judge the program as it is written.
            if cflags and (done := self.zig.compile(sources[0], folder, flags)).failed:
                return Build(None, done.log, done.stopped)
            with (folder / sources[0]).open("a") as source:
                kind, zero = ("void", ", 0") if is_void(head) else ("int", "")
                source.write(_CALLS_MAIN.format(type=kind, zero=zero))
            flags += ["-Dmain=void_main"] * is_void(head) + ["-w"] * bool(cflags)
        build = self._built(sources, folder, flags)
        if build.executable and (wrong := _MISMATCH.search(build.log)):
            again = self._built(sources, folder, [*flags, "-w", *_DECLARED])
            if not again.executable or _MISMATCH.search(again.log):
                fault = f"error: {wrong[1]} is called with other types than it is defined with"
                return Build(None, f"{fault}\n{build.log}")
        return build

    def launch(
        self, executable: Path, limits: Limits, launch: Launch
    ) -> AbstractContextManager[WasmRun]:
        """Start a built program."""
        return wasm_run(executable, limits, launch)

    def source_line(self, executable: Path, offsets: list[str]) -> int | None:
        """Only the address sanitizer reports addresses, and there is none here."""
        return None

    def _built(self, sources: list[str], folder: Path, flags: list[str]) -> Build:
        log = ""
        for source in sources:
            done = self.zig.compile(source, folder, flags)
            log += done.log
            if done.failed:
                return Build(None, log, done.stopped)
        objects = [f"{source}.o" for source in sources]
        names = {name for each in objects for name in _NAMES.findall((folder / each).read_bytes())}
        # The linker would notice neither: its call of main is weak, and its threads are stubs.
        if not names - {b"pthread_create"}:
            return Build(None, f"{log}error: undefined symbol: main")
        if b"pthread_create" in names:
            return Build(None, f"error: threads cannot be used in the sandbox wasm\n{log}")
        done = self.zig.link(objects, folder, _PROGRAM)
        return Build(None if done.failed else folder / _PROGRAM, log + done.log, done.stopped)
