"""What a model is told of a failed check."""

import re
from collections.abc import Mapping, Sequence

from ...prompts.templates import render
from .results import TestResult


def feedback_on(tests: Sequence[TestResult], prompts: Mapping[str, str] | None = None) -> str:
    """The first visible failure; else a hidden one, without its input. Empty if all passed."""
    failed = [test for test in tests if test.verdict != "passed"]
    failure = min(failed, key=lambda test: test.hidden, default=None)
    if failure is None or not failure.hidden:
        return failure.detail if failure else ""
    # A sanitizer's own words may hold the hidden input; the line that it names does not.
    line = re.search(r"^Line \d+: .*", failure.detail, re.MULTILINE)
    fault = "memory error or undefined behaviour" if line else failure.verdict.replace("_", " ")
    return render("feedback_hidden", prompts, fault=fault, line=line[0] if line else "")
