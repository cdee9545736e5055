"""Compiles and tests an attempt."""

from ...tools.c.checking.checker import check_program
from ...tools.c.checking.coverage import suspect_lines
from ...tools.progress import Progress
from ...tools.projects.baseline import Baseline
from ...tools.projects.guards import refuse_evasion
from ...tools.projects.snapshot import snapshot_of
from ...tools.results import CheckResult
from ...tools.transcripts.events import Attempt
from ...tools.workspace.patches import EditRejected
from ...tools.workspace.workspace import Workspace
from ..projects import write_changes
from ..visit import Visit


def check(visit: Visit) -> None:
    """Tests the last reply's program, the given one, or a fix, which is kept only if it helps."""
    decision, progress, latest = visit.decision, visit.progress, visit.progress.latest
    if decision.status:
        return
    if visit.run.baseline:
        return _check_project(visit, visit.run.baseline)
    if decision.action == "fix":
        program, unplaced = decision.program, ""
    else:
        program, unplaced = _edited(progress) if progress.last else (visit.run.given, "")
    task, runner = visit.run.tested_task(progress), visit.runner
    result = check_program(program, task, runner)
    attempt = Attempt(at=progress.messages, program=program, result=result, unplaced=unplaced)
    if decision.action == "fix" and latest:
        kept_all = result.passed_names >= latest.result.passed_names
        if kept_all and result.fine_rank > latest.result.fine_rank:
            attempt.fixes = decision.fixes
        elif decision.advice:
            attempt = latest.model_copy()
        else:
            return
        attempt.suggestion = decision.advice
    if attempt.program and visit.context.rules.intervenes and attempt.result.status != "passed":
        attempt.suspects = suspect_lines(attempt.program, attempt.result, task, runner)
    visit.record(attempt)


def _edited(progress: Progress) -> tuple[str | None, str]:
    """The program after the last reply, or else why that could not be applied."""
    last, base = progress.last, progress.base
    assert last
    # A rewrite is whole, since pairwatch has put the other parts around it.
    shown = base.program if base and not last.wrote else None
    try:
        edited = Workspace.of(shown).apply(last.answer)
    except EditRejected as refusal:
        return None, str(refusal)
    return edited and edited.program, ""


def _check_project(visit: Visit, baseline: Baseline) -> None:
    """The attempt's program is its diff against the project as it was copied."""
    run, progress, last = visit.run, visit.progress, visit.progress.last
    snapshot, unplaced = snapshot_of(run.folder, baseline), ""
    diff, result = run.given, baseline.result
    if last:
        start, _ = run.starting_point(progress, last.purpose == "draft")
        diff, result = None, CheckResult(status="no_code", feedback="The reply holds no edit.")
        try:
            if edited := snapshot.workspace(start).apply(last.answer):
                refuse_evasion(snapshot.original, edited)
                diff = snapshot.diff(edited)
        except EditRejected as refusal:
            unplaced = str(refusal)
    if diff == run.given:
        result = baseline.result
    elif diff is not None:
        result = visit.host.bench(run.folder).test(snapshot, baseline, diff)
    attempt = Attempt(at=progress.messages, program=diff, result=result, unplaced=unplaced)
    visit.record(attempt)
    if attempt is progress.best:
        write_changes(run, visit.folder, diff or "")
