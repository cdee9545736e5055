"""Finds the suspect lines: those that failing tests run, and passing ones do not."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from ...bytes_as_text import as_bytes
from ...results import PROGRAM_FILE, CheckResult, Place
from ...runners.diagnostics import place_at
from ...runners.runner import Launch, Runner, Running
from ...runners.sandbox.process import Limits
from ...syntax.tree import parse, spliced, walk
from ...tasks.program import Program, built
from ...tasks.task import Task, Test
from ...workspace.workspace import Workspace
from .cases import run_test

_STATEMENTS = ("expression_statement", "return_statement", "break_statement", "continue_statement")
# Each statement reports itself once, on stderr, which survives a crash and works under any runner.
_PROBE = '{{ static char pw_seen; if (!pw_seen) pw_seen = 1, fputs("\\001{line}\\002", stderr); '
_REPORT = re.compile(rb"\x01(\d{1,7})\x02")
_MAX_TESTS, _MAX_LINES = 12, 4


@lru_cache(maxsize=256)
def suspect_lines(program: str, result: CheckResult, task: Task, runner: Runner) -> list[Place]:
    """A line that is blamed outright, or else the worst by Ochiai's measure.

    With no test that passes, every line that ran is as suspect as any other, and none is named.
    """
    if blamed := result.places[:1]:
        return blamed
    verdicts = {test.name: test.verdict for test in result.tests}
    groups = [
        [test for test in task.tests if verdicts.get(test.name) in wanted][:_MAX_TESTS]
        for wanted in (("wrong_output", "crash"), ("passed",))
    ]
    if not all(groups):
        return []
    tracer = _CoverageRunner(runner)
    with built(_probed(program), task.model_copy(update={"cflags": ""}), tracer) as ready:
        if not ready:
            return []
        failing, passing = ([tracer.lines_of(t, ready) for t in group] for group in groups)
    scores: dict[int, float] = {}
    for line in sorted(set[int]().union(*failing)):
        bad, good = (sum(line in each for each in group) for group in (failing, passing))
        if good < len(passing):  # A line that every test runs says nothing.
            scores[line] = bad / math.sqrt(len(failing) * (bad + good))
    worst = [line for line in scores if scores[line] == max(scores.values())][:_MAX_LINES]
    files = Workspace({PROGRAM_FILE: as_bytes(program)})
    return [*filter(None, (place_at(files, PROGRAM_FILE, line) for line in worst))]


def _probed(program: str) -> str:
    spans = []
    for node in walk(parse(program), *_STATEMENTS):
        probe = _PROBE.format(line=node.start_point.row + 1)
        spans += [(node.start_byte, node.start_byte, probe), (node.end_byte, node.end_byte, " }")]
    return spliced(program, *spans) if "<stdio.h>" in program else program


class _CoverageRunner:
    """A runner that collects the probes' reports on a test's first run.

    A player's later games tend to be checks that all its tests share, which blur the picture.
    """

    def __init__(self, runner: Runner) -> None:
        self._runner, self._lines = runner, set[int]()
        self.build, self.symbolize = runner.build, runner.symbolize
        self.version, self.sandbox_name = runner.version, runner.sandbox_name

    @contextmanager
    def launch(self, executable: Path, limits: Limits, launch: Launch) -> Iterator[Running]:
        with self._runner.launch(executable, limits, launch) as process:
            try:
                yield process
            finally:
                self._lines = self._lines or set(map(int, _REPORT.findall(process.stderr)))

    def lines_of(self, test: Test, program: Program) -> set[int]:
        self._lines = set()
        run_test(test, program)
        return self._lines
