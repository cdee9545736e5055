"""Prints what pairwatch itself costs: how a long run scales, and how fast a command starts."""

import multiprocessing
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from ...graph import build_graph
from ...graph.checkpoints import RunSaver
from ...tools.models import ScriptedModel
from ..markdown import markdown

SHORT, LONG = 100, 1000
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
    with closing(RunSaver()) as saver:
        config: Any = {"configurable": {"thread_id": "1"}}
        build_graph(saver, out=folder).invoke({"task": "sum-two"}, config, context=context)
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def scripted_run(messages: int) -> tuple[float, float, float]:
    """Seconds, MB of memory and MB of disk that a checkpointed run of this length adds."""
    with tempfile.TemporaryDirectory() as warm_up, tempfile.TemporaryDirectory() as folder:
        converse(4, warm_up)
        started, memory = time.perf_counter(), _peak_mb()
        disk = converse(messages, folder)
        return time.perf_counter() - started, _peak_mb() - memory, disk / 2**20


class _Forgetful(ScriptedModel):
    """Keeps no prompts, whose memory is not pairwatch's."""

    def _stream(self, messages: Any, *args: Any, **kwargs: Any) -> Any:
        return super()._stream([])


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def command_seconds(*arguments: str) -> float:
    """The median wall time of a command."""
    times: list[float] = []
    for _ in range(_REPEATS):
        started = time.perf_counter()
        command = [sys.executable, "-m", "pairwatch.cli", *arguments]
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def main() -> None:
    """Each length runs in a new process, so that its peak memory is its own."""
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        short, long = pool.map(scripted_run, (SHORT, LONG))
    lines = [
        (name, f"{a:.1f}", f"{b:.1f}", f"{b / a:.1f}" if a else "-")
        for name, a, b in zip(("Seconds", "Memory added, MB", "Disk, MB"), short, long, strict=True)
    ]
    print(markdown(["", f"{SHORT} messages", f"{LONG:,} messages", "Ratio"], lines))
    with tempfile.NamedTemporaryFile("w", suffix=".c") as file:
        file.write(_ADDS)
        file.flush()
        commands = {"--help": ["--help"], "check": ["check", file.name, "sum-two"]}
        timed = [(f"`{name}`", f"{command_seconds(*each):.2f}") for name, each in commands.items()]
    print(markdown(["Command", "Seconds"], timed))


if __name__ == "__main__":
    main()
