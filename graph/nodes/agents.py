"""The Designer and the Programmer: one model call each."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage

from ...tools.models.chat import Sampling
from ...tools.models.completion import Completion, estimate_tokens
from ...tools.models.faults import PromptTooLong, Transient
from ...tools.models.stream import complete
from ...tools.tasks.proposals import PROPOSAL_SCHEMA
from ...tools.transcripts.events import Ending, Message
from ..cuts import watch_for
from ..observing import as_message
from ..rewriting import next_gap
from ..step import Step
from ..turns import Speaker, free_prompt, guided_prompt, next_turn

_TOKENS_AROUND_A_MESSAGE = 5
_Ask = Callable[[Sequence[BaseMessage]], Coroutine[Any, Any, Completion]]


async def designer(step: Step) -> None:
    """Proposes tests, plans, or says what to do about a failure."""
    await _speak(step, "designer")


async def programmer(step: Step) -> None:
    """Drafts a program, repairs one, or writes a part of one again."""
    await _speak(step, "programmer")


async def _speak(step: Step, speaker: Speaker) -> None:
    run, progress, context = step.run, step.progress, step.context
    _, name = next_turn(run, progress, context)
    model = await asyncio.to_thread(step.model, speaker)
    sampling = step.sampling(speaker, name, PROPOSAL_SCHEMA if name == "propose" else None)
    gap = next_gap(run, progress, context) if name == "rewrite" else None
    cut = watch_for(name, context.designer_words, sampling.thinking, gap)

    def watch(text: str, piece: str) -> Ending | None:
        opening = gap.opening if gap and text == piece else ""
        step.tell({"type": "text", "text": opening + piece, "first": text == piece})
        return cut(text, piece) if context.rules.cuts_replies else None

    async def ask(prompt: Sequence[BaseMessage]) -> Completion:
        try:
            return await complete(model, prompt, sampling, seconds=step.seconds_left, watch=watch)
        except Transient:
            if not (model.server and model.server.has_died):
                raise
        revived = await asyncio.to_thread(step.model, speaker)
        return await complete(revived, prompt, sampling, seconds=step.seconds_left, watch=watch)

    number, dropped = progress.messages + 1, 0
    step.tell({"type": "speaking", "number": number, "role": speaker, "model": model.name})
    if context.protocol == "free":
        reply, dropped = await _with_what_fits(step, speaker, sampling, ask)
    else:
        started = [AIMessage(gap.opening)] if gap else []
        reply = await ask([*guided_prompt(name, run, progress, context), *started])
    content, wrote = gap.reply(reply.text) if gap else (reply.text, None)
    message = Message(
        number=number,
        role=speaker,
        content=content,
        model=model.name,
        prompt=name,
        ended=reply.ended,
        usage=reply.usage,
        dropped=dropped,
        wrote=wrote,
    )
    step.said.append(as_message(message, reply.id))
    await asyncio.to_thread(step.record, message)


async def _with_what_fits(
    step: Step, speaker: Speaker, sampling: Sampling, ask: _Ask
) -> tuple[Completion, int]:
    """Reply to as much of the chat as fits. Also returns how many messages did not."""
    count = step.progress.messages
    history = step.state["messages"][-count:] if count else []
    room = sampling.context_size - min(sampling.reply_tokens, sampling.context_size // 4)
    room -= sum(estimate_tokens(m.text) for m in free_prompt(speaker, step.run, [], step.context))
    kept = 0
    for message in reversed(history):
        room -= estimate_tokens(str(message.content)) + _TOKENS_AROUND_A_MESSAGE
        if kept and room < 0:
            break
        kept += 1
    while True:
        try:
            prompt = free_prompt(speaker, step.run, history[count - kept :], step.context)
            return await ask(prompt), count - kept
        except PromptTooLong:  # The estimate was too low; the server has the last word.
            if kept <= 1:
                raise
            kept = kept * 3 // 4
