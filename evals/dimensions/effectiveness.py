"""Effectiveness: whether the Programmer's replies compile, and how many tests they pass."""

from collections import Counter
from itertools import pairwise

from pydantic import BaseModel

from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Attempt
from .efficiency import best_attempt, final_attempts


class Effectiveness(BaseModel):
    """All `None` for a log whose programs were not run."""

    rounds: int | None = None
    compiled: int | None = None
    compile_errors: int | None = None
    no_code: int | None = None
    errors_resolved: int | None = None
    mechanical_fixes: int | None = None
    tests_passed: int | None = None
    tests: int | None = None


def effectiveness(transcript: Transcript) -> Effectiveness:
    """Measure one conversation."""
    rounds = final_attempts(transcript)
    if not rounds:
        return Effectiveness()
    count = Counter(attempt.result.status for attempt in rounds)
    broken = [each.result.status == "compile_error" for each in rounds if each.program]
    best = best_attempt(transcript)
    return Effectiveness(
        rounds=len(rounds),
        compiled=count["passed"] + count["failed"],
        compile_errors=count["compile_error"],
        no_code=count["no_code"],
        errors_resolved=sum(before and not after for before, after in pairwise(broken)),
        mechanical_fixes=sum(bool(attempt.fixes) for attempt in rounds),
        tests_passed=len(best.result.passed_names) if best else 0,
        tests=max(len(attempt.result.tests) for attempt in transcript.of(Attempt)) or None,
    )
