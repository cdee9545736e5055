"""One model call: streamed, watched, cut when enough has come, and retried on a passing fault."""

import asyncio
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import httpx
from langchain_core.messages import BaseMessage

from ..transcripts.events import Ending, Usage
from . import chat, quirks, replies
from .call import Call, after_empty_reply, after_refusal
from .completion import Completion, Watch
from .faults import Loading, Transient, TruncatedStream, classify, status_of
from .model import Model
from .reading import read
from .sampling import Sampling

log = logging.getLogger("pairwatch")

RETRY_WAITS = (0.5, 2.0, 6.0)
LOADING_POLL = 1.0
# Seconds of silence before a warning. On a CPU most calls are slow, so later warnings wait longer.
NOTICE_AFTER, NOTICE_AGAIN = 15, 120
_warned: set[tuple[str, str]] = set()


async def complete(
    model: Model,
    prompt: Sequence[BaseMessage],
    sampling: Sampling,
    *,
    seconds: float | None = None,
    watch: Watch = lambda text, piece: None,
    tags: Sequence[str] = (),
) -> Completion:
    """Call the model. If `seconds` run out, the reply is what had arrived by then."""
    call = Call(model, prompt, sampling)
    reply = await _cached(call, seconds, watch, tags)
    quirks.learn(model, sampling, reply, call.is_started)
    return reply


async def _cached(
    call: Call, seconds: float | None, watch: Watch, tags: Sequence[str]
) -> Completion:
    file = replies.recording_file(call.model, call.prompt, call.sampling)
    if file is None:
        return await _with_retries(call, seconds, watch, tags)
    stored = await asyncio.to_thread(replies.load, file)
    if stored and (reply := stored.replay(call.fitted().sampling.reply_tokens, watch)):
        return reply
    started, pieces = time.monotonic(), list[tuple[str, float]]()

    def record(text: str, piece: str) -> Ending | None:
        if text == piece:
            pieces.clear()  # The call is being tried again.
        pieces.append((piece, round(time.monotonic() - started, 3)))
        return watch(text, piece)

    reply = await _with_retries(call, seconds, record, tags)
    recording = replies.Recording(
        pieces=pieces, ended=reply.ended, usage=reply.usage, logprobs=reply.logprobs
    )
    await asyncio.to_thread(replies.store, file, recording)
    return reply


async def _with_retries(
    call: Call, seconds: float | None, watch: Watch, tags: Sequence[str]
) -> Completion:
    started, waits, told = time.monotonic(), iter(RETRY_WAITS), False
    while True:
        sent, reply = call.fitted(), Completion(usage=Usage(estimated=True))
        budget = asyncio.timeout(seconds and seconds - (time.monotonic() - started))
        try:
            async with budget:
                with _warning_of_silence(call.model, reply):
                    await read(sent, watch, tags, reply)
        except Exception as error:
            if budget.expired():
                reply.ended = "time"
            elif not (_is_empty_stream(error) and not call.model.address):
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
        if after_empty_reply(call, reply):
            continue
        if reply.usage.estimated:
            reply.usage.input_tokens = call.prompt_tokens
        reply.usage.seconds = round(time.monotonic() - started, 3)
        return reply


def _is_empty_stream(error: Exception) -> bool:
    """LangChain raises where a model says nothing, which for us is a reply like any other."""
    return isinstance(error, ValueError) and str(error).startswith("No generation")


def _is_model_fault(error: Exception, reply: Completion) -> bool:
    """Servers drop a reply that repeats one token, and fail on one that they cannot parse."""
    if isinstance(error, httpx.TransportError):
        return False
    return bool(reply.text) or isinstance(error, TruncatedStream) or status_of(error) == 500


@contextmanager
def _warning_of_silence(model: Model, reply: Completion) -> Iterator[None]:
    """Say which server is awaited, whenever the reply has stalled for long."""

    async def look() -> None:
        key = (model.name, model.address)
        while True:
            length = len(reply.text)
            await asyncio.sleep(wait := NOTICE_AGAIN if key in _warned else NOTICE_AFTER)
            if len(reply.text) == length:
                _warned.add(key)
                log.warning(
                    "Nothing from %s for %g s. It may be loading, or reading the prompt; "
                    "pairwatch waits up to %g minutes.",
                    " at ".join(filter(None, key)),
                    wait,
                    chat.SILENCE_SECONDS / 60,
                )

    looking = asyncio.create_task(look())
    try:
        yield
    finally:
        looking.cancel()
