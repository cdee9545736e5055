"""Asks a model for its opinion of the last messages."""

import asyncio

from ...tools.errors import SetupError
from ...tools.health.judge import ask_judge
from ...tools.transcripts.events import Judgement
from ..visit import Visit
from .testing import take_handed_in


async def judge(visit: Visit) -> None:
    """A judge that fails is recorded, and the run goes on."""
    at = visit.progress.messages
    await asyncio.to_thread(take_handed_in, visit)
    try:
        model = await asyncio.to_thread(visit.model, "judge")
        judgement = await ask_judge(
            model,
            visit.sampling("judge", "judge", model),
            visit.progress.task,
            visit.history,
            at=at,
            prompts=visit.context.templates,
            seconds=visit.seconds_left,
        )
    except SetupError as error:
        judgement = Judgement(at=at, verdict=None, reason=str(error))
    await asyncio.to_thread(visit.record, judgement)
