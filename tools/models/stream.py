"""One model call: streamed, watched, cut when enough has come, and retried on a passing fault."""

import asyncio
import logging
import time
from collections.abc import Sequence
from typing import Any

import httpx
from langchain_core.messages import BaseMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from ..transcripts.events import Usage
from . import chat, quirks
from .call import Call, after_refusal
from .faults import Loading, Transient, TruncatedStream, classify, message_of, status_of
from .model import Completion, Model, Sampling, Watch
from .reading import read
from .replies import cached
from .tool_calls import call_in_error

log = logging.getLogger("pairwatch")

RETRY_WAITS = (0.5, 2.0, 6.0)
LOADING_POLL = 1.0
# Seconds of silence before a warning. On a CPU most calls are slow, so later warnings wait longer.
NOTICE_AFTER, NOTICE_AGAIN = 15, 120
_warned: set[str] = set()


async def complete(
    model: Model,
    prompt: Sequence[BaseMessage],
    sampling: Sampling,
    seconds: float | None = None,
    watch: Watch = lambda text, piece: None,
    tags: Sequence[str] = (),
    tools: Sequence[BaseTool] = (),
) -> Completion:
    """Call the model. If `seconds` run out, the reply is what had arrived by then.

    `tools` are offered if `model.calls_tools`. A server that refuses them is asked again without.
    """
    call = Call(model, prompt, sampling, seconds, watch, tags, offered(model, tools))
    return learn_from(call, await ask(call))


def offered(model: Model, tools: Sequence[BaseTool]) -> list[dict[str, Any]]:
    return [convert_to_openai_tool(tool) for tool in tools if model.calls_tools]


async def ask(call: Call) -> Completion:
    return await cached(call, _with_retries)


def learn_from(call: Call, reply: Completion) -> Completion:
    quirks.learn(call.model, call.sampling, reply, call.is_started)
    return reply


async def _with_retries(call: Call) -> Completion:
    seconds, started, waits, told = call.seconds, time.monotonic(), iter(RETRY_WAITS), False
    while True:
        sent, reply = call.fitted(), Completion(usage=Usage(estimated=True))
        budget = asyncio.timeout(seconds and seconds - (time.monotonic() - started))
        try:
            async with budget:
                await _read_or_warn(sent, reply)
        except Exception as error:
            if budget.expired():
                reply.ended = "time"
            elif sent.tools and (broken := call_in_error(message_of(error))):
                reply.tool_calls.append(broken)
            # LangChain raises where a model says nothing, which is a reply like any other.
            elif call.model.address or not str(error).startswith("No generation"):
                fault = classify(error, call.model, sent.sampling)
                if other := after_refusal(call, sent, error, fault):
                    call = other
                    continue
                spent = time.monotonic() - started
                is_loading = isinstance(fault, Loading) and spent < chat.SILENCE_SECONDS
                wait = LOADING_POLL if is_loading else next(waits, None)
                no_time = seconds and wait and spent + wait >= seconds
                if wait is None or no_time or not isinstance(fault, Transient):
                    raise fault from error
                if not (is_loading and told):
                    log.info("%s %s", fault, "Waiting." if is_loading else f"Retry in {wait:g} s.")
                told = is_loading
                if _is_model_fault(error, reply):
                    call = call.reseeded()
                await asyncio.sleep(wait)
                continue
        if quirks.learn_from_silence(call.model, call.sampling, reply):
            continue
        if reply.usage.estimated:
            reply.usage.input_tokens = call.prompt_tokens
        reply.usage.seconds = round(time.monotonic() - started, 3)
        return reply


def _is_model_fault(error: Exception, reply: Completion) -> bool:
    """Servers drop a reply that repeats one token, and fail on one that they cannot parse."""
    if isinstance(error, httpx.TransportError):
        return False
    return bool(reply.text) or isinstance(error, TruncatedStream) or status_of(error) == 500


async def _read_or_warn(call: Call, reply: Completion) -> None:
    """Say which server is awaited, whenever the reply has stalled for long."""
    name, address = call.model.name, "" if call.model.engine else call.model.address
    place = " at ".join(filter(None, (name, address)))

    async def look() -> None:
        while True:
            length = reply.usage.output_tokens
            await asyncio.sleep(wait := NOTICE_AGAIN if place in _warned else NOTICE_AFTER)
            if reply.usage.output_tokens == length:
                _warned.add(place)
                log.warning(
                    f"Nothing from {place} for {wait:g} s. It may be loading, or reading the "
                    f"prompt; pairwatch waits up to {chat.SILENCE_SECONDS / 60:g} minutes."
                )

    looking = asyncio.create_task(look())
    try:
        await read(call, reply)
    finally:
        looking.cancel()
