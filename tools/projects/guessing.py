"""Tests changes one by one, the likeliest first, for one with which all the tests pass."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue

from ..transcripts.events import Attempt, Guess
from ..workers import cores
from ..workspace.workspace import Workspace
from .testing import Baseline, ProjectTests
from .verdicts import result_of
from .working_copy import WorkingCopy

_TRIES_FOR_A_RIVAL = 30
_MOST_JOBS, _QUICK_SECONDS = 4, 5  # A longer build may use all the cores itself.


class Tries:
    """Copies of a project, in which `jobs` guesses can be tested at once. Close it when done."""

    def __init__(self, tests: ProjectTests, baseline: Baseline) -> None:
        self.jobs = min(cores(), _MOST_JOBS) if baseline.seconds < _QUICK_SECONDS else 1
        self._tests, self._baseline, self._idle = tests, baseline, SimpleQueue[WorkingCopy]()
        for _ in range(self.jobs):
            self._idle.put(tests.new_copy())

    def may_pass(self, guess: Workspace) -> bool:
        """A guess may loop for ever, so it gets little longer than the first run took."""
        copy, tests, baseline = self._idle.get(), self._tests, self._baseline
        try:
            trial = copy.run(tests.original, guess, seconds=3 * baseline.seconds + 1)
        finally:
            self._idle.put(copy)
        result = result_of(trial.run, trial.report, baseline.tests, guess)
        return result.status == "passed" and not tests.new_warnings(trial, guess)

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()


def best_guess(
    guesses: Sequence[Guess],
    may_pass: Callable[[Guess], bool],
    proved: Callable[[Guess], Attempt | None],
    jobs: int,
    seconds: float,
) -> Attempt | None:
    """Its suspect is the line changed. After a pass, a few more are tried, which may do too."""
    deadline, pool = time.monotonic() + seconds, ThreadPoolExecutor(jobs)
    try:
        passes = pool.map(lambda each: time.monotonic() < deadline and may_pass(each), guesses)
        tried = (proved(each) if may else None for each, may in zip(guesses, passes, strict=True))
        if not (first := next(filter(None, tried), None)):
            return None
        found = [first, *filter(None, islice(tried, _TRIES_FOR_A_RIVAL))]
    finally:
        pool.shutdown(cancel_futures=True)
    best = min(found, key=lambda each: each.is_blind)
    own, lines = best.suspects[0], (each.suspects[0] for each in found)
    rivals = (str(at) for at in lines if (at.file, at.line) != (own.file, own.line))
    return best.model_copy(update={"alternative": next(rivals, "")})
