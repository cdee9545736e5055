"""Reads one streamed reply: its text, its thinking, its counts and why it ended."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any, cast

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, ToolCallChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.runnables import RunnableSequence
from langchain_ollama import ChatOllama

from ..errors import SetupError
from ..text import estimate_tokens
from ..transcripts.events import Ending, Usage
from .call import Call
from .chat import Connection, chat_model
from .faults import TruncatedStream, too_long
from .model import Completion, Token
from .quirks import CLOSING_TAG
from .runnables import Chat, StandIn, label_of, with_inner, with_tools
from .tool_calls import joined, pieces_of

_LONGEST_TOKEN = 16  # In characters. A longer piece is taken for several tokens.
_LAST_CHUNKS, _LAST_COUNTS_SECONDS = 4, 2
_REASONS = ("reason", "done_reason", "finish_reason", "stop_reason", "done")
_OUT_OF_ROOM = ("length", "max_tokens", "max_output_tokens")
_GIVEN_UP = ("abort", "error", "failed", "incomplete", "content_filter")

_Chunks = AsyncGenerator[ChatGenerationChunk]


async def read(call: Call, reply: Completion) -> None:
    """Fills `reply` as it goes, so that a call that runs out of time keeps its text.

    A user's wrappers are invoked, since `with_retry` does nothing for a stream. What is streamed is
    the model inside them.
    """

    def reader(own: Chat | None) -> Chat:
        return StandIn(lambda config, **bound: _Reading(call, reply).run(own, config, bound))

    own = call.model.instance
    chat = reader(None) if own is None else with_inner(own, reader)
    await chat.ainvoke(call.prompt, {"tags": list(call.tags)})


class _Reading:
    """One stream. It starts the reply afresh, as it may be a wrapper's second try."""

    def __init__(self, call: Call, reply: Completion) -> None:
        self.call, self.reply, self.usage = call, reply, Usage(estimated=True)
        reply.text, reply.ended, reply.usage, reply.id = "", "done", self.usage, None
        reply.tokens = []
        self.is_ollama = self.thinking = self.answering = self.is_named = False
        self.pieces, self.reason, self.calls = 0, "", list[ToolCallChunk]()
        self.cut: Ending | None = None

    async def run(self, own: Chat | None, config: Any, bound: dict[str, Any]) -> AIMessage:
        call, reply, connection = self.call, self.reply, Connection(self.call)
        chat = await asyncio.to_thread(chat_model, call, own, connection, bound)
        self.is_ollama = isinstance(chat, ChatOllama)
        ending = with_inner(with_tools(chat, call.tools), self._ending_at_the_cut)
        stream = cast(AsyncGenerator[object], ending.astream(call.prompt, config, **bound))
        async with aclosing(connection), aclosing(stream):
            async for chunk in (_as_message(each, call.model.name) async for each in stream):
                if not self.cut:
                    self._add(chunk)
                elif chunk.text:  # Its model is out of reach, as in a function.
                    break
        reply.tool_calls = joined(self.calls)
        reply.ended = self.cut or ("length" if self.reason in _OUT_OF_ROOM else "done")
        if not self.cut and _has_overflowed(call, reply):
            raise too_long(call.model, call.sampling)
        owes_a_reason = call.model.endpoint or type(chat) is ChatOllama
        if not self.cut and (self.reason in _GIVEN_UP or (owes_a_reason and not self.reason)):
            raise TruncatedStream(
                f"The reply of {call.model.name} broke off. Check the server's log."
            )
        return AIMessage(reply.text, tool_calls=reply.tool_calls)

    def _add(self, chunk: AIMessage) -> None:
        reply, usage, limit = self.reply, self.usage, self.call.sampling.reply_tokens
        text, thought, calling = chunk.text, _thought(chunk), pieces_of(chunk)
        piece = ("<think>" if thought and not self.thinking else "") + thought
        self.thinking |= bool(thought)
        if self.thinking and (text or calling):
            # After a quotation mark, or in a comment, the tag would read as a mention of one.
            line = (reply.text + piece).rpartition("\n")[2]
            piece += "\n</think>" if {*'`"/'} & {*line} else "</think>"
            self.thinking, usage.thinking_tokens = False, usage.output_tokens
        # JSON can carry half of a surrogate pair, which no file can hold.
        piece = (piece + text).encode(errors="replace").decode()
        reply.text += piece
        reply.id = reply.id or chunk.id
        self.calls += calling
        self.pieces += bool(piece or calling)
        self._count(chunk, thought + text)
        reply.tokens += (tokens := _tokens(chunk.response_metadata.get("logprobs")))
        if ">" in text and CLOSING_TAG.search(reply.text[-len(text) - len("</thinking") :]):
            self.answering, reply.logprobs = False, {}
            usage.thinking_tokens = usage.thinking_tokens or usage.output_tokens
        elif not self.answering and text.strip():
            self.answering, reply.logprobs = True, tokens[0][1] if tokens else {}
        self.is_named |= "model_name" in chunk.response_metadata
        self.reason = _reason(chunk.response_metadata) or self.reason
        self.cut = self.call.watch(reply.text, piece) if piece else None
        # A server that keeps to the limit reports it itself, along with true counts.
        is_sure = self.call.model.instance is not None or self.pieces > limit or not usage.estimated
        if is_sure and usage.output_tokens > limit and not self.reason:
            self.cut = self.cut or "length"

    def _count(self, chunk: AIMessage, text: str) -> None:
        usage = self.usage
        if counts := chunk.usage_metadata:
            if usage.estimated:
                usage.estimated, usage.output_tokens = False, 0
            usage.input_tokens += counts["input_tokens"]
            usage.output_tokens += counts["output_tokens"]
        elif not usage.estimated:
            return
        elif arguments := "".join(each["args"] or "" for each in pieces_of(chunk)):
            usage.output_tokens += estimate_tokens(text + arguments)
        elif self.is_ollama or self.call.model.endpoint:  # They send a token a piece.
            is_one = self.is_ollama or len(text) <= _LONGEST_TOKEN
            usage.output_tokens += bool(text) if is_one else estimate_tokens(text)
        else:
            usage.output_tokens = max(usage.output_tokens, estimate_tokens(self.reply.text))

    def _ending_at_the_cut(self, chat: Chat) -> Chat:
        """To LangChain's callbacks a stream that is closed has failed, so it ends from within."""
        if isinstance(chat, RunnableSequence):
            steps = (with_inner(step, self._ending_at_the_cut) for step in chat.steps)
            return RunnableSequence(*steps, name=chat.name)
        if not (
            isinstance(chat, BaseChatModel) and chat._should_stream(async_api=True, stream=True)
        ):
            return chat

        async def chunks(*arguments: Any, **options: Any) -> _Chunks:
            async with aclosing(cast(_Chunks, chat._astream(*arguments, **options))) as source:
                async for chunk in source:
                    yield chunk
                    if self.cut:
                        yield await self._last_chunk(source, label_of(chat) or chat.get_name())
                        return

        return chat.model_copy(update={"_astream": chunks})

    async def _last_chunk(self, source: _Chunks, name: str) -> ChatGenerationChunk:
        """With the counts that the stream has not yet given."""
        usage, last = self.usage, AIMessageChunk(content="", chunk_position="last")
        if not self.is_named:  # LangChain's counter of usage skips a reply that names no model.
            last.response_metadata["model_name"] = name
        if not self.reason:
            last.response_metadata["finish_reason"] = "length" if self.cut == "length" else "stop"
        if usage.estimated:
            if self.cut == "program_complete" and (self.is_ollama or self.call.model.endpoint):
                await self._take_last_counts(source)
            read, wrote = usage.input_tokens or self.call.prompt_tokens, usage.output_tokens
            last.usage_metadata = {
                "input_tokens": read,
                "output_tokens": wrote,
                "total_tokens": read + wrote,
            }
        return ChatGenerationChunk(message=last)

    async def _take_last_counts(self, source: _Chunks) -> None:
        """Many replies end with their program, so the server's own counts may be a token away."""
        with suppress(Exception):  # The reply is safe, whatever becomes of the stream.
            async with asyncio.timeout(_LAST_COUNTS_SECONDS):
                for _ in range(_LAST_CHUNKS):
                    chunk = cast(AIMessage, (await anext(source)).message)
                    if chunk.usage_metadata:
                        return self._count(chunk, "")
                    if chunk.text.strip():
                        return


def _as_message(output: object, name: str) -> AIMessage:
    if not isinstance(output, str | AIMessage):
        raise SetupError(
            f"{name} gave a {type(output).__name__}, where a chat model gives a message."
        )
    return AIMessage(output) if isinstance(output, str) else output


def _reason(metadata: dict[str, Any]) -> str:
    """OpenAI's Responses API says `incomplete`, and why in a field of its own."""
    said = {**metadata, **(metadata.get("incomplete_details") or {})}
    return next((str(said[key]).lower() for key in _REASONS if said.get(key)), "")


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


def _tokens(logprobs: Any) -> list[Token]:
    """Ollama lists a chunk's tokens, and OpenAI puts them under `content`."""
    tokens = (logprobs.get("content") if isinstance(logprobs, dict) else logprobs) or []
    # Two choices may be written alike, and the likelier comes first.
    listed = ((each.get("token", ""), reversed(each.get("top_logprobs") or [])) for each in tokens)
    return [(text, {each["token"]: each["logprob"] for each in top}) for text, top in listed]
