"""The nodes that build and run code: the tests, the mechanical fixes and the comparison."""

from math import inf

from ...tools.results import CheckResult
from ...tools.tester import comparing
from ...tools.tester.solutions import Sandboxes
from ...tools.transcripts.events import Attempt, Reference
from ...tools.workspace.workspace import EditRejected
from ..request import given_program
from ..visit import Visit
from .proofreading import guesses_due

_STEPS_TO_COMPARE_A_FIX = 10


def check(visit: Visit) -> None:
    """Tests the last reply, or else what was given."""
    if visit.decision.status or take_handed_in(visit):
        return
    _test_the_reply(visit)


def take_handed_in(visit: Visit) -> bool:
    """Tests a program that an update of the state has brought while the run was paused."""
    if not (program := given_program(visit.state)):
        return False
    files = visit.run.target.files_of(program)
    if visit.progress.untested:
        _test_the_reply(visit)
    attempt = visit.run.target.test(visit.progress.messages, files, visit.run.task)
    _record(visit, attempt.model_copy(update={"handed_in": True}))
    return True


def _test_the_reply(visit: Visit) -> None:
    last = visit.progress.last
    if last and last.purpose == "reproduce":
        visit.record(visit.run.target.reproduce(last.number, last.answer))
    elif last and last.purpose == "reference":
        with Sandboxes(visit.run.task, visit.run.target.runner) as sandboxes:
            found = sandboxes.references([last.answer])
        python = found[0].python if found else ""
        visit.record(Reference(at=last.number, passes=bool(found), python=python))
    else:
        _record(visit, _replied(visit))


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
    """Searches for a fix that needs no model, and keeps it only if it helps."""
    run, latest = visit.run, visit.progress.latest
    assert latest
    if take_handed_in(visit):
        return
    if fixed := run.target.fix(latest, visit.progress.dispute(latest), run.task, _patience(visit)):
        _record(visit, fixed)


def wants_fix(visit: Visit) -> bool:
    """Whether the latest attempt may be fixed: once after its tests, and after each dispute."""
    progress, latest, before = visit.progress, visit.progress.latest, visit.decision.action
    if not (visit.may_fix and latest) or before == "fix":
        return False
    if dispute := progress.dispute(latest):
        is_due = before == "compare" and visit.state["remaining_steps"] > _STEPS_TO_COMPARE_A_FIX
    else:
        is_unread = progress.read < progress.messages or not progress.last
        is_new = latest.at == progress.messages and not (latest.fixes or latest.suggestion)
        is_due = is_unread and is_new and before != "compare"
    if not is_due or latest.files is None or latest.handed_in:
        return False
    return visit.run.target.may_fix(latest, dispute)


def compare(visit: Visit) -> None:
    """Stress-tests the base, and with it the earlier programs that pass."""
    run, progress, base = visit.run, visit.progress, visit.progress.base
    assert base
    if take_handed_in(visit):
        return
    attempts = [*(each for each in progress.rivals.values() if each.at != base.at), base]
    programs = {each.at: each.program or "" for each in attempts}
    witnesses = {each.at: [w.program or "" for w in progress.witnesses(each)] for each in attempts}
    replies, generator = progress.references, progress.inputs or ""
    sources = {each.at: replies[at] for each in attempts if (at := progress.source(each))}
    material = comparing.Material([*replies.values()], generator, progress.failing, sources)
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


def _patience(visit: Visit) -> float:
    return min(visit.context.search_seconds, visit.seconds_left or inf)


def _may_be_repaired(visit: Visit, attempt: Attempt) -> bool:
    """Looking for suspect lines costs a build."""
    is_wanted = visit.context.rules.fixes or not attempt.at
    return is_wanted and not attempt.result.trusted and visit.progress.would_build_on(attempt)


def _replied(visit: Visit) -> Attempt:
    run, last, base = visit.run, visit.progress.last, visit.progress.base
    files, unplaced = run.target.given, ""
    if last and base and last.purpose == "proofread":
        return run.target.best_change(base, last, guesses_due(visit), _patience(visit))
    if last:
        # A rewrite is whole, since pairwatch has put the other parts around it.
        shown = base.files if base and not last.wrote else None
        try:
            files = run.target.edited(shown, last.answer, last.is_cut_off)
        except EditRejected as refusal:
            files, unplaced = None, str(refusal)
    if files is not None:
        return run.target.test(visit.progress.messages, files, run.task)
    result = CheckResult(status="no_code", feedback="" if unplaced else "The reply holds no code.")
    return Attempt(at=visit.progress.messages, files=None, result=result, unplaced=unplaced)
