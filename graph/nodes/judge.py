"""Asks a model for its opinion of the last messages."""

import asyncio

from ...tools.errors import SetupError
from ...tools.health.judge import OPINION_SCHEMA, ask_judge
from ...tools.transcripts.events import Judgement
from ..step import Step


async def judge(step: Step) -> None:
    """A judge that fails is recorded, and the run goes on."""
    at = step.progress.messages
    try:
        judgement = await ask_judge(
            await asyncio.to_thread(step.model, "judge"),
            step.sampling("judge", "judge", OPINION_SCHEMA),
            step.run.task.statement,
            step.state["messages"][-at:],
            at=at,
            prompts=step.context.templates,
            seconds=step.seconds_left,
        )
    except SetupError as error:
        judgement = Judgement(at=at, verdict=None, reason=str(error))
    await asyncio.to_thread(step.record, judgement)
