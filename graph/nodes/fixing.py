"""Makes the fixes that need no model. The `check` node then tests them."""

from ...tools.c.fixes import may_be_fixed, mechanical_fix
from ..visit import Visit


def fix(visit: Visit) -> None:
    """Edits the program where the compiler or a test names the fault outright."""
    latest = visit.progress.latest
    assert latest and latest.program
    if made := mechanical_fix(
        latest.program, latest.result, visit.run.task, visit.host.toolchain()
    ):
        visit.decision.program, visit.decision.fixes = made.program, made.changes


def wants_fix(visit: Visit) -> bool:
    """Whether the latest attempt may be fixed. Not once a fix of it has been tried in vain."""
    context, latest = visit.context, visit.progress.latest
    wanted = context.rules.intervenes if context.fixes is None else context.fixes
    wanted = wanted and not visit.run.baseline  # A project's attempt is a diff.
    if not wanted or visit.decision.action == "fix" or not latest or not latest.program:
        return False
    is_new = latest.at == visit.progress.messages
    return is_new and may_be_fixed(latest.program, latest.result, visit.run.task)
