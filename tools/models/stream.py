"""One model call: streamed, watched, cut when enough has come, and retried on a passing fault."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any, cast

from langchain_core.messages import AIMessage, BaseMessage
from langchain_ollama import ChatOllama

from ..transcripts.events import Ending, Usage
from . import replies
from .chat import Connection, Sampling, chat_model
from .completion import Completion, Watch, estimate_tokens
from .faults import Transient, classify
from .names import Model

log = logging.getLogger("pairwatch")

RETRY_WAITS = (0.5, 2.0, 6.0)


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
    file = replies.recording_file(model, prompt, sampling)
    if file is None:
        return await _with_retries(model, prompt, sampling, seconds, watch, tags)
    stored = await asyncio.to_thread(replies.load, file)
    if stored and (reply := stored.replay(sampling.reply_tokens, watch)):
        return reply
    started, pieces = time.monotonic(), list[tuple[str, float]]()

    def record(text: str, piece: str) -> Ending | None:
        if text == piece:
            pieces.clear()  # The call is being tried again.
        pieces.append((piece, round(time.monotonic() - started, 3)))
        return watch(text, piece)

    reply = await _with_retries(model, prompt, sampling, seconds, record, tags)
    recording = replies.Recording(
        pieces=pieces, ended=reply.ended, usage=reply.usage, logprobs=reply.logprobs
    )
    await asyncio.to_thread(replies.store, file, recording)
    return reply


async def _with_retries(
    model: Model,
    prompt: Sequence[BaseMessage],
    sampling: Sampling,
    seconds: float | None,
    watch: Watch,
    tags: Sequence[str],
) -> Completion:
    started = time.monotonic()
    for wait in (*RETRY_WAITS, None):
        reply = Completion(usage=Usage(estimated=True))
        left = None if seconds is None else seconds - (time.monotonic() - started)
        budget = asyncio.timeout(left)
        try:
            async with budget:
                await _read(model, prompt, sampling, watch, tags, reply)
        except Exception as error:
            if budget.expired():
                reply.ended = "time"
            elif not (model.instance and _is_empty_stream(error)):
                fault = classify(error, model, sampling)
                no_time = seconds and wait and time.monotonic() - started + wait >= seconds
                if wait is None or no_time or not isinstance(fault, Transient):
                    raise fault from error
                log.info("%s Trying again in %g s.", fault, wait)
                await asyncio.sleep(wait)
                continue
        if reply.usage.estimated:
            reply.usage.input_tokens = sum(estimate_tokens(each.text) for each in prompt)
        reply.usage.seconds = round(time.monotonic() - started, 3)
        return reply
    raise AssertionError("the last try either returns or raises")


def _is_empty_stream(error: Exception) -> bool:
    """LangChain raises where a model says nothing, which for us is a reply like any other."""
    return isinstance(error, ValueError) and str(error).startswith("No generation")


async def _read(
    model: Model,
    prompt: Sequence[BaseMessage],
    sampling: Sampling,
    watch: Watch,
    tags: Sequence[str],
    reply: Completion,
) -> None:
    """Fills `reply` as it goes, so that a call that runs out of time keeps its text."""
    connection = await asyncio.to_thread(Connection)
    chat = await asyncio.to_thread(chat_model, model, sampling, connection)
    stream = cast(AsyncGenerator[AIMessage], chat.astream(prompt, {"tags": list(tags)}))
    thinking = answering = False
    pieces = 0
    reason = None
    async with connection, aclosing(stream):
        async for chunk in stream:
            piece = chunk.text
            if thought := chunk.additional_kwargs.get("reasoning_content"):
                piece = ("" if thinking else "<think>") + thought + (piece and f"</think>{piece}")
                thinking = not chunk.text
            elif thinking and piece:
                piece, thinking = f"</think>{piece}", False
            pieces += bool(piece)
            # JSON can carry half of a surrogate pair, which no file can hold.
            piece = piece.encode(errors="replace").decode()
            reply.text += piece
            reply.id = reply.id or chunk.id
            metadata = chunk.response_metadata
            if not answering and chunk.text.strip():
                answering, reply.logprobs = True, _choices(metadata.get("logprobs"))
            reason = metadata.get("done_reason") or metadata.get("finish_reason") or reason
            reason = reason or metadata.get("done")
            _count(reply, chunk, pieces if isinstance(chat, ChatOllama) else 0)
            cut = watch(reply.text, piece) if piece else None
            # A server that keeps to the limit reports it itself, along with true counts.
            over = reply.usage.output_tokens > sampling.reply_tokens and not reason
            if cut or (over and (model.instance or model.server or pieces > sampling.reply_tokens)):
                reply.ended = cut or "length"
                return
    if not reason and (model.instance is None or type(chat) is ChatOllama):
        raise Transient(f"The reply of {model.name} broke off. Check the server's log.")
    reply.ended = "length" if reason in ("length", "max_tokens") else "done"


def _choices(logprobs: Any) -> dict[str, float]:
    """For a chunk's first token. Ollama lists the tokens, and OpenAI puts them under `content`."""
    tokens = logprobs.get("content") if isinstance(logprobs, dict) else logprobs
    choices = tokens[0].get("top_logprobs") if tokens else None
    # Two tokens may be written alike, and the likelier comes first.
    return {each["token"]: each["logprob"] for each in reversed(choices or [])}


def _count(reply: Completion, chunk: AIMessage, pieces: int) -> None:
    """Take the server's counts if the chunk has them. Ollama sends one token a piece."""
    usage = reply.usage
    if counts := chunk.usage_metadata:
        if usage.estimated:
            usage.estimated, usage.output_tokens = False, 0
        usage.input_tokens += counts["input_tokens"]
        usage.output_tokens += counts["output_tokens"]
    elif usage.estimated:
        usage.output_tokens = pieces or estimate_tokens(reply.text)
