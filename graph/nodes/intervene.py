"""Carries out an intervention: a re-prompt, a restart, an escalation or a question to a person."""

from langgraph.types import interrupt

from ...tools.transcripts.events import Intervention
from ..policy import next_turn, stop
from ..visit import Visit


def intervene(visit: Visit) -> None:
    """Recording the intervention is what changes the next prompt, seed or model."""
    decision = visit.decision
    fields = decision.model_dump(include={"action", "role", "cause", "advice"})
    visit.record(Intervention(at=visit.progress.messages, **fields))
    visit.decision = next_turn(visit.run, visit.context)


def human(visit: Visit) -> None:
    """Pauses the run. It is resumed with a word of advice, or with `stop`."""
    best, decision = visit.progress.best, visit.decision
    answer = interrupt(
        {
            "question": "The pair is stuck. Give a word of advice, or say 'stop'.",
            "finding": f"{decision.cause}: {decision.reason}",
            "feedback": best.result.feedback if best else "",
            "program": best.program if best else None,
        }
    )
    decision.advice = str(answer or "").strip()
    if decision.advice.lower() in ("", "stop"):
        visit.decision = stop(visit.progress, decision)
