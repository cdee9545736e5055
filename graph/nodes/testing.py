"""Compiles and tests an attempt, and makes the fixes that need no model."""

from ...tools.c.checker import check_program
from ...tools.c.find import find_program
from ...tools.c.fixes import Fix, mechanical_fix
from ...tools.transcripts.events import Attempt
from ..step import Step


def check(step: Step) -> None:
    """Tests the last reply's program, the given one, or a fix, which is kept only if it helps."""
    decision, last, latest = step.decision, step.progress.last, step.progress.latest
    if decision.status:
        return
    if decision.fixes:
        program = decision.program
    else:
        program = find_program(last.content) if last else step.run.given
    result = check_program(program, step.progress.task(step.run), step.host.toolchain())
    if decision.fixes and latest and result.rank <= latest.result.rank:
        return
    earlier = latest.fixes if latest and decision.fixes else []
    at = step.progress.messages
    step.record(Attempt(at=at, program=program, result=result, fixes=earlier + decision.fixes))


def fix(step: Step) -> None:
    """Edits the program where the compiler or a test names the fault outright."""
    if made := available_fix(step):
        step.decision.program, step.decision.fixes = made.program, made.changes


def available_fix(step: Step) -> Fix | None:
    """A fix of the latest attempt, unless it has just been tried."""
    context, latest = step.context, step.progress.latest
    wanted = context.rules.intervenes if context.fixes is None else context.fixes
    if not wanted or not latest or not latest.program or latest.at != step.progress.messages:
        return None
    made = mechanical_fix(latest.program, latest.result, step.run.task)
    return made if made and made.program != step.decision.program else None
