"""Measures how much longer than its own build a large project takes to start and to try a fix."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...graph import build_graph
from ...tools.models import ScriptedModel
from ...tools.scratch import scratch_folder
from ..measuring import run, table

_FUNCTIONS_IN_A_FILE = 25
_FUNCTION = """\
/* Adds up the samples of channel {name} that lie above a floor. */
int sum_{name}(const int *samples, int count, int floor) {{
    int total = 0;
    for (int index = 0; index < count; index++) {{
        if (samples[index] > floor)
            total {sign}= samples[index];
    }}
    return total;
}}

"""
_TEST = """\
#include <assert.h>
int sum_7_3(const int *, int, int), sum_8_3(const int *, int, int);
int main(void) {
    assert(sum_8_3((int[]){1, 2, 3}, 3, 1) == 5);
    assert(sum_7_3((int[]){1, 2, 3}, 3, 1) == 5);
}
"""
_MAKEFILE = """\
test: $(patsubst %.c,%.o,$(wildcard src/*/*.c)) tests/test_sums.o
\t@$(CC) $^ -o sums && ./sums
"""


def write_project(folder: Path, files: int) -> None:
    """Each file has 250 lines. One function subtracts where it should add."""
    texts = {"Makefile": _MAKEFILE, "tests/test_sums.c": _TEST}
    for file in range(files):
        names = (f"{file}_{number}" for number in range(_FUNCTIONS_IN_A_FILE))
        functions = (_FUNCTION.format(name=name, sign="+-"[name == "7_3"]) for name in names)
        texts[f"src/part{file // 50}/sums{file}.c"] = "".join(functions)
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def measure(*, files: int = 2000) -> Iterator[str]:
    """Makes a project of FILES sources. A scripted model then sends an edit that does not help."""
    with scratch_folder() as scratch:
        write_project(project := scratch / "project", max(files, 9))
        started = time.monotonic()
        subprocess.run("make", cwd=shutil.copytree(project, scratch / "own"), capture_output=True)
        row = {"Its own build, s": time.monotonic() - started}
        model = ScriptedModel(replies=[f"```c\n{_FUNCTION.format(name='7_3', sign='*')}```"])
        context: Any = {"model": model, "designer_words": 0, "max_rounds": 1}
        graph, started = build_graph(project=project, test="make", out=scratch), time.monotonic()
        for event in graph.stream({"task": "Fix it."}, context=context, stream_mode="custom"):
            if event["type"] in ("speaking", "ended"):
                heading = "To the first prompt, s" if len(row) == 1 else "An attempt, s"
                row[heading], started = time.monotonic() - started, time.monotonic()
    about = {
        "Prompt, characters": len(model.prompts[0]),
        "Shows the fault": "-=" in model.prompts[0],
    }
    yield table("A large project", [{key: f"{value:.1f}" for key, value in row.items()} | about])


if __name__ == "__main__":
    sys.exit(run(measure))
