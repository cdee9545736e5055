"""The WebAssembly runner."""

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from ...bytes_as_text import as_text
from ...stopwatch import timed
from ...syntax.outline import functions
from ..building import OWN_HEADERS, POISON, find_main, is_void, language_flags, write_files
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
_TOLERATED = ("incompatible-function-pointer-types", "return-mismatch")  # As gcc 12 does.
# Natively, a program may use a name of the library's for something of its own, as in `int time;`.
_TAKEN = re.compile(r"(?:symbol type mismatch: |redefinition of '(?=\w+' as different))(\w+)")
_OWN = "pairwatch_own_"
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
        return f"zig {version('ziglang')}, wasmtime {version('wasmtime')}"

    @timed("compiling")
    def build(
        self, files: Mapping[str, bytes], folder: Path, sanitized: bool = False, cflags: str = ""
    ) -> Build:
        folder, flags = folder.resolve(), language_flags(cflags, sanitized, *_TOLERATED)
        flags = [flag for flag in flags if not flag.startswith(("-l", "-pthread", "-fcommon"))]
        # Courses name gcc's warnings, some of which clang lacks.
        flags += ["-Wno-unknown-warning-option", *OWN_HEADERS]
        flags += _SANITIZE if sanitized else _PLAIN
        sources = write_files(files, folder)
        name, head = find_main(files)
        if is_void(head) or head.count(",") == 2:
            if cflags:  # The user's flags judge the program as it is written.
                if not (build := self._compiled(sources, folder, flags)).executable:
                    return build
                flags.append("-w")
            with (folder / name).open("a") as source:
                kind, zero = ("void", ", 0") if is_void(head) else ("int", "")
                source.write(_CALLS_MAIN.format(type=kind, zero=zero))
            if is_void(head):
                flags.append("-Dmain=void_main")
        build = self._built(sources, folder, flags)
        if sanitized and not build.executable:  # Unoptimised, C99's `inline` defines nothing.
            build = self._built(sources, folder, flags := [*flags, "-fgnu89-inline"])
        while renames := sorted(_renames(build.log, files) - {*flags}):
            build = self._built(sources, folder, flags := [*flags, *renames])
        if build.executable and (wrong := _MISMATCH.search(build.log)):
            again = self._built(sources, folder, [*flags, "-w", *_DECLARED])
            if not again.executable or _MISMATCH.search(again.log):
                fault = f"error: {wrong[1]} is called with other types than it is defined with"
                return Build(None, f"{fault}\n{build.log}")
        return build

    def launch(
        self, executable: Path, limits: Limits, launch: Launch
    ) -> AbstractContextManager[WasmRun]:
        return wasm_run(executable, limits, launch)

    def symbolize(self, executable: Path, report: str) -> str:
        """No report has frames here."""
        return report

    def _compiled(self, sources: list[str], folder: Path, flags: list[str]) -> Build:
        build = Build(folder)
        for source in sources:
            if build.executable:
                done = self.zig.compile(source, folder, flags)
                build = replace(done, log=build.log + done.log.replace(_OWN, ""))
        return build

    def _built(self, sources: list[str], folder: Path, flags: list[str]) -> Build:
        if not (compiled := self._compiled(sources, folder, flags)).executable:
            return compiled
        log = compiled.log
        objects = [f"{source}.o" for source in sources]
        names = {name for each in objects for name in _NAMES.findall((folder / each).read_bytes())}
        # The linker would notice neither: its call of main is weak, and its threads are stubs.
        if not names - {b"pthread_create"}:
            return Build(None, f"{log}error: undefined symbol: main")
        if b"pthread_create" in names:
            return Build(None, f"error: threads cannot be used in the sandbox wasm\n{log}")
        done = self.zig.link(objects, folder, _PROGRAM)
        return Build(done.executable, log + done.log.replace(_OWN, ""), done.stopped)


def _renames(log: str, files: Mapping[str, bytes]) -> set[str]:
    """Flags that take the program's own names out of the library's way."""
    mismatched = {*_MISMATCH.findall(log)} - {"main"}
    own = {name for data in files.values() if mismatched for name in functions(as_text(data))}
    return {f"-D{name}={_OWN}{name}" for name in (*_TAKEN.findall(log), *mismatched & own)}
