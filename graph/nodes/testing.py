"""Compiles and tests an attempt."""

from ...tools.c.checker import check_program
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
