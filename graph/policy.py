"""The policy: passing tests and spent budgets first, then a table from verdict to action."""

from math import inf
from typing import Literal

from pydantic import BaseModel

from ..tools.errors import SetupError
from ..tools.progress import Progress
from ..tools.tester.inputs import input_space
from ..tools.text import counted
from ..tools.transcripts.events import Remedy, RunStatus
from .context import Context
from .run import Run
from .strategies.tester import passes_alone
from .turn import Speaker, Turn

Action = Literal[
    Speaker, Remedy, "tools", "check", "fix", "compare", "monitor", "judge", "finish", "decline"
]

GOOD_ENDS = ("solved", "unverified")

# For each verdict, the first of these that is left is taken. With none, the strategy goes on.
_RESPONSES: dict[str, tuple[Remedy | Literal["stop"], ...]] = {
    "continue": (),
    "reprompt": ("reprompt",),
    "stop": ("restart", "escalate", "ask", "stop"),
}

# A model's own tests may be wrong, so they are worth one repair and no more.
_ROUNDS_FOR_PROPOSED_TESTS = 2
# The longest way from one decision to the next and on to the end, in steps of the graph.
_STEPS_TO_FINISH = 6
_PASSES_ALONE = (
    "That may be luck: there are few tests, and no second solution confirmed it on further "
    "inputs. Give three examples or more."
)
_FITTED = "The fix was found by trying many, and may be luck. Read it, or give more examples."
_PASSED_BEFORE = "The tests passed before the change too, so they cannot show that it is right."


class Decision(BaseModel):
    """What happens next, with what that node needs."""

    action: Action = "finish"
    status: RunStatus | None = None
    reason: str = ""
    turn: Turn | None = None  # For an agent.
    cut_short: bool = False
    role: str = ""  # These three are for an intervention.
    cause: str = ""
    advice: str = ""


def decide(
    run: Run,
    context: Context,
    *,
    seconds: float = 0,
    can_ask: bool = False,
    steps_left: float = inf,
) -> Decision:
    """A pure function of where the run stands."""
    progress = run.progress
    seconds = max(seconds, progress.seconds)
    if _wants_comparison(run, context) and steps_left > _STEPS_TO_FINISH:
        return Decision(action="compare")
    if context.rules.ends_on_a_pass and is_done(progress):
        turn = _after_a_pass(run, context)
        if turn and not spent_budget(progress, context, seconds, steps_left, turn.speaker):
            return Decision(action=turn.speaker, turn=turn)
        return accept(run, context)
    if spent := spent_budget(progress, context, seconds, steps_left):
        return conclude(progress, "exhausted", spent)
    if _wants_judge(run, progress, context):
        return Decision(action="judge")
    verdict, used = progress.verdict, progress.since_gain
    speaker = progress.speaker
    if not speaker or not context.rules.intervenes or progress.intervention:
        return next_turn(run, context)
    left = {
        "reprompt": used.reprompts.get(speaker, 0) < context.reprompts,
        "restart": used.restarts < context.restarts,
        "escalate": context.escalate_to is not None and not progress.escalated,
        "ask": context.ask and can_ask,
        "stop": True,
    }
    response = next((each for each in _RESPONSES[verdict.action] if left[each]), None)
    if response is None:
        return next_turn(run, context)
    finding = verdict.findings[0]
    trouble = Decision(role=speaker, cause=finding.kind, reason=verdict.reason)
    if response == "stop":
        return stop(progress, trouble)
    advice = verdict.advice if response == "reprompt" else ""
    return trouble.model_copy(update={"action": response, "advice": advice})


def after_a_reply(progress: Progress) -> Decision:
    """Its calls are answered or its code is tested, and then the monitor reads it."""
    action = "tools" if progress.unanswered else "check" if progress.untested else "monitor"
    return Decision(action=action)


def next_turn(run: Run, context: Context) -> Decision:
    turn = context.strategy(run).next(run.progress)
    return Decision(action=turn.speaker, turn=turn)


def stop(progress: Progress, trouble: Decision) -> Decision:
    return conclude(progress, "stopped", f"Stopped for {trouble.cause}. {trouble.reason}")


def accept(run: Run, context: Context) -> Decision:
    """End the run with a program that will do, although a turn may still be due."""
    missed = _after_a_pass(run, context)
    decision = conclude(run.progress, "exhausted", "", missed)
    return decision.model_copy(update={"cut_short": bool(missed)})


def fail(run: Run, context: Context, error: Exception, reason: str) -> Decision:
    """Testing a program further is optional, and so is no reason to lose its pass."""
    if not (
        context.rules.ends_on_a_pass and is_done(run.progress) and isinstance(error, SetupError)
    ):
        return Decision(status="error", reason=reason)
    decision = accept(run, context)
    decision.reason += f" It could not be tested further: {reason}"
    return decision


def _after_a_pass(run: Run, context: Context) -> Turn | None:
    return None if run.progress.accepted else context.strategy(run).after_a_pass(run.progress)


def conclude(
    progress: Progress, status: RunStatus, why: str, missed: Turn | None = None
) -> Decision:
    """End the run. A program that will do outranks `why`."""
    best = progress.best
    why = " ".join([why, *progress.shortages.values()])
    if best is None:
        return Decision(status=status, reason=f"{why} No reply held a program.")
    result, unchanged = best.result, progress.awaits_change(best)
    if unchanged and (progress.setup.change or not progress.works(best)):
        return Decision(status=status, reason=f"{why} The program is unchanged.")
    if result.doubt:
        return Decision(status="unverified", reason=f"The tests pass, but {result.doubt}")
    if not progress.works(best):
        return Decision(status=status, reason=f"{why} Best program: {result.summary}.")
    if progress.setup.verifies:
        source = f"of message {best.at}" if best.at and not best.handed_in else "that was given"
        reason = f"The program {source} passes every test{' once fixed' if best.fixes else ''}."
        found, is_doubted = progress.comparison(best), bool(progress.dispute(best))
        if best.may_be_luck and not (found and found.agreeing and found.inputs):
            reason, is_doubted = f"{reason} {_FITTED}", True
        if not is_doubted and passes_alone(progress, missed):
            return Decision(status="unverified", reason=f"{reason} {_PASSES_ALONE}")
        if progress.setup.change and progress.first and progress.first.result.trusted:
            reason, is_doubted = f"{reason} {_PASSED_BEFORE}", True
        status = "unverified" if is_doubted else "solved"
        return Decision(status=status, reason=reason + _cross_check(progress))
    if progress.reproduction:
        return Decision(
            status="unverified",
            reason=f"Your tests pass, but the Designer's own still fails. {result.feedback}",
        )
    reason = "The program builds and runs, but the task has no tests of yours."
    reason += " It is unchanged." if unchanged else ""
    if proposed := len(result.tests) - 1:
        passed = len(result.passed_names) - 1
        reason += f" It passes {passed} of the {proposed} that a model proposed."
    return Decision(status="unverified", reason=reason + _cross_check(progress))


def _cross_check(progress: Progress) -> str:
    """What further inputs and independent solutions say of the best program."""
    found = progress.comparison(progress.best)
    if not (found and found.inputs):
        return ""
    said = ""
    if found.agreeing and not (found.dispute and found.dispute.stands):
        said = f" {found.agreeing + 1} of {found.references + 1} independent solutions, this one"
        said += f" included, agree on {counted(found.inputs, 'further input')}."
    return said + (f" In doubt: {found.dispute.summary}" if found.dispute else "")


def is_done(progress: Progress) -> bool:
    best = progress.best
    if best is None or not progress.answers(best):
        return False
    return best.result.status == "passed" or progress.rounds >= _ROUNDS_FOR_PROPOSED_TESTS


def spent_budget(
    progress: Progress,
    context: Context,
    seconds: float = 0,
    steps_left: float = inf,
    speaker: Speaker = "programmer",
) -> str:
    """Why the speaker may have no more turns, if so. Only the Programmer's are rounds."""
    for used, limit, unit in (
        (progress.rounds, context.max_rounds if speaker == "programmer" else None, "round"),
        (progress.output_tokens, context.max_tokens, "token"),
        (seconds, context.max_seconds, "second"),
    ):
        if limit is not None and used >= limit:
            return f"The budget of {limit:.10g} {unit if limit == 1 else f'{unit}s'} is spent."
    return "LangGraph's recursion limit is near." if steps_left <= _STEPS_TO_FINISH else ""


def _wants_comparison(run: Run, context: Context) -> bool:
    progress = run.progress
    if context.cross_check == "off" or not (context.rules.ends_on_a_pass and progress.uncompared):
        return False
    return bool(progress.references) or (not progress.accepted and input_space(run.task).can_make)


def _wants_judge(run: Run, progress: Progress, context: Context) -> bool:
    if progress.judged == progress.messages or context.judge_when == "off":
        return False
    # A judge of under 3B parameters misses most trouble.
    worth_asking = progress.verdict.unsure and context.rules.intervenes and "judge" not in run.small
    return context.judge_when == "always" or worth_asking
