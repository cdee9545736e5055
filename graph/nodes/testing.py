"""Compiles and tests an attempt, and makes the fixes that need no model."""

from ...tools.c.checker import check_program
from ...tools.c.fixes import may_be_fixed, mechanical_fix
from ...tools.c.patches import Unplaced
from ...tools.c.workspace import Workspace
from ...tools.progress import Progress
from ...tools.transcripts.events import Attempt
from ..visit import Visit


def check(visit: Visit) -> None:
    """Tests the last reply's program, the given one, or a fix, which is kept only if it helps."""
    decision, progress, latest = visit.decision, visit.progress, visit.progress.latest
    if decision.status:
        return
    if decision.action == "fix":
        program, unplaced = decision.program, ""
    else:
        program, unplaced = _edited(progress) if progress.last else (visit.run.given, "")
    result = check_program(program, visit.run.tested_task(progress), visit.host.toolchain())
    attempt = Attempt(at=progress.messages, program=program, result=result, unplaced=unplaced)
    if decision.action == "fix" and latest:
        kept_all = result.passed_names >= latest.result.passed_names
        if not kept_all or result.rank <= latest.result.rank:
            return
        attempt.fixes, decision.action = latest.fixes + decision.fixes, "check"
    visit.record(attempt)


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
    if not wanted or visit.decision.action == "fix" or not latest or not latest.program:
        return False
    is_new = latest.at == visit.progress.messages
    return is_new and may_be_fixed(latest.program, latest.result, visit.run.task)


def _edited(progress: Progress) -> tuple[str | None, str]:
    """The program after the last reply, or else why that could not be applied."""
    last, base = progress.last, progress.base
    assert last
    # A rewrite is whole, since pairwatch has put the other parts around it.
    shown = base.program if base and not last.wrote else None
    try:
        edited = Workspace.of(shown).apply(last.content)
    except Unplaced as refusal:
        return None, str(refusal)
    return edited and edited.program, ""
