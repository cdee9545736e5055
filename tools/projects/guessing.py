"""Tests changes one by one, the likeliest first, for one with which all the tests pass."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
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
        self._copies = [tests.new_copy() for _ in range(self.jobs)]
        for copy in self._copies:
            self._idle.put(copy)

    def may_pass(self, guess: Workspace, flags: Sequence[str] = ()) -> bool:
        """A guess may loop for ever, so it gets little longer than the first run took."""
        copy, tests, baseline = self._idle.get(), self._tests, self._baseline
        try:
            trial = copy.run(tests.original, guess, flags, seconds=3 * baseline.seconds + 1)
        finally:
            self._idle.put(copy)
        result = result_of(trial.run, trial.report, baseline.tests, guess)
        return result.status == "passed" and not tests.new_warnings(trial, guess)

    def close(self) -> None:
        for copy in self._copies:
            copy.close()


def best_guess(
    guesses: Sequence[Guess],
    due: int,
    may_pass: Callable[[Guess], bool],
    proved: Callable[[Guess], Attempt | None],
    jobs: int,
    seconds: float,
) -> tuple[Attempt | None, int]:
    """One of the first `due`, with the line changed as its suspect, and how many were tried.

    After a pass, a few more are tried, which may do too.
    """
    deadline, pool = time.monotonic() + seconds, ThreadPoolExecutor(jobs)
    found, tried = list[Attempt](), 0
    try:
        passes = pool.map(lambda e: may_pass(e) if time.monotonic() < deadline else None, guesses)
        while tried < min(due, len(guesses)) and (may := next(passes)) is not None:
            if may and (attempt := proved(guesses[tried])):
                due = due if found else tried + 1 + _TRIES_FOR_A_RIVAL
                found.append(attempt)
            tried += 1
    finally:
        pool.shutdown(cancel_futures=True)
    if not found:
        return None, tried
    best = min(found, key=lambda each: each.is_blind)
    own, lines = best.suspects[0], (each.suspects[0] for each in found)
    rivals = (str(at) for at in lines if (at.file, at.line) != (own.file, own.line))
    is_blind = best.is_blind or tried < min(due, len(guesses))  # Time ran out for the rivals.
    return best.model_copy(update={"alternative": next(rivals, ""), "is_blind": is_blind}), tried
