"""Tests a class's programs on every core, and each distinct program once."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import partial

from ..c.checking.checker import check_program
from ..errors import SetupError
from ..results import CheckResult
from ..runners.runner import Runner
from ..tasks.program import Source
from ..tasks.scoring import score
from ..tasks.task import Task
from .submissions import Submission

_Check = Callable[[Source | None], CheckResult]
_inherited: list[_Check] = []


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
    results, known = _checked(check, programs, jobs or cores()), dict[object, CheckResult]()
    for each in submissions:
        if each.fault:
            yield Mark(each, CheckResult(status="no_code", feedback=each.fault), task)
            continue
        if each.program not in known:
            known[each.program] = next(results)
        yield Mark(each, known[each.program], task)


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _checked(check: _Check, programs: list[Source | None], jobs: int) -> Iterator[CheckResult]:
    if min(jobs, len(programs)) <= 1:
        yield from map(check, programs)
        return
    pool: Executor
    if sys.platform == "linux":
        # Threads would queue for the interpreter. Forking hands over a player, which pickle cannot.
        context = multiprocessing.get_context("fork")
        pool = ProcessPoolExecutor(min(jobs, len(programs)), context, _start_worker, (check,))
        check = _check_in_worker
    else:
        pool = ThreadPoolExecutor(jobs)
    try:
        yield from pool.map(check, programs)
    except BrokenProcessPool as error:
        raise SetupError("A worker was killed, perhaps for memory. Try fewer --jobs.") from error
    finally:
        for worker in (getattr(pool, "_processes", None) or {}).values():
            worker.terminate()  # Ctrl-C would otherwise wait for every endless loop under way.
        pool.shutdown(cancel_futures=True)


def _start_worker(check: _Check) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    _inherited.append(check)


def _check_in_worker(program: Source | None) -> CheckResult:
    return _inherited[0](program)
