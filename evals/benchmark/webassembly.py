"""Measures WebAssembly against native code: warm times, and verdicts."""

import time
from pathlib import Path

from ...tools.c.checking.checker import check_program, known_results
from ...tools.errors import InputError
from ...tools.runners.choosing import find_runner
from ...tools.runners.native import find_toolchain
from ...tools.runners.runner import Runner
from ...tools.tasks import Task, builtin_tasks
from ...tools.text import read_text
from ..measuring import table

_Timed = tuple[float, list[str]]


def compare(folder: Path) -> str:
    """Checks each TASK/*.c in the folder both ways. tests/solutions is such a folder."""
    work = [(file, t) for t in builtin_tasks() for file in sorted((folder / t.name).glob("*.c"))]
    if not work:
        raise InputError(f"{folder}: it holds no TASK/*.c for a built-in task.")
    native, wasm = find_toolchain(), find_runner("wasm")
    # In turn, so that other load falls on both alike. The first is done twice, to warm them up.
    both = {f: (_timed(f, task, native), _timed(f, task, wasm)) for f, task in [work[0], *work]}
    groups = {t.name: {f: both[f] for f, task in work if task is t} for _, t in work}
    return table("Checking", (_row(*each) for each in (groups | {"all": both}).items()))


def _timed(file: Path, task: Task, runner: Runner) -> _Timed:
    known_results.cache_clear()
    program, started = read_text(file), time.perf_counter()
    result = check_program(program, task, runner)
    return time.perf_counter() - started, [result.status, *(t.verdict for t in result.tests)]


def _row(name: str, both: dict[Path, tuple[_Timed, _Timed]]) -> dict[str, object]:
    native, wasm = (sum(pair[way][0] for pair in both.values()) / len(both) for way in (0, 1))
    return {
        "Task": name,
        "Programs": len(both),
        "Native, s": f"{native:.2f}",
        "WebAssembly, s": f"{wasm:.2f}",
        "Ratio": f"{wasm / native:.2f}",
        "Verdicts differ in": ", ".join(f.stem for f, (a, b) in both.items() if a[1] != b[1]),
    }
