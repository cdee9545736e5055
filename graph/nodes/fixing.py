"""Searches for a fix that needs no model. The `check` node then tests it."""

from ...tools.c.autofix.search import has_edits_to_try, search
from ..visit import Visit


def fix(visit: Visit) -> None:
    """Hands the edited program on in the decision."""
    latest, decision = visit.progress.latest, visit.decision
    assert latest and latest.program
    allowed = min(visit.context.search_seconds, visit.seconds_left or float("inf"))
    found = search(latest.program, visit.run.task, visit.runner, allowed)
    decision.program, decision.fixes = found.program, [*found.changes]
    decision.advice = found.suggestion


def wants_fix(visit: Visit) -> bool:
    """Whether the latest attempt may be fixed. There is one search for each reply."""
    context, latest = visit.context, visit.progress.latest
    wanted = context.rules.intervenes if context.fixes is None else context.fixes
    wanted = wanted and not visit.run.baseline  # A project's attempt is a diff.
    if not wanted or visit.decision.action == "fix" or not latest or not latest.program:
        return False
    is_new = latest.at == visit.progress.messages and not (latest.fixes or latest.suggestion)
    return is_new and has_edits_to_try(latest.program, latest.result, visit.run.task)
