"""Searches for the few small edits that put a near miss right, with no model.

Edits to printed text are kept if the output comes closer. An edit to logic could be fitted to the
examples, so it is kept only if the result also passes a test that the search never ran. Just one
such result is put to that test. With no test to spare, the edit is only suggested.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from ...results import CheckResult
from ...runners.runner import Runner
from ...tasks.program import built
from ...tasks.task import Case, Task, Test
from ..checking.cases import run_test
from ..checking.checker import check_program
from .fixes import may_be_fixed, mechanical_fix
from .formatting import format_edits
from .mutations import Edit, declarations, logic_edits

_MAX_EDITS = 3
# A count, so that a seed gives the same run on any machine that is fast enough to reach it.
_MAX_BUILDS = 48


@dataclass(frozen=True)
class Candidate:
    """`changes` lead to `program`. `suggestion` would pass the example, but is unconfirmed."""

    program: str
    changes: tuple[str, ...] = ()
    suggestion: str = ""

    def edited(self, edit: Edit) -> "Candidate":
        return Candidate(edit.applied_to(self.program), (*self.changes, edit.change))


def has_edits_to_try(program: str, result: CheckResult, task: Task) -> bool:
    """Whether there is anything to try. This runs nothing."""
    if result.status == "compile_error" and any(declarations(program)):
        return True
    can_climb = _can_climb(result, task) and any(_edits(program, task.tests, task, logic=True))
    return can_climb or may_be_fixed(program, result, task)


@lru_cache(maxsize=256)  # A stuck model sends the same program again and again.
def search(program: str, task: Task, runner: Runner, seconds: float) -> Candidate:
    """The mechanical fixes, which are not timed, and then up to three further edits."""
    found, climber = Candidate(program), _HillClimber(task, runner, time.monotonic() + seconds)
    if check_program(program, task, runner).status == "compile_error":
        for _ in range(_MAX_EDITS):
            edit = next(declarations(found.program), None)
            found = found.edited(edit) if edit else found
    for _ in range(2):  # Headers, and then text, which shows only once the program builds.
        result = check_program(found.program, task, runner)
        if fix := mechanical_fix(found.program, result, task, runner):
            found = Candidate(fix.program, (*found.changes, *fix.changes))
        if result.status != "compile_error":
            break
    result = check_program(found.program, task, runner)
    if not _can_climb(result, task):
        return found
    training, held_out = _split(result, task)
    tidied, passes = climber.climb(found, training, logic=False)
    if passes:
        return tidied
    if check_program(tidied.program, task, runner).rank <= result.rank:
        tidied = found  # A closer output that passes no more tests may be a coincidence.
    mended, passes = climber.climb(found, training, logic=True)
    if not passes:
        return tidied
    if not held_out:
        return replace(tidied, suggestion="; ".join(mended.changes[len(found.changes) :]))
    return mended if check_program(mended.program, task, runner).trusted else tidied


class _HillClimber:
    """Climbs on closeness, within one budget of builds and time."""

    def __init__(self, task: Task, runner: Runner, deadline: float) -> None:
        # An edit may well make a loop endless.
        self._task = task.model_copy(update={"cpu_seconds": 1})
        self._runner, self._deadline = runner, deadline
        self._scores: dict[str, float] = {}

    def climb(self, start: Candidate, tests: list[Test], logic: bool) -> tuple[Candidate, bool]:
        """The closest program that was reached, and whether it passes the tests."""
        best = start
        for _ in range(_MAX_EDITS):
            base = best
            for edit in _edits(base.program, tuple(tests), self._task, logic):
                candidate = base.edited(edit)
                if self._score(candidate.program, tests) == 1:
                    return candidate, True
                best = max(best, candidate, key=lambda each: self._score(each.program, tests))
            if best is base:
                break
        return best, False

    def _score(self, program: str, tests: list[Test]) -> float:
        is_spent = len(self._scores) >= _MAX_BUILDS or time.monotonic() > self._deadline
        if program not in self._scores and not is_spent:
            self._scores[program] = sum(self._closeness(program, tests)) / len(tests)
        return self._scores.get(program, 0)

    def _closeness(self, program: str, tests: list[Test]) -> Iterator[float]:
        with built(program, self._task, self._runner) as ready:
            if not ready:
                return
            for test in tests:
                result = run_test(test, ready)
                if result.verdict not in ("passed", "wrong_output"):
                    return
                yield 1 if result.verdict == "passed" else min(result.closeness, 0.99)


def _can_climb(result: CheckResult, task: Task) -> bool:
    shown = {test.verdict for test in result.tests if not test.hidden}
    return task.verifies and "wrong_output" in shown and "timeout" not in shown


def _split(result: CheckResult, task: Task) -> tuple[list[Test], list[Test]]:
    """The tests to climb on, and those held out: the hidden ones, or else the last that can be."""
    held_out = [test for test in task.tests if test.hidden]
    if not held_out:
        failed = next(test for test in task.tests if test.name not in result.passed_names)
        held_out = [test for test in task.tests if test is not failed][-1:]
    return [test for test in task.tests if test not in held_out], held_out


def _edits(program: str, tests: tuple[Test, ...], task: Task, logic: bool) -> Iterator[Edit]:
    cases = (each for each in tests if isinstance(each, Case) and not each.hidden)
    if expected := [case.output for case in cases if case.match != "pattern"]:
        yield from format_edits(program, expected, task.statement)
    if logic:
        yield from logic_edits(program)
