"""One model call: streamed, watched, cut when enough has come, and retried on a passing fault."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import cast

from langchain_core.messages import AIMessage, BaseMessage
from langchain_ollama import ChatOllama

from ..transcripts.events import Ending, Usage
from .chat import Connection, Sampling, chat_model
from .faults import Transient, classify
from .names import Model

log = logging.getLogger("pairwatch")

RETRY_WAITS = (0.5, 2.0, 6.0)
# Measured on C and English under SmolLM2's tokenizer; used only where no count is reported.
_CHARACTERS_PER_TOKEN = 3.2

Watch = Callable[[str, str], Ending | None]
"""Given the text so far and its newest piece, says why to cut the reply, or None."""


@dataclass
class Completion:
    """A reply. Thinking that the server sent apart is in `text`, between think tags."""

    text: str = ""
    ended: Ending = "done"
    usage: Usage = field(default_factory=Usage)
    id: str | None = None


def estimate_tokens(text: str) -> int:
    """A rough count, for when no tokenizer is at hand."""
    return math.ceil(len(text) / _CHARACTERS_PER_TOKEN)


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
    started = time.monotonic()
    for wait in (*RETRY_WAITS, None):
        reply = Completion(usage=Usage(estimated=True))
        left = None if seconds is None else seconds - (time.monotonic() - started)
        budget = asyncio.timeout(left)
        try:
            async with budget:
                await _read(model, prompt, sampling, watch, tags, reply)
        except Exception as error:
            if not budget.expired():
                fault = classify(error, model, sampling)
                no_time = seconds and wait and time.monotonic() - started + wait >= seconds
                if wait is None or no_time or not isinstance(fault, Transient):
                    raise fault from error
                log.info("%s Trying again in %g s.", fault, wait)
                await asyncio.sleep(wait)
                continue
            reply.ended = "time"
        if reply.usage.estimated:
            reply.usage.input_tokens = sum(estimate_tokens(each.text) for each in prompt)
        reply.usage.seconds = round(time.monotonic() - started, 3)
        return reply
    raise AssertionError("the last try either returns or raises")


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
    thinking = False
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
            reply.text += piece.encode(errors="replace").decode()
            reply.id = reply.id or chunk.id
            metadata = chunk.response_metadata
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
