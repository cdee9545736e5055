"""Measures what pairwatch itself costs."""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from langgraph.checkpoint.sqlite import SqliteSaver

from ...graph import build_graph
from ...tools.models import ScriptedModel
from ..measuring import run, table

_REPEATS = 7
_ADDS = '#include <stdio.h>\nint main(void) {\n  int a, b;\n  scanf("%d %d", &a, &b);\n'
_ADDS += '  printf("%d\\n", a + b);\n}\n'


def converse(messages: int, folder: str | Path, **settings: Any) -> int:
    """Make a checkpointed run of this length in an empty folder. Returns the bytes it stored."""
    # One program under changing comments, so that compiling does not hide the graph's cost.
    replies = [f"Attempt {n}. {'Some words. ' * 3}\n```c\n{_ADDS}```" for n in range(messages)]
    advice = [f"Step {n}: give variable {n} a clearer name." for n in range(messages)]
    context: Any = {
        "designer": _Forgetful(replies=[*advice]),
        "programmer": _Forgetful(replies=[*replies]),
        "protocol": "free",
        "max_rounds": messages // 2,
        **settings,
    }
    Path(folder).mkdir(exist_ok=True)
    with SqliteSaver.from_conn_string(f"{folder}/checkpoints.sqlite") as saver:
        config: Any = {"configurable": {"thread_id": "1"}}
        build_graph(saver, out=folder).invoke({"task": "sum-two"}, config, context=context)
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def scripted_run(messages: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as warm_up, tempfile.TemporaryDirectory() as folder:
        converse(4, warm_up)
        started, memory = time.perf_counter(), _peak_mb()
        disk = converse(messages, folder)
    added = {"Seconds": time.perf_counter() - started, "Memory added, MB": _peak_mb() - memory}
    row = {"Messages": messages, **added, "Disk, MB": disk / 2**20}
    return {heading: round(figure, 1) for heading, figure in row.items()}


class _Forgetful(ScriptedModel):
    """Keeps no prompts, whose memory is not pairwatch's."""

    def _stream(self, messages: Any, *args: Any, **kwargs: Any) -> Any:
        return super()._stream([])


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _median_seconds(*arguments: str) -> str:
    command = [sys.executable, "-m", "pairwatch.cli", *arguments]
    start = partial(subprocess.run, command, check=True, capture_output=True)
    return f"{statistics.median(timeit.repeat(start, number=1, repeat=_REPEATS)):.2f}"


def measure() -> Iterator[str]:
    """How a long run scales, and how fast a command starts."""
    # Each length runs in a new process, so that its peak memory is its own.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        yield table("A run", pool.map(scripted_run, (100, 1000)))
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "adds.c")).write_text(_ADDS)
        check = _median_seconds("check", str(file), "sum-two")
    yield table("Seconds", [{"`--help`": _median_seconds("--help"), "`check`": check}])


if __name__ == "__main__":
    sys.exit(run(measure))
