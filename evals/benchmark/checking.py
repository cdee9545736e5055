"""Checks each built-in task's solutions natively and as WebAssembly: warm times, and verdicts."""

import argparse
import sys
import time
from pathlib import Path

from ...tools.c.checking.checker import check_program, known_results
from ...tools.errors import InputError, PairwatchError
from ...tools.runners.choosing import find_runner
from ...tools.runners.native import find_toolchain
from ...tools.runners.runner import Runner
from ...tools.tasks import Task, builtin_tasks
from ...tools.text import read_text
from ..command import failure
from ..markdown import markdown

_HEADINGS = ("Task", "Programs", "Native, s", "WebAssembly, s", "Ratio", "Verdicts differ in")


def compare(folder: Path, first: Runner, second: Runner) -> str:
    """A table with a row for each task that has a folder of solutions in `folder`."""
    work = [(task, sorted((folder / task.name).glob("*.c"))) for task in builtin_tasks()]
    if not (work := [(task, files) for task, files in work if files]):
        raise InputError(f"{folder}: it holds no TASK/*.c for a built-in task.")
    for runner in (first, second):
        _timed(work[0][1][0], work[0][0], runner)  # Warms it up.
    rows: list[tuple[str, int, float, float, list[str]]] = []
    for task, files in work:
        # In turn, so that other load falls on both alike.
        pairs = [(file, _timed(file, task, first), _timed(file, task, second)) for file in files]
        seconds = sum(a[0] for _, a, _ in pairs), sum(b[0] for _, _, b in pairs)
        differ = [file.stem for file, a, b in pairs if a[1] != b[1]]
        rows.append((task.name, len(files), *seconds, differ))
    _, counts, firsts, seconds, _ = zip(*rows, strict=True)
    rows.append(("all", sum(counts), sum(firsts), sum(seconds), []))
    lines = (
        (name, count, f"{a / count:.2f}", f"{b / count:.2f}", f"{b / a:.2f}", ", ".join(differ))
        for name, count, a, b, differ in rows
    )
    return markdown(_HEADINGS, lines)


def _timed(file: Path, task: Task, runner: Runner) -> tuple[float, list[str]]:
    known_results.cache_clear()
    program, started = read_text(file), time.perf_counter()
    result = check_program(program, task, runner)
    return time.perf_counter() - started, [result.status, *(t.verdict for t in result.tests)]


def main(arguments: list[str] | None = None) -> int:
    """Exits with 2 for bad input, and 3 for a fault in the environment."""
    name = "python -m pairwatch.evals.benchmark.checking"
    parser = argparse.ArgumentParser(name, description=__doc__)
    parser.add_argument("folder", type=Path, help="holds TASK/*.c, as tests/solutions does")
    folder = parser.parse_args(arguments).folder
    try:
        print(compare(folder, find_toolchain(), find_runner("wasm")))
    except PairwatchError as error:
        return failure(error)
    return 0


if __name__ == "__main__":
    sys.exit(main())
