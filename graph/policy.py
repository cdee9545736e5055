"""The policy: one pure function from findings, test history and budget to an action."""

from typing import Any, Literal

from pydantic import BaseModel

from ..tools.health.advice import advice_for
from ..tools.health.findings import Finding, Verdict
from ..tools.transcripts.events import Remedy, RunStatus
from .context import Context
from .progress import Progress, works
from .rewriting import next_gap
from .run import Run
from .turns import Speaker, next_turn

Action = Literal[Speaker, Remedy, "check", "fix", "monitor", "judge", "finish"]

GOOD_ENDS = ("solved", "unverified")
# A model's own tests may be wrong, so they are worth one repair and no more.
_ROUNDS_FOR_PROPOSED_TESTS = 2
# The longest way from one decision to the next and on to the end, in steps of the graph.
_STEPS_TO_FINISH = 6


class Health(BaseModel):
    """The monitor's memory, and its verdict on message `seen`."""

    memory: dict[str, Any] = {}
    seen: int = 0
    verdict: Verdict = Verdict()
    measured: bool = False  # Whether the verdict had findings before the judge spoke.
    weighed: int = 0  # The last message on which the judge was heard.


class Decision(BaseModel):
    """What happens next. `program` and `fixes` carry a mechanical fix to its test."""

    action: Action = "finish"
    status: RunStatus | None = None
    reason: str = ""
    role: str = ""
    cause: str = ""
    advice: str = ""
    program: str | None = None
    fixes: list[str] = []


def decide(
    run: Run,
    progress: Progress,
    health: Health,
    context: Context,
    *,
    can_ask: bool = False,
    steps_left: int = 10_000,
) -> Decision:
    """Success comes first, then the budgets, the judge and the ladder; otherwise, carry on."""
    if context.rules.ends_on_a_pass and _is_done(run, progress):
        return conclude(run, progress, "exhausted", "")
    if spent := _spent_budget(progress, context, steps_left):
        return conclude(run, progress, "exhausted", spent)
    if _wants_judge(run, progress, health, context):
        return Decision(action="judge")
    answered = any(each.at == progress.messages for each in progress.pending)
    if context.rules.intervenes and progress.last and not answered:
        if progress.last.role == "designer":
            decision = _mind_designer(progress, health, context)
        else:
            decision = _mind_programmer(run, progress, health, context, can_ask)
        if decision:
            return decision
    return Decision(action=next_turn(run, progress, context)[0])


def conclude(run: Run, progress: Progress, status: RunStatus, why: str) -> Decision:
    """End the run. A program that will do outranks `why`, unless that is an error."""
    best = progress.best
    unchanged = best is not None and progress.awaits_change(best, run)
    if best and status != "error" and works(best, run) and not (unchanged and run.change):
        if run.task.verifies:
            source = f"of message {best.at}" if best.at else "that was given"
            return Decision(status="solved", reason=f"The program {source} passes every test.")
        reason = "The program builds and runs, but the task has no tests of yours."
        if unchanged:
            reason += " It is unchanged."
        if proposed := len(best.result.tests) - 1:
            passed = len(best.result.passed_names) - 1
            reason += f" It passes {passed} of the {proposed} that a model proposed."
        return Decision(status="unverified", reason=reason)
    kept = f" Best program: {best.result.summary}." if best else " No reply held a program."
    if unchanged:
        kept = " The program is unchanged."
    return Decision(status=status, reason=why if status == "error" else why + kept)


def _is_done(run: Run, progress: Progress) -> bool:
    best = progress.best
    if best is None or not progress.answers(best, run):
        return False
    return best.result.status == "passed" or progress.rounds >= _ROUNDS_FOR_PROPOSED_TESTS


def _spent_budget(progress: Progress, context: Context, steps_left: int) -> str:
    for used, limit, unit in (
        (progress.rounds, context.max_rounds, "rounds"),
        (progress.output_tokens, context.max_tokens, "tokens"),
        (progress.seconds, context.max_seconds, "seconds"),
    ):
        if limit is not None and used >= limit:
            return f"The budget of {limit:.10g} {unit} is spent."
    return "LangGraph's recursion limit is near." if steps_left <= _STEPS_TO_FINISH else ""


def _wants_judge(run: Run, progress: Progress, health: Health, context: Context) -> bool:
    if health.weighed == progress.messages or context.judge_when == "off":
        return False
    # A small model's verdicts were no better than chance.
    worth_asking = health.verdict.unsure and context.rules.intervenes and "judge" not in run.small
    return context.judge_when == "always" or worth_asking


def _mind_designer(progress: Progress, health: Health, context: Context) -> Decision | None:
    """A failing Designer is re-prompted, and then passed over: the Programmer may still succeed."""
    findings = health.verdict.findings
    if progress.last and progress.last.prompt == "hint":
        return None  # A second hint costs half as much as the rewrite that it is for.
    if findings and progress.ladder.reprompts.get("designer", 0) < context.reprompts:
        return _remedy("reprompt", "designer", findings[0], health.verdict.advice)
    return None


def _mind_programmer(
    run: Run, progress: Progress, health: Health, context: Context, can_ask: bool
) -> Decision | None:
    """The ladder. Each gain in tests puts the run back at its foot."""
    if progress.gained_at == progress.messages:
        return None
    findings = health.verdict.findings
    if progress.base and progress.base.at == progress.messages and not progress.futile_repairs:
        # A fresh start may begin below the best, and gets its repair before it is compared.
        findings = [each for each in findings if each.kind not in ("regression", "stagnation")]
    if next_gap(run, progress, context):
        if _draft_would_not_fit(progress, context):
            return None
        # It has not seen the version that worked, and each rewrite starts from that one anyway.
        findings = [each for each in findings if each.kind != "regression"]
    finding = findings[0] if findings else None
    if finding and progress.ladder.reprompts.get("programmer", 0) < context.reprompts:
        return _remedy("reprompt", "programmer", finding, advice_for(finding, context.templates))
    if not health.measured:
        finding = None  # The judge's opinion alone is worth a re-prompt and no more.
    stuck = finding or progress.futile_repairs >= context.repairs
    afresh = stuck or _drafts_are_better(run, progress, context)
    if afresh and progress.ladder.restarts < context.restarts:
        return _remedy("restart", "programmer", finding)
    if stuck and context.escalate_to and not progress.escalated:
        return _remedy("escalate", "programmer", finding)
    if finding is None:
        return None
    if context.ask and can_ask:
        return _remedy("ask", "programmer", finding)
    return stop(run, progress, _remedy("ask", "programmer", finding))


def _drafts_are_better(run: Run, progress: Progress, context: Context) -> bool:
    """A model that has wasted its repairs gets no more for now, except for a compile error."""
    compiles = progress.base is not None and progress.base.result.status == "failed"
    return compiles and not run.given and progress.ladder.futile_repairs >= context.repairs


def _draft_would_not_fit(progress: Progress, context: Context) -> bool:
    """The last tokens of a budget can still buy a part, where a whole program would be cut off."""
    limit = context.max_tokens
    return limit is not None and limit - progress.output_tokens < progress.draft_tokens


def stop(run: Run, progress: Progress, trouble: Decision) -> Decision:
    """End the run because of a finding."""
    return conclude(run, progress, "stopped", f"Stopped for {trouble.cause}: {trouble.reason}")


def _remedy(action: Remedy, role: str, finding: Finding | None, advice: str = "") -> Decision:
    cause, evidence = (finding.kind, finding.evidence) if finding else ("stagnation", "")
    return Decision(action=action, role=role, cause=cause, reason=evidence, advice=advice)
