"""Tests a class's programs on every core, and each distinct program once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ..c.checking.checker import check_program
from ..results import CheckResult
from ..runners.runner import Runner
from ..tasks.scoring import score
from ..tasks.task import Task
from ..workers import map_in_workers
from .submissions import Submission


@dataclass(frozen=True)
class Mark:
    submission: Submission
    result: CheckResult
    task: Task

    @property
    def doubt(self) -> str:
        """Why a pass is no proof."""
        if self.result.status != "passed":
            return ""
        if self.result.doubt or self.task.verifies:
            return self.result.doubt
        if self.task.proposed:
            return "a model proposed tests. Read them, and remove `proposed = true`."
        return "the task has no tests of yours."

    @property
    def status(self) -> str:
        return "unverified" if self.doubt else self.result.status

    @property
    def verdicts(self) -> list[str]:
        """One for each of the task's tests. It is empty where no program could be built."""
        verdicts = {test.name: test.verdict for test in self.result.tests}
        return [verdicts.get(test.name, "") for test in self.task.tests]

    @property
    def passed(self) -> int:
        return self.verdicts.count("passed")

    @property
    def score(self) -> float | None:
        return score(self.task.groups, self.result.tests)

    @property
    def fault(self) -> str:
        """The first thing that is wrong, on one line."""
        failed = (test for test in self.result.tests if test.verdict != "passed")
        failure = next((f"{test.verdict} in test {test.name}" for test in failed), "")
        return failure or self.doubt or " ".join(self.result.feedback.split())


def mark(
    submissions: Sequence[Submission], task: Task, runner: Runner, jobs: int | None = None
) -> Iterator[Mark]:
    """In the order of the submissions."""
    programs = [*dict.fromkeys(each.program for each in submissions if not each.fault)]
    check = partial(check_program, task=task, runner=runner, thorough=True)
    results, known = map_in_workers(check, programs, jobs), dict[object, CheckResult]()
    for each in submissions:
        if each.fault:
            yield Mark(each, CheckResult(status="no_code", feedback=each.fault), task)
            continue
        if each.program not in known:
            known[each.program] = next(results)
        yield Mark(each, known[each.program], task)
