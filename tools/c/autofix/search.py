"""Searches for the few small rewrites that put a near miss right, with no model.

Rewrites of printed text are kept if the output comes closer. One of logic could be fitted to the
examples, so it is kept only if the result also passes a test that the search never ran. Just one
such result is put to that test. With no test to spare, the rewrite is only suggested.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from itertools import islice, takewhile

from ...results import CheckResult, TestResult
from ...runners.runner import Runner
from ...syntax.tree import spliced
from ...tasks.program import built
from ...tasks.task import Case, Player, Task, Test
from ..checking.cases import run_test
from ..checking.checker import check_program
from .printing import clutter, layout_rewrites
from .rewrites import Rewrite, declarations, headers, logic_rewrites
from .room import longer_buffers

_MAX_STEPS = 3
# Counts, so that a seed gives the same run on any machine that is fast enough to reach them.
_MAX_BUILDS, _MAX_CLUTTER = 48, 16


@dataclass(frozen=True)
class Candidate:
    """`changes` lead to `program`. `suggestion` would pass the example, but is unconfirmed."""

    program: str
    changes: tuple[str, ...] = ()
    suggestion: str = ""
    is_blind: bool = False  # Its logic may be fitted to the tests.

    def rewritten(self, *rewrites: Rewrite) -> "Candidate":
        program = spliced(self.program, *(span for each in rewrites for span in each.spans))
        return Candidate(program, (*self.changes, *(each.change for each in rewrites)))


def has_edits_to_try(program: str, result: CheckResult, task: Task) -> bool:
    """Whether `search` has anything to try. This runs nothing."""
    can_climb = _can_climb(result, task) and any(_steps(program, task.tests, task, logic=True))
    lacks = any(_omissions(program, result)) or any(_buffers(program, result, task))
    return can_climb or lacks or any(_clutter(program, result, task))


@lru_cache(maxsize=256)  # A stuck model sends the same program again and again.
def search(program: str, task: Task, runner: Runner, seconds: float) -> Candidate:
    """Supplies omissions and room and takes out clutter, which is not timed, and then climbs."""
    found, checked = Candidate(program), partial(check_program, task=task, runner=runner)
    deadline = time.monotonic() + seconds
    for _ in range(2):  # A compiler may name a header only once the other errors are gone.
        found = found.rewritten(*_omissions(found.program, checked(found.program)))
    roomier = found.rewritten(*_buffers(found.program, checked(found.program), task))
    found = max(found, roomier, key=lambda each: checked(each.program).fine_rank)
    found = _without_clutter(found, checked(found.program), task, runner)
    if not _can_climb(result := checked(found.program), task):
        return found
    training, held_out = _split(result, task)
    hurried = task.model_copy(update={"cpu_seconds": 1})  # A rewrite may make a loop endless.

    @cache
    def score(program: str) -> float:
        if score.cache_info().currsize >= _MAX_BUILDS or time.monotonic() > deadline:
            return 0
        return _closeness(_results(program, training, hurried, runner)) / len(training)

    def climb(best: Candidate, logic: bool) -> Candidate:
        for _ in range(_MAX_STEPS):
            for candidate in map(best.rewritten, _steps(best.program, training, task, logic)):
                if score(candidate.program) == 1:
                    return candidate
                best = max(best, candidate, key=lambda each: score(each.program))
        return best

    tidied = climb(found, logic=False)
    if tidied != found and score(tidied.program) == 1:
        return tidied
    if checked(tidied.program).rank <= result.rank:
        tidied = found  # A closer output that passes no more tests may be a coincidence.
    mended = climb(found, logic=True)
    if mended == found or score(mended.program) < 1:
        return tidied
    if not held_out:
        return replace(tidied, suggestion="; ".join(mended.changes[len(found.changes) :]))
    # A test that it passed already, or a single one like the example, says little for a rewrite.
    won = {test.name for test in held_out} - result.passed_names
    # A player is no example: it judges whole games by their rules.
    is_blind = len(won) < 2 and not any(isinstance(test, Player) for test in held_out)
    return replace(mended, is_blind=is_blind) if checked(mended.program).trusted else tidied


def _omissions(program: str, result: CheckResult) -> Iterator[Rewrite]:
    yield from headers(program, result.missing_headers)
    if result.status == "compile_error":
        yield from declarations(program)


def _buffers(program: str, result: CheckResult, task: Task) -> Iterator[Rewrite]:
    failing = {test.name for test in result.tests} - result.passed_names
    return longer_buffers(program, [e.input for e in _examples(task.tests) if e.name in failing])


def _clutter(program: str, result: CheckResult, task: Task) -> Iterable[list[Rewrite]]:
    if not _failed(result, task):
        return []
    ways = clutter(program, [case.output for case in _examples(task.tests)], task.statement)
    return islice(filter(None, ways), _MAX_CLUTTER)


def _without_clutter(
    found: Candidate, result: CheckResult, task: Task, runner: Runner
) -> Candidate:
    """Text goes only if a failing example made the program print it, and it is no answer."""
    results = cache(partial(_results, tests=_failed(result, task), task=task, runner=runner))
    kept: list[Rewrite] = []
    for ways in _clutter(found.program, result, task):
        before = results(found.rewritten(*kept).program)
        for rewrite in ways:
            after = results(found.rewritten(*kept, rewrite).program)
            runs = len(after) == len(before)
            if runs and after != before and _closeness(after) >= _closeness(before):
                kept.append(rewrite)
                break
    return found.rewritten(*kept)


def _results(program: str, tests: Sequence[Test], task: Task, runner: Runner) -> list[TestResult]:
    """Up to the first test on which it crashes or breaks a limit."""
    with built(program, task, runner) as ready:
        results = (run_test(test, ready) for test in tests) if ready else ()
        return [*takewhile(lambda each: each.verdict in ("passed", "wrong_output"), results)]


def _closeness(results: list[TestResult]) -> float:
    return sum(1 if each.verdict == "passed" else min(each.closeness, 0.99) for each in results)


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


def _steps(program: str, tests: Sequence[Test], task: Task, logic: bool) -> Iterator[Rewrite]:
    if expected := [case.output for case in _examples(tests) if case.match != "pattern"]:
        yield from layout_rewrites(program, expected, task.statement)
    if logic:
        yield from logic_rewrites(program, may_reverse=len(task.tests) > 1)


def _failed(result: CheckResult, task: Task) -> list[Case]:
    wrong = {test.name for test in result.tests if test.verdict == "wrong_output"}
    failed = (case for case in _examples(task.tests) if case.name in wrong)
    return [case for case in failed if case.match != "pattern"]


def _examples(tests: Sequence[Test]) -> list[Case]:
    return [test for test in tests if isinstance(test, Case) and not test.hidden]
