"""A server that speaks OpenAI's protocol, such as llama.cpp, LM Studio or vLLM.

ChatOpenAI is for OpenAI itself: it drops the fields in which other servers send thinking and
running counts, and takes an error that comes with HTTP 200 for an empty reply.
"""

import json
import logging
import os
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx
from httpx_sse import EventSource
from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import agenerate_from_stream
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, ToolCallChunk
from langchain_core.messages.ai import UsageMetadata, subtract_usage
from langchain_core.messages.utils import convert_to_openai_messages
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from pydantic import Field, SkipValidation

from ..errors import SetupError
from .address import api_url, is_local, without_password
from .background import run_blocking
from .server import ANSWER_SECONDS, ssl_context

log = logging.getLogger("pairwatch")
_LONGEST_ERROR = 10_000


@dataclass
class Endpoint:
    """What the server says of itself and of one model. A server need not say any of it."""

    url: str = field(repr=False)
    models: list[str] = field(default_factory=list)
    kind: str = ""  # The model's `owned_by`, where local servers put their own name.
    context: int | None = None  # In tokens. A refusal may reveal it later.
    billions: float | None = None

    @property
    def address(self) -> str:
        return without_password(self.url)

    @property
    def client_options(self) -> dict[str, Any]:
        """For httpx. A proxy is for the internet, and cannot reach a server on this network."""
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        return {
            "base_url": self.url,
            "headers": {"Authorization": f"Bearer {key}"} if key else None,
            "trust_env": not is_local(self.url),
            "verify": ssl_context(),
            "follow_redirects": True,
        }


def find_endpoint(address: str, tag: str) -> Endpoint:
    """Ask the server about the model. Servers show their address without the /v1 that they need."""
    endpoint = Endpoint(api_url(address))
    listed = _listing(endpoint, "models")
    if not (listed or endpoint.url.endswith("/v1")) and (listed := _listing(endpoint, "v1/models")):
        endpoint.url += "/v1"
    endpoint.models = list(listed)  # It may be loading, or keep no list; a call will tell.
    # llama.cpp answers to any name with the one model that it has.
    entry = listed.get(tag) or (listed[endpoint.models[0]] if len(listed) == 1 else {})
    endpoint.kind, meta = entry.get("owned_by") or "", entry.get("meta") or {}
    context = entry.get("max_model_len") or meta.get("n_ctx")
    if endpoint.kind == "organization_owner":  # LM Studio, which says more on a route of its own.
        own = _listing(endpoint, f"{endpoint.url.removesuffix('/v1')}/api/v0/models")
        context = own.get(tag, {}).get("loaded_context_length")
    elif endpoint.kind == "library":
        log.warning(
            f"{endpoint.address} is Ollama, whose OpenAI API silently truncates a long prompt. "
            "Drop `openai:` from the model's name, and set OLLAMA_HOST."
        )
    endpoint.context = context if isinstance(context, int) and context > 0 else None
    if isinstance(parameters := meta.get("n_params"), int):
        endpoint.billions = parameters / 1e9
    return endpoint


def _listing(endpoint: Endpoint, path: str) -> dict[str, Any]:
    try:
        with httpx.Client(**endpoint.client_options, timeout=ANSWER_SECONDS) as http:
            return {str(each["id"]): each for each in http.get(path).json()["data"]}
    except httpx.HTTPError as error:
        raise SetupError(
            f"No server answers at {endpoint.address} ({type(error).__name__}). Start it, or "
            "correct OPENAI_BASE_URL or --server. Unless told otherwise, llama.cpp listens on "
            "port 8080, LM Studio on 1234 and vLLM on 8000."
        ) from error
    except (ValueError, LookupError, TypeError):
        return {}


class Rejection(Exception):
    """What a server sent in place of a reply. `status_code` is 200 if it came inside one."""

    def __init__(self, status_code: int, text: str) -> None:
        super().__init__(text)
        self.status_code, self.body = status_code, text
        with suppress(ValueError, AttributeError):
            said = json.loads(text)
            self.body = said.get("error") or said.get("detail") or said


class NotAStream(Rejection):
    """The answer is not in OpenAI's protocol."""


class CompatibleChat(BaseChatModel):
    model: str
    endpoint: SkipValidation[Endpoint] = Field(exclude=True)
    options: dict[str, Any]
    silence: float

    @property
    def _llm_type(self) -> str:
        return "openai-compatible"

    def bind_tools(self, tools: Sequence[Any], **kwargs: Any) -> Runnable[Any, AIMessage]:
        return self.bind(tools=tools)

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        return run_blocking(agenerate_from_stream(self._astream(messages, **kwargs)))

    async def _astream(
        self, messages: list[BaseMessage], *args: Any, **kwargs: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        turns = convert_to_openai_messages(messages)
        request = {"model": self.model, "messages": turns, "stream": True, **self.options}
        request |= {"tools": kwargs["tools"]} if "tools" in kwargs else {}
        timeout = httpx.Timeout(self.silence, connect=10)
        counted = None
        async with (
            httpx.AsyncClient(**self.endpoint.client_options, timeout=timeout) as http,
            http.stream("POST", "chat/completions", json=request) as response,
        ):
            async for event in _events(response):
                chunk = _chunk(event)
                if counts := _counts(event):  # These are totals, and LangChain adds chunks up.
                    chunk.usage_metadata, counted = subtract_usage(counts, counted), counts
                if "finish_reason" in chunk.response_metadata:
                    chunk.response_metadata["model_name"] = self.model
                yield ChatGenerationChunk(message=chunk)


async def _events(response: httpx.Response) -> AsyncIterator[dict[str, Any]]:
    """Errors come in an event, in a field `error` of llama.cpp's own, or in place of the stream."""
    tail, has_begun = b"", False

    async def body() -> AsyncIterator[bytes]:
        nonlocal tail
        async for data in response.aiter_bytes():
            tail = tail[-_LONGEST_ERROR:] + data
            yield data
            if len(tail) > _LONGEST_ERROR and not (has_begun or b"data:" in tail):
                return

    stream = httpx.Response(200, headers={"content-type": "text/event-stream"}, content=body())
    async for sent in EventSource(stream).aiter_sse():
        if sent.data == "[DONE]":
            break
        if sent.data and response.is_success:
            event, has_begun = sent.json(), True
            if event.get("error") or "error" in (sent.event, event.get("object")):
                raise Rejection(response.status_code, sent.data)
            yield event
    said = tail.decode(errors="replace")
    if (error := re.search(r"^error:(.*)", said, re.MULTILINE)) or not response.is_success:
        raise Rejection(response.status_code, error[1] if error else said)
    if not has_begun and re.search(r"^(?!data:|event:|:)\S", said, re.MULTILINE):
        raise NotAStream(response.status_code, said)


def _chunk(event: dict[str, Any]) -> AIMessageChunk:
    choice = (event.get("choices") or [{}])[0]
    delta = choice.get("delta") or {}
    thought = delta.get("reasoning_content") or delta.get("reasoning")
    return AIMessageChunk(
        content=delta.get("content") or "",
        tool_call_chunks=[_tool_call(each) for each in delta.get("tool_calls") or []],
        additional_kwargs={"reasoning_content": thought} if thought else {},
        response_metadata={k: choice[k] for k in ("finish_reason", "logprobs") if choice.get(k)},
    )


def _tool_call(piece: dict[str, Any]) -> ToolCallChunk:
    function = piece.get("function") or {}
    given = function.get("arguments") or ""  # Some versions of llama.cpp send an object.
    text = given if isinstance(given, str) else json.dumps(given)
    name, place = function.get("name"), piece.get("index")
    return ToolCallChunk(name=name, args=text, id=piece.get("id"), index=place)


def _counts(event: dict[str, Any]) -> UsageMetadata | None:
    """Tokens read and written so far. llama.cpp gives them as `timings`."""
    usage, timings = event.get("usage") or {}, event.get("timings") or {}
    read = usage.get("prompt_tokens") or timings.get("cache_n", 0) + timings.get("prompt_n", 0)
    wrote = usage.get("completion_tokens") or timings.get("predicted_n", 0)
    counts = UsageMetadata(input_tokens=read, output_tokens=wrote, total_tokens=read + wrote)
    return counts if usage or timings else None
