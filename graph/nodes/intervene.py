"""Carries out an intervention: a re-prompt, a restart, an escalation or a question to a person."""

from contextlib import nullcontext, suppress

from langgraph.errors import GraphInterrupt
from langgraph.types import interrupt

from ...tools.transcripts.events import Intervention
from ..policy import Decision, is_done, next_turn, stop
from ..request import given_program
from ..visit import Visit
from .testing import take_handed_in


def intervene(visit: Visit) -> None:
    """Recording the intervention is what changes the next prompt, seed or model."""
    decision = visit.decision
    fields = decision.model_dump(include={"action", "role", "cause", "advice"})
    visit.record(Intervention(at=visit.progress.messages, **fields))
    take_handed_in(visit)
    is_over = is_done(visit.progress)
    visit.decision = Decision(action="monitor") if is_over else next_turn(visit.run, visit.context)


def human(visit: Visit) -> None:
    """Pauses the run. It is resumed with a word of advice, with `stop`, or with a program."""
    best, decision, answer = visit.progress.best, visit.decision, ""
    question = {
        "question": "The pair is stuck. Give a word of advice, or say 'stop'.",
        "finding": f"{decision.cause}: {decision.reason}",
        "feedback": best.result.feedback if best else "",
        "program": best.program if best else None,
    }
    with suppress(GraphInterrupt) if given_program(visit.state) else nullcontext():
        answer = interrupt(question)
    decision.advice, has_program = str(answer or "").strip(), take_handed_in(visit)
    if decision.advice.lower() == "stop" or not (decision.advice or has_program):
        visit.decision = stop(visit.progress, decision)
