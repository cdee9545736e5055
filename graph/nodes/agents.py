"""The Designer and the Programmer. Each carries out a turn, with one model call."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from typing import Any

from langchain_core.messages import BaseMessage

from ...tools.models.chat import Sampling
from ...tools.models.completion import Completion, estimate_tokens
from ...tools.models.faults import PromptTooLong, Transient
from ...tools.models.stream import complete
from ...tools.tasks.proposals import PROPOSAL_SCHEMA
from ...tools.transcripts.events import Ending, Message
from ..turn import Turn
from ..visit import Visit

_TOKENS_AROUND_A_MESSAGE = 5
_Ask = Callable[[Sequence[BaseMessage]], Coroutine[Any, Any, Completion]]


async def speak(visit: Visit) -> None:
    """Send the turn's prompt, stream the reply until it is cut, and record it."""
    turn, context = visit.decision.turn, visit.context
    assert turn
    speaker, gap = turn.speaker, turn.gap
    model = await asyncio.to_thread(visit.model, speaker)
    sampling = visit.sampling(speaker, turn.prompt)
    if turn.goal == "tests":
        sampling = replace(sampling, schema=PROPOSAL_SCHEMA)
    if turn.temperature is not None and getattr(context, f"{speaker}_temperature") is None:
        sampling = replace(sampling, temperature=turn.temperature)

    def watch(text: str, piece: str) -> Ending | None:
        opening = gap.opening if gap and text == piece else ""
        visit.tell({"type": "text", "text": opening + piece, "first": text == piece})
        thinking = sampling.thinking and "</think" not in text
        return turn.cut(text, piece, thinking) if context.rules.cuts_replies else None

    async def ask(prompt: Sequence[BaseMessage]) -> Completion:
        try:
            return await complete(model, prompt, sampling, seconds=visit.seconds_left, watch=watch)
        except Transient:
            if not (model.server and model.server.has_died):
                raise
        revived = await asyncio.to_thread(visit.model, speaker)
        return await complete(revived, prompt, sampling, seconds=visit.seconds_left, watch=watch)

    number = visit.progress.messages + 1
    visit.tell({"type": "speaking", "number": number, "role": speaker, "model": model.name})
    reply, dropped = await _with_what_fits(visit, turn, sampling, ask)
    content, wrote = turn.content(reply.text)
    message = Message(
        number=number,
        role=speaker,
        content=content,
        model=model.name,
        prompt=turn.prompt,
        goal=turn.goal,
        ended=reply.ended,
        usage=reply.usage,
        dropped=dropped,
        wrote=wrote,
    )
    visit.decision.turn = None
    visit.said.append(message.as_langchain(reply.id))
    await asyncio.to_thread(visit.record, message)


async def _with_what_fits(
    visit: Visit, turn: Turn, sampling: Sampling, ask: _Ask
) -> tuple[Completion, int]:
    """The reply, and how many of a chat's earlier messages did not fit in its prompt."""
    history, templates = visit.history if turn.chat else [], visit.context.templates
    room = sampling.context_size - min(sampling.reply_tokens, sampling.context_size // 4)
    room -= sum(estimate_tokens(each.text) for each in turn.messages(templates))
    kept = 0
    for message in reversed(history):
        room -= estimate_tokens(str(message.content)) + _TOKENS_AROUND_A_MESSAGE
        if kept and room < 0:
            break
        kept += 1
    while True:
        try:
            dropped = len(history) - kept
            return await ask(turn.messages(templates, history[dropped:])), dropped
        except PromptTooLong:  # The estimate was too low; the server has the last word.
            if kept <= 1:
                raise
            kept = kept * 3 // 4
