"""The nodes that build and run code: the tests, the mechanical fixes and the comparison."""

from ...tools.c.autofix.rewrites import WIDENED, wider_integers
from ...tools.c.autofix.search import Candidate, has_edits_to_try, search
from ...tools.results import CheckResult
from ...tools.tester import comparing
from ...tools.transcripts.events import Attempt
from ...tools.workspace.workspace import EditRejected
from ..request import given_program
from ..visit import Visit
from .proofreading import best_guess

_STEPS_TO_COMPARE_A_FIX = 10


def check(visit: Visit) -> None:
    """Tests the last reply, what was given, or a fix, which is kept only if it helps."""
    if visit.decision.status or take_handed_in(visit):
        return
    last = visit.progress.last
    if last and last.purpose == "reproduce":
        visit.record(visit.run.target.reproduce(last.number, last.answer))
    elif attempt := _fixed(visit) if visit.decision.action == "fix" else _replied(visit):
        _record(visit, attempt)


def take_handed_in(visit: Visit) -> bool:
    """Tests a program that an update of the state has brought while the run was paused."""
    if not (program := given_program(visit.state)):
        return False
    files = visit.run.target.files_of(program)
    if visit.progress.untested:
        _record(visit, _replied(visit))
    attempt = visit.run.target.test(visit.progress.messages, files, visit.run.task)
    _record(visit, attempt.model_copy(update={"handed_in": True}))
    return True


def _record(visit: Visit, attempt: Attempt) -> None:
    run, own = visit.run, visit.progress.reproduction
    if own and attempt.result.trusted:
        attempt.result = run.target.test_further(attempt, own)
    if attempt.files is not None and _may_be_repaired(visit, attempt):
        attempt.suspects = run.target.suspects(attempt.files, attempt.result, run.task)
    visit.record(attempt)
    if attempt is run.progress.best:
        _export(visit)


def fix(visit: Visit) -> None:
    """Searches for a fix that needs no model, and hands it on to `check` in the decision."""
    latest, decision, target = visit.progress.latest, visit.decision, visit.run.target
    assert latest and latest.program
    allowed = min(visit.context.search_seconds, visit.seconds_left or float("inf"))
    if visit.progress.dispute(latest):
        wider = wider_integers(latest.program)
        found = Candidate(latest.program, (*latest.fixes,)).rewritten(*wider)
    else:
        found = search(latest.program, target.task, target.runner, allowed)
    decision.program, decision.fixes = found.program, [*found.changes]
    decision.advice = found.suggestion


def wants_fix(visit: Visit) -> bool:
    """Whether the latest attempt may be fixed: once after its tests, and once for an overflow."""
    context, latest, target = visit.context, visit.progress.latest, visit.run.target
    wanted = context.rules.fixes if context.fixes is None else context.fixes
    if not (wanted and target.can_fix and latest and latest.program):
        return False
    progress, before = visit.progress, visit.decision.action
    if latest.at != progress.messages or latest.handed_in or before == "fix":
        return False
    if dispute := progress.dispute(latest):
        overflows = "overflow:" in dispute.report and "type 'int'" in dispute.report
        is_untried = before == "compare" and WIDENED not in latest.fixes
        has_room = visit.state["remaining_steps"] > _STEPS_TO_COMPARE_A_FIX
        return overflows and is_untried and has_room and any(wider_integers(latest.program))
    is_unread = progress.read < progress.messages or not progress.last
    is_new = is_unread and before != "compare" and not (latest.fixes or latest.suggestion)
    return is_new and has_edits_to_try(latest.program, latest.result, target.task)


def compare(visit: Visit) -> None:
    """Stress-tests the base, and with it the earlier programs that pass."""
    run, progress, base = visit.run, visit.progress, visit.progress.base
    assert base
    attempts = [*(each for each in progress.rivals.values() if each.at != base.at), base]
    programs = {each.at: each.program or "" for each in attempts}
    witnesses = {each.at: [w.program or "" for w in progress.witnesses(each)] for each in attempts}
    material = comparing.Material(progress.references, progress.inputs or "", progress.failing)
    for found in comparing.compare(programs, witnesses, material, run.task, run.target.runner):
        known = progress.comparisons.get(found.at)
        if found.at == base.at or not known or known.model_copy(update={"elapsed": 0}) != found:
            visit.record(found)
    _export(visit)


def _export(visit: Visit) -> None:
    """The run folder holds the best work at every moment."""
    run, best = visit.run, visit.progress.best
    for name, data in run.target.export(best and best.files).files.items():
        run.folder.write(name, data)


def _may_be_repaired(visit: Visit, attempt: Attempt) -> bool:
    """Looking for suspect lines costs a build."""
    is_wanted = visit.context.rules.fixes or not attempt.at
    return is_wanted and not attempt.result.trusted and visit.progress.would_build_on(attempt)


def _replied(visit: Visit) -> Attempt:
    run, last, base = visit.run, visit.progress.last, visit.progress.base
    files, unplaced = run.target.given, ""
    if last and last.purpose == "proofread":
        return best_guess(visit)
    if last:
        # A rewrite is whole, since pairwatch has put the other parts around it.
        shown = base.files if base and not last.wrote else None
        try:
            files = run.target.edited(shown, last.answer, last.ended in ("length", "loop", "time"))
        except EditRejected as refusal:
            files, unplaced = None, str(refusal)
    if files is not None:
        return run.target.test(visit.progress.messages, files, run.task)
    result = CheckResult(status="no_code", feedback="" if unplaced else "The reply holds no code.")
    return Attempt(at=visit.progress.messages, files=None, result=result, unplaced=unplaced)


def _fixed(visit: Visit) -> Attempt | None:
    run, decision, latest = visit.run, visit.decision, visit.progress.latest
    if not (latest and run.target.can_fix):
        return None
    attempt = run.target.test(latest.at, run.target.files_of(decision.program or ""), run.task)
    kept_all = attempt.result.passed_names >= latest.result.passed_names
    # A new warning shows a format that no longer fits its value.
    is_warned = len(attempt.result.warnings) > len(latest.result.warnings)
    is_wider = WIDENED in decision.fixes and not is_warned
    if kept_all and (is_wider or attempt.result.fine_rank > latest.result.fine_rank):
        return attempt.model_copy(update={"fixes": decision.fixes, "suggestion": decision.advice})
    return latest.model_copy(update={"suggestion": decision.advice}) if decision.advice else None
