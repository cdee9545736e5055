"""The chat model for an `Endpoint`.

ChatOpenAI is for OpenAI itself: it drops the fields in which other servers send thinking and
running counts, and takes an error that comes with HTTP 200 for an empty reply.
"""

import json
from collections.abc import AsyncIterator
from typing import Any

import httpx
from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import agenerate_from_stream
from langchain_core.messages import AIMessageChunk, BaseMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from pydantic import Field, SkipValidation

from .background import run_blocking
from .endpoint import Endpoint

_LONGEST_ERROR = 10_000


class Rejection(Exception):
    """What a server sent in place of a reply. `status_code` is 200 if it came inside one."""

    def __init__(self, status_code: int, text: str) -> None:
        super().__init__(text)
        self.status_code, self.body = status_code, text
        try:
            said = json.loads(text)
            self.body = said.get("error") or said.get("detail") or said
        except (ValueError, AttributeError):
            pass


class NotAStream(Rejection):
    """The answer is not in OpenAI's protocol."""


class CompatibleChat(BaseChatModel):
    """Streams from /chat/completions, with `options` as the request's further fields."""

    model: str
    endpoint: SkipValidation[Endpoint] = Field(exclude=True)
    options: dict[str, Any]
    silence: float

    @property
    def _llm_type(self) -> str:
        return "openai-compatible"

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        return run_blocking(agenerate_from_stream(self._astream(messages)))

    async def _astream(
        self, messages: list[BaseMessage], *args: Any, **kwargs: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        turns = convert_to_openai_messages(messages)
        request = {"model": self.model, "messages": turns, "stream": True, **self.options}
        timeout = httpx.Timeout(self.silence, connect=10)
        counted = (0, 0)
        async with (
            httpx.AsyncClient(**self.endpoint.client_options, timeout=timeout) as http,
            http.stream("POST", "chat/completions", json=request) as response,
        ):
            async for event in _events(response):
                chunk = _chunk(event)
                if counts := _counts(event):  # These are totals, and LangChain adds chunks up.
                    read, wrote = counts[0] - counted[0], counts[1] - counted[1]
                    chunk.usage_metadata = {
                        "input_tokens": read,
                        "output_tokens": wrote,
                        "total_tokens": read + wrote,
                    }
                    counted = counts
                yield ChatGenerationChunk(message=chunk)


async def _events(response: httpx.Response) -> AsyncIterator[dict[str, Any]]:
    other, has_begun = "", False
    async for line in response.aiter_lines():
        name, _, data = line.partition(":")
        if name not in ("data", "error") or not response.is_success:
            other += line if name not in ("", "event") else ""
            if len(other) > _LONGEST_ERROR and not has_begun:
                break
        elif data.strip() == "[DONE]":
            return
        elif data.strip():
            event, has_begun = json.loads(data), True
            if name == "error" or event.get("error") or event.get("object") == "error":
                raise Rejection(response.status_code, data)
            yield event
    if not response.is_success:
        raise Rejection(response.status_code, other)
    if other and not has_begun:
        raise NotAStream(response.status_code, other)


def _chunk(event: dict[str, Any]) -> AIMessageChunk:
    choice = (event.get("choices") or [{}])[0]
    delta = choice.get("delta") or {}
    thought = delta.get("reasoning_content") or delta.get("reasoning")
    return AIMessageChunk(
        content=delta.get("content") or "",
        additional_kwargs={"reasoning_content": thought} if thought else {},
        response_metadata={k: choice[k] for k in ("finish_reason", "logprobs") if choice.get(k)},
    )


def _counts(event: dict[str, Any]) -> tuple[int, int] | None:
    """Tokens read and written so far."""
    if usage := event.get("usage"):
        return usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
    if timings := event.get("timings"):  # llama.cpp's
        return timings.get("cache_n", 0) + timings.get("prompt_n", 0), timings.get("predicted_n", 0)
    return None
