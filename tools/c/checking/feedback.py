"""What a model is told of a check."""

from collections.abc import Mapping

from ....prompts.templates import render
from ...results import CheckResult


def feedback_on(result: CheckResult, prompts: Mapping[str, str] | None = None) -> str:
    """The first visible failure, or else a hidden one without its input; then any warnings."""
    if result.doubt:
        return render("feedback_constant", prompts)
    failed = [test for test in result.tests if test.verdict != "passed"]
    failure = min(failed, key=lambda test: test.hidden, default=None)
    if failure is None:
        return result.feedback
    told = failure.detail
    if failure.hidden:
        # Its detail holds its input and its answer. The program's own line holds neither.
        line = failure.source_line
        fault = "memory error or undefined behaviour" if line else failure.verdict.replace("_", " ")
        told = render("feedback_hidden", prompts, fault=fault, line=line)
    return "\n".join([told, *result.warnings])
