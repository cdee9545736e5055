"""Has the monitor read the last message, and asks the policy what to do about its verdict."""

from langgraph.config import get_config

from ...tools.progress import Progress
from ...tools.transcripts.events import Intervention, Outcome
from ..policy import Decision, decide
from ..visit import Visit
from .testing import take_handed_in, wants_fix

_STEPS_OF_A_FIX = 4


def monitor(visit: Visit) -> None:
    """A message is read once its program has had any mechanical fix."""
    progress, steps_left = visit.progress, visit.state["remaining_steps"]
    if visit.decision.status:
        return
    take_handed_in(visit)
    if steps_left > _STEPS_OF_A_FIX and wants_fix(visit):
        visit.decision = Decision(action="fix")
        return
    if observation := progress.observe():
        visit.record(observation)
    for made in progress.pending:
        if progress.last and progress.last.number > made.at and _answers(made, progress.speaker):
            visit.record(Outcome(at=made.at, helped=_helped(made, progress)))
    # Without a checkpointer, an interrupt would end the run with no result.
    can_ask = get_config().get("configurable", {}).get("__pregel_checkpointer") is not None
    visit.decision = decide(
        visit.run, visit.context, seconds=visit.elapsed, can_ask=can_ask, steps_left=steps_left
    )


def _answers(made: Intervention, speaker: str) -> bool:
    return speaker == (made.role if made.action == "reprompt" else "programmer")


def _helped(made: Intervention, progress: Progress) -> bool:
    """It helped if the tests gained or, for a re-prompt, if the reply to it has no finding."""
    about_tests = made.action != "reprompt" or made.cause in ("stagnation", "regression")
    return progress.gained_at == progress.messages or not (about_tests or progress.verdict.findings)
