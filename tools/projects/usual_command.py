"""The command that builds and tests a project, as its build system usually has it."""

import os
import re
from pathlib import Path

from ..text import MAX_FILE_BYTES

_CMAKE_TESTS = re.compile(r"enable_testing|include\s*\(\s*CTest|add_test", re.IGNORECASE)
_MESON_TESTS = re.compile(r"\btest\s*\(|subdir\s*\(\s*'[^']*test")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")


def usual_command(folder: Path) -> str:
    """Nothing if no build file speaks of tests. Beside CMake, a Makefile seldom runs them all."""
    cmake, meson = _text(folder / "CMakeLists.txt"), _text(folder / "meson.build")
    build = "build-tests" if os.path.lexists(folder / "build") else "build"
    with_cmake = f"cmake -S . -B {build} && cmake --build {build} && cd {build} && ctest"
    with_meson = f"meson setup {build} && meson test -C {build}"
    if _CMAKE_TESTS.search(cmake):
        return with_cmake
    if _MESON_TESTS.search(meson):
        return with_meson
    if (folder / "configure.ac").is_file():  # Git often ignores the script that it makes.
        target = _test_target(_text(folder / "Makefile.in")) or "check"
        return f"(test -f configure || autoreconf -i) && ./configure && make {target}"
    makefile = next(filter(None, (_text(folder / name) for name in _MAKEFILES)), "")
    if target := _test_target(makefile or _text(folder / "Makefile.in")):
        return (
            f"./configure && make {target}"
            if os.access(folder / "configure", os.X_OK)
            else f"make {target}"
        )
    return with_cmake if cmake else with_meson if meson else ""


def _test_target(makefile: str) -> str:
    rules = re.findall(r"^([^\t\n#:=]+)::?(?![:=])", makefile, re.MULTILINE)
    targets = {target for rule in rules for target in rule.split()}
    # Beside `test`, `check` is often a linter, unless `test` only builds what it runs.
    order = (
        ("check", "test") if re.search(r"^check:.*\btest\b", makefile, re.M) else ("test", "check")
    )
    return next((target for target in (*order, "tests") if target in targets), "")


def _text(file: Path) -> str:
    if not file.is_file() or not os.access(file, os.R_OK):
        return ""
    with file.open(encoding="utf-8-sig", errors="replace") as opened:
        return opened.read(MAX_FILE_BYTES)
