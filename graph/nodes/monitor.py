"""Reads the last message for signs of trouble, and asks the policy what to do."""

from langgraph.config import get_config

from ...tools.transcripts.events import Intervention, Observation, Outcome
from ..observing import observe, weigh
from ..policy import Decision, decide
from ..step import Step
from .testing import available_fix

_STEPS_OF_A_FIX = 4


def monitor(step: Step) -> None:
    """A message is read once its program has had any mechanical fix."""
    progress, health, steps_left = step.progress, step.health, step.state["remaining_steps"]
    if step.decision.status:
        return
    unread = health.seen < progress.messages or not progress.last
    if unread and steps_left > _STEPS_OF_A_FIX and available_fix(step):
        step.decision = Decision(action="fix")
        return
    watcher = step.monitor()
    known = health.verdict.findings if not unread else []
    if observe(watcher, progress, health) | weigh(watcher, progress, health):
        health.memory = watcher.state
        if health.verdict.findings != known:
            step.record(Observation(at=health.seen, findings=health.verdict.findings))
    for made in progress.pending:
        if progress.last and progress.last.number > made.at and progress.last.role == made.role:
            step.record(Outcome(at=made.at, helped=_helped(made, step)))
    progress.seconds = step.elapsed
    # Without a checkpointer, an interrupt would end the run with no result.
    can_ask = get_config().get("configurable", {}).get("__pregel_checkpointer") is not None
    step.decision = decide(
        step.run, progress, health, step.context, can_ask=can_ask, steps_left=steps_left
    )


def _helped(made: Intervention, step: Step) -> bool:
    """It helped if the tests gained or, for a re-prompt, if the fault named did not recur."""
    about_tests = made.action != "reprompt" or made.cause in ("stagnation", "regression")
    recurred = any(each.kind == made.cause for each in step.health.verdict.findings)
    return step.progress.gained_at == step.progress.messages or not (about_tests or recurred)
