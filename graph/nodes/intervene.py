"""Carries out a rung of the ladder, and asks a person when that is the rung."""

from langgraph.types import interrupt

from ...tools.transcripts.events import Intervention
from ..policy import Decision, stop
from ..step import Step
from ..turns import next_turn


def intervene(step: Step) -> None:
    """Recording the intervention is what changes the next prompt, seed or model."""
    decision = step.decision
    fields = decision.model_dump(include={"action", "role", "cause", "advice"})
    step.record(Intervention(at=step.progress.messages, **fields))
    if decision.action != "reprompt":
        watcher = step.monitor()
        watcher.restart()
        step.health.memory = watcher.state
    step.decision = Decision(action=next_turn(step.run, step.progress, step.context)[0])


def human(step: Step) -> None:
    """Pauses the run. It is resumed with a word of advice, or with `stop`."""
    best, decision = step.progress.best, step.decision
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
        step.decision = stop(step.run, step.progress, decision)
