"""Reads one streamed reply: its text, its thinking, its counts and why it ended."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any, cast

from langchain_core.messages import AIMessage, ToolCallChunk
from langchain_ollama import ChatOllama

from ..text import estimate_tokens
from ..transcripts.events import Usage
from .call import Call
from .chat import Connection, chat_model
from .faults import TruncatedStream, too_long
from .model import Completion
from .quirks import CLOSING_TAG
from .tool_calls import joined, pieces_of

_LONGEST_TOKEN = 16  # In characters. A longer piece is taken for several tokens.
_LAST_CHUNKS, _LAST_COUNTS_SECONDS = 4, 2
_REASONS = ("done_reason", "finish_reason", "stop_reason", "done")


async def read(call: Call, reply: Completion) -> None:
    """Fills `reply` as it goes, so that a call that runs out of time keeps its text."""
    model, limit, usage = call.model, call.sampling.reply_tokens, reply.usage
    connection = await asyncio.to_thread(Connection)
    chat = await asyncio.to_thread(chat_model, call, connection)
    bound = chat.bind_tools(call.tools) if call.tools else chat
    stream = cast(AsyncGenerator[AIMessage], bound.astream(call.prompt, {"tags": list(call.tags)}))
    is_ollama = isinstance(chat, ChatOllama)
    thinking = answering = False
    pieces, reason, calls = 0, "", list[ToolCallChunk]()
    async with connection, aclosing(stream):
        async for chunk in stream:
            text, thought, metadata = chunk.text, _thought(chunk), chunk.response_metadata
            piece = ("<think>" if thought and not thinking else "") + thought
            thinking |= bool(thought)
            calls += (calling := pieces_of(chunk))
            if thinking and (text or calling):
                # Right after a quotation mark, the tag would read as a mention of one.
                piece += "\n" * (reply.text + piece).endswith(("`", '"')) + "</think>"
                thinking, usage.thinking_tokens = False, usage.output_tokens
            # JSON can carry half of a surrogate pair, which no file can hold.
            piece = (piece + text).encode(errors="replace").decode()
            reply.text += piece
            reply.id = reply.id or chunk.id
            pieces += bool(piece or calling)
            arguments = "".join(each["args"] or "" for each in calling)
            if counts := chunk.usage_metadata:
                if usage.estimated:
                    usage.estimated, usage.output_tokens = False, 0
                usage.input_tokens += counts["input_tokens"]
                usage.output_tokens += counts["output_tokens"]
            elif usage.estimated and calling:
                usage.output_tokens += estimate_tokens(text + arguments)
            elif usage.estimated and (is_ollama or model.endpoint):  # They send a token a piece.
                is_one = is_ollama or len(thought + text) <= _LONGEST_TOKEN
                usage.output_tokens += bool(piece) if is_one else estimate_tokens(thought + text)
            elif usage.estimated:
                usage.output_tokens = max(usage.output_tokens, estimate_tokens(reply.text))
            if ">" in text and CLOSING_TAG.search(reply.text[-len(text) - len("</thinking") :]):
                answering, reply.logprobs = False, {}
                usage.thinking_tokens = usage.thinking_tokens or usage.output_tokens
            elif not answering and text.strip():
                answering, reply.logprobs = True, _choices(metadata.get("logprobs"))
            reason = next((str(metadata[k]).lower() for k in _REASONS if metadata.get(k)), reason)
            cut = call.watch(reply.text, piece) if piece else None
            # A server that keeps to the limit reports it itself, along with true counts.
            is_over = usage.output_tokens > limit and not reason
            if cut or (is_over and (model.instance or pieces > limit or not usage.estimated)):
                reply.ended, reply.tool_calls = cut or "length", joined(calls)
                if cut == "program_complete" and usage.estimated and (is_ollama or model.endpoint):
                    await _take_last_counts(stream, usage)
                return
    reply.ended = "length" if reason in ("length", "max_tokens") else "done"
    reply.tool_calls = joined(calls)
    if _has_overflowed(call, reply):
        raise too_long(model, call.sampling)
    if reason in ("abort", "error") or (
        not reason and (model.endpoint or type(chat) is ChatOllama)
    ):
        raise TruncatedStream(f"The reply of {model.name} broke off. Check the server's log.")


async def _take_last_counts(stream: AsyncGenerator[AIMessage], usage: Usage) -> None:
    """Many replies end with their program, so the server's own counts may be a token away."""
    with suppress(Exception):  # The reply is safe, whatever becomes of the stream.
        async with asyncio.timeout(_LAST_COUNTS_SECONDS):
            for _ in range(_LAST_CHUNKS):
                chunk = await anext(stream)
                if counts := chunk.usage_metadata:
                    usage.input_tokens = counts["input_tokens"]
                    usage.output_tokens, usage.estimated = counts["output_tokens"], False
                if counts or chunk.text.strip():
                    return


def _thought(chunk: AIMessage) -> str:
    if isinstance(chunk.content, str):
        return chunk.additional_kwargs.get("reasoning_content") or ""
    return "".join(b.get("reasoning", "") for b in chunk.content_blocks if b["type"] == "reasoning")


def _has_overflowed(call: Call, reply: Completion) -> bool:
    """LM Studio and older vLLM answer a prompt that is too long with an empty reply."""
    endpoint, usage = call.model.endpoint, reply.usage
    if endpoint is None or reply.text or reply.tool_calls:
        return False
    had_no_room = reply.ended == "length" and not usage.output_tokens
    read = usage.input_tokens or call.prompt_tokens
    return had_no_room or read >= (endpoint.context or call.sampling.context_size)


def _choices(logprobs: Any) -> dict[str, float]:
    """For a chunk's first token. Ollama lists the tokens, and OpenAI puts them under `content`."""
    tokens = logprobs.get("content") if isinstance(logprobs, dict) else logprobs
    choices = tokens[0].get("top_logprobs") if tokens else None
    # Two tokens may be written alike, and the likelier comes first.
    return {each["token"]: each["logprob"] for each in reversed(choices or [])}
