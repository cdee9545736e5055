"""The Designer and the Programmer. Each carries out a turn, with one model call."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from itertools import count, islice
from typing import Any

from langchain_core.messages import BaseMessage

from ...tools.models.call import Call
from ...tools.models.chat import SILENCE_SECONDS
from ...tools.models.choosing import suitable_model
from ...tools.models.faults import CannotLoad, PromptTooLong, StartRefused, Transient
from ...tools.models.model import TOKENS_AROUND_A_MESSAGE, Completion, Model, Sampling
from ...tools.models.quirks import may_be_thinking, think_option
from ...tools.models.server import listed_as
from ...tools.models.stream import offered
from ...tools.text import estimate_tokens
from ...tools.transcripts.events import Ending, Message
from ..calls import as_messages, calls_in, within
from ..policy import after_a_reply
from ..turn import Turn
from ..visit import Visit
from .proofreading import proofreading
from .testing import take_handed_in

log = logging.getLogger("pairwatch")

_Ask = Callable[[Sequence[BaseMessage]], Coroutine[Any, Any, Completion]]


async def speak(visit: Visit) -> None:
    """Carry out the turn, in another way if the server cannot, and record the reply."""
    turn = visit.decision.turn
    if await asyncio.to_thread(take_handed_in, visit) or not turn:
        visit.decision = after_a_reply(visit.progress)
        return
    revived = False
    while True:
        model = await asyncio.to_thread(visit.model, turn.speaker)
        try:
            return await _take_turn(visit, turn, model)
        except StartRefused:
            if not (turn.gap or turn.goal == "proofread"):
                raise
            turn = visit.context.strategy(visit.run).turn(visit.progress, "repair", "repair")
        except CannotLoad:
            if not await asyncio.to_thread(_take_smaller, visit, turn, model):
                raise
        except Transient:
            if revived or not (model.server and model.server.has_died):
                raise
            revived = True


async def _take_turn(visit: Visit, turn: Turn, model: Model) -> None:
    context, speaker, progress = visit.context, turn.speaker, visit.progress
    sampling = _sampling(visit, turn, model)
    steps = progress.steps if progress.speaker == speaker else []
    steps = steps and within(steps, _room(visit, turn, sampling))
    has_tools = turn.has_tools and context.step_limit > 0
    may_call = has_tools and sum(bool(s.tool_call_id) for s in steps) < context.step_limit

    def request(
        turn: Turn, model: Model, sampling: Sampling, history: Sequence[BaseMessage] = ()
    ) -> Call:
        def cut(text: str, piece: str) -> Ending | None:
            if not context.rules.cuts_replies:
                return None
            return turn.cut(text, piece, may_be_thinking(model, sampling, text, bool(turn.gap)))

        natively, more = may_call and model.calls_tools, list[str]()
        if has_tools:
            history = as_messages(steps, context.templates, natively, may_call)
            more = ["tools"] if model.calls_tools else ["tools", "tools_as_text"]
        prompt = turn.messages(context.templates, history, more)
        tools = offered(model, visit.run.target.tools(None) if natively else [])
        return Call(model, prompt, sampling, visit.seconds_left, cut, (), tools)

    async def ask(history: Sequence[BaseMessage]) -> Completion:
        call = request(turn, model, sampling, history)
        if turn.goal == "proofread":
            return await proofreading(visit, call)

        def show(text: str, piece: str) -> Ending | None:
            first, opening = text == piece, turn.gap.opening if turn.gap else ""
            visit.run.stopwatch.switch("writing")
            visit.emit({"type": "text", "text": opening * first + piece, "first": first})
            return call.watch(text, piece)

        may_send = context.parallel > 1 and not steps
        if may_send and (again := context.strategy(visit.run).again(progress, turn)):
            its = await asyncio.to_thread(visit.model, again.speaker)
            left = context.max_rounds - progress.rounds - (speaker == "programmer")
            later = islice(count(again.prompt == turn.prompt), max(left, 0))
            early = (request(again, its, _sampling(visit, again, its, n)) for n in later)
            visit.run.ahead.send(early, call, context.parallel - 1)
        return await visit.run.ahead.complete(replace(call, watch=show))

    if model.server and not model.replies:  # A stored reply needs no model.
        patience = visit.seconds_left or SILENCE_SECONDS
        size, thinks = sampling.context_size, model.can_think and think_option(model, sampling)
        await asyncio.to_thread(model.server.load, model.tag, size, bool(thinks), patience)
    number = visit.progress.messages + 1
    about = {"number": number, "role": speaker, "model": model.name, "goal": turn.goal}
    visit.emit({"type": "speaking", "prompt": turn.prompt} | about)
    reply, dropped = await _with_what_fits(visit, turn, sampling, ask)
    content, wrote = turn.content(reply.text)
    calls = ([*map(dict, reply.tool_calls)] or calls_in(reply.text, number)) if may_call else []
    message = Message(
        number=number,
        role=speaker,
        content=content,
        model=model.name,
        prompt=turn.prompt,
        goal="look" if calls else turn.goal,
        tool_calls=calls,
        ended=reply.ended,
        usage=reply.usage,
        limit=_limit_reached(speaker, model, sampling, reply),
        quirks=sorted(model.quirks),
        dropped=dropped,
        wrote=wrote,
        guesses=reply.guesses,
    )
    visit.said.append(message.as_langchain(reply.id))
    await asyncio.to_thread(visit.record, message)
    visit.decision = after_a_reply(visit.progress)


def _sampling(visit: Visit, turn: Turn, model: Model, later: int = 0) -> Sampling:
    sampling = visit.sampling(turn.speaker, turn.prompt, model, later)
    is_chosen = getattr(visit.context, f"{turn.speaker}_temperature") is not None
    usual = sampling.temperature if is_chosen or turn.temperature is None else turn.temperature
    return replace(sampling, temperature=usual, schema=turn.reply_schema)


async def _with_what_fits(
    visit: Visit, turn: Turn, sampling: Sampling, ask: _Ask
) -> tuple[Completion, int]:
    """The reply, and how many of a chat's earlier messages did not fit in its prompt."""
    history = visit.history[visit.progress.restarted_at :] if turn.chat else []
    room = _room(visit, turn, sampling)
    kept = 0
    for message in reversed(history):
        room -= estimate_tokens(str(message.content)) + TOKENS_AROUND_A_MESSAGE
        if kept and room < 0:
            break
        kept += 1
    # A server reads all of a prompt again whose start has moved, so that moves in strides.
    stride = 2 ** max((kept // 3).bit_length() - 1, 0)
    kept -= (kept - len(history)) % stride
    while True:
        # Some chat templates refuse a conversation that opens with the model's own words.
        kept -= 1 < kept < len(history) and history[-kept].name == turn.speaker
        try:
            dropped = len(history) - kept
            return await ask(history[dropped:]), dropped
        except PromptTooLong:  # The estimate was too low; the server has the last word.
            if kept <= 1:
                raise
            kept = kept * 3 // 4


def _room(visit: Visit, turn: Turn, sampling: Sampling) -> int:
    """The tokens that are left for earlier messages."""
    room = sampling.context_size - min(sampling.reply_tokens, sampling.context_size // 4)
    return room - sum(estimate_tokens(each.text) for each in turn.messages(visit.context.templates))


def _limit_reached(role: str, model: Model, sampling: Sampling, reply: Completion) -> str:
    """What stood in the way of a longer reply. A spent budget is reported as such, elsewhere."""
    spent, setting = reply.usage.output_tokens, f"{role}_reply_tokens"
    if reply.ended != "length" or (sampling.budget is not None and spent >= sampling.budget):
        return ""
    if spent >= sampling.reply_tokens:
        return setting
    if model.server:
        return f"{role}_context_size, which bounds {setting}"
    return f"the {'context size of the server' if model.endpoint else 'limit of the model'} itself"


def _take_smaller(visit: Visit, turn: Turn, model: Model) -> bool:
    """Replace a model that does not load, if it was pairwatch that chose it."""
    if not model.server or visit.context.choice(visit.run.part(turn.speaker, visit.context)):
        return False
    smaller = suitable_model(model.server, smaller_than=listed_as(model.tag))
    if smaller:
        log.warning("%s does not load; using %s.", model.name, smaller)
        visit.replace_model(model.name, smaller)
    return bool(smaller)
