"""Measures `check` against a shell loop with the same compiler flags, on the same cores."""

import csv
import os
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...tools.errors import InputError, SetupError
from ...tools.runners.building import language_flags
from ...tools.runners.native import find_toolchain
from ...tools.scratch import scratch_folder
from ...tools.workers import cores
from ..measuring import run, table
from . import webassembly
from .classroom import write_class

_Marks = dict[str, int]


class _Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    marks: _Marks


def measure(
    solutions: Path | None = None,
    *,
    students: int = 300,
    repeats: int = 3,
    handed_in: Path | None = None,
    task: Path | None = None,
    cflags: str = "",
) -> Iterator[str]:
    """Marks a made-up class: `check` gets its zips, and the loop its clean files. Or both get
    HANDED_IN, with a folder for each student, and a TASK of NAME.in and NAME.out.
    With a folder of SOLUTIONS, such as tests/solutions, it compares WebAssembly instead."""
    if solutions:
        yield webassembly.compare(solutions)
        return
    if bool(handed_in) != bool(task):
        raise InputError("--handed-in and --task go together.")
    with scratch_folder() as folder:
        write_class(folder, students)
        clean, download = handed_in or folder / "clean", handed_in or folder / "download.zip"
        task, rows = (task or folder / "task").resolve(), list[dict[str, object]]()
        # An installed package has its bytecode, and a second use finds the sandbox built.
        write_class(folder / "few", 6)
        _check(folder / "few/download.zip", task, cflags, True, folder)
        for sanitizers in (True, False):
            ours = partial(_check, download, task, cflags, sanitizers, folder)
            theirs = partial(_loop, clean, task, cflags, sanitizers)
            # In turn, so that other load falls on both alike.
            pairs = [(_timed(ours), _timed(theirs)) for _ in range(repeats)]
            rows.append({"Sanitizers": "yes" if sanitizers else "no"} | _row(pairs))
    yield table(f"Checking, on {cores()} of the cores; medians of {repeats}", rows)


def _row(pairs: list[tuple[_Run, _Run]]) -> dict[str, object]:
    ours, theirs = (each.marks for each in pairs[0])
    row: dict[str, object] = {"Students": len(theirs)}
    wall = [(check.seconds, loop.seconds) for check, loop in pairs]
    cpu = [(check.cpu_seconds, loop.cpu_seconds) for check, loop in pairs]
    for clock, times in ("wall", wall), ("CPU", cpu):
        row[f"check, {clock} s"] = f"{statistics.median(each for each, _ in times):.1f}"
        row[f"Loop, {clock} s"] = f"{statistics.median(each for _, each in times):.1f}"
        row[f"Speed-up, {clock}"] = f"{statistics.median(b / a for a, b in times):.2f}"
    return row | {"Same marks": sum(ours.get(name) == mark for name, mark in theirs.items())}


def _timed(mark: Callable[[], _Marks]) -> _Run:
    before, start = os.times(), time.perf_counter()
    marks = mark()
    seconds, after = time.perf_counter() - start, os.times()
    return _Run(seconds, sum(after[2:4]) - sum(before[2:4]), marks)


def _check(work: Path, task: Path, cflags: str, sanitizers: bool, folder: Path) -> _Marks:
    command = [sys.executable, "-m", "pairwatch.cli", "check", work.resolve(), task]
    command += ["--csv", "marks.csv", "--match", "strict", f"--cflags={cflags}"]
    command += [] if sanitizers else ["--no-sanitizers"]
    cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    done = subprocess.run(command, cwd=folder, env=os.environ | cached, capture_output=True)
    if done.returncode not in (0, 1, 4):
        raise SetupError(f"check failed: {done.stderr.decode(errors='replace')}")
    with (folder / "marks.csv").open(encoding="utf-8-sig", newline="") as sheet:
        return {row["student"]: int(row["passed"]) for row in csv.DictReader(sheet)}


def _loop(clean: Path, task: Path, cflags: str, sanitizers: bool) -> _Marks:
    toolchain, script = find_toolchain(), Path(__file__).with_name("shell_loop.sh")
    sanitize = ["-w", "-O0", *toolchain.sanitizer_flags] if sanitizers else []
    with scratch_folder() as work:
        settings = {"CC": toolchain.compiler, "TASK": task, "WORK": work}
        settings |= {"FLAGS": shlex.join(language_flags(cflags)), "SANITIZE": shlex.join(sanitize)}
        settings |= dict.fromkeys(("ASAN_OPTIONS", "UBSAN_OPTIONS"), "symbolize=0")
        done = subprocess.run(
            ["xargs", "-0", "-n1", f"-P{cores()}", "sh", script],
            input="\0".join(map(str, sorted(clean.iterdir()))),
            env=os.environ | {name: str(value) for name, value in settings.items()},
            capture_output=True,
            text=True,
        )
    lines = (line.rpartition(" ") for line in done.stdout.splitlines())
    return {name: int(mark) for name, _, mark in lines}


if __name__ == "__main__":
    sys.exit(run(measure))
