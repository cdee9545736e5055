"""Builds the LangChain chat model for one call."""

import json
import os
from dataclasses import dataclass
from typing import Any

import httpx
from langchain_core.language_models import BaseChatModel
from langchain_ollama import ChatOllama
from pydantic import SecretStr

from .names import Model
from .server import ssl_context

# Loading a model and reading a long prompt on a CPU are both silent.
SILENCE_SECONDS = 600


@dataclass(frozen=True)
class Sampling:
    """How one reply is generated. `schema` asks for JSON of that shape.

    `top_logprobs` asks how likely that many choices for the reply's first token were.
    """

    reply_tokens: int
    context_size: int = 8192
    temperature: float | None = None
    repeat_penalty: float | None = None
    seed: int | None = None
    thinking: bool = False
    schema: dict[str, Any] | None = None
    top_logprobs: int | None = None


class Connection(httpx.AsyncHTTPTransport):
    """One call's connection. Closing it is what makes a server stop generating."""

    def __init__(self) -> None:
        super().__init__(verify=ssl_context())

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        """Forbid Ollama to cut a long prompt silently, which its Python client cannot ask for."""
        body = json.loads(request.content) | {"truncate": False, "shift": False}
        headers = request.headers.copy()
        del headers["content-length"]
        strict = httpx.Request(
            request.method, request.url, headers=headers, json=body, extensions=request.extensions
        )
        return await super().handle_async_request(strict)


def chat_model(model: Model, sampling: Sampling, connection: Connection) -> BaseChatModel:
    """A new instance for each call, since one that has run in an event loop fails in another."""
    clients: dict[str, Any] = {
        "async_client_kwargs": {
            "transport": connection,
            "timeout": httpx.Timeout(SILENCE_SECONDS, connect=10),
        },
        "sync_client_kwargs": {"trust_env": False, "verify": ssl_context()},
    }
    logprobs: dict[str, Any] = {}
    if sampling.top_logprobs:
        logprobs = {"logprobs": True, "top_logprobs": sampling.top_logprobs}
    if (own := model.instance) is not None:
        if logprobs and logprobs.keys() <= type(own).model_fields.keys():
            own = own.model_copy(update=logprobs)
        if type(own) is not ChatOllama or own.async_client_kwargs:
            return own
        return ChatOllama(**{key: getattr(own, key) for key in own.model_fields_set} | clients)
    if model.server:
        return ChatOllama(
            model=model.tag,
            base_url=model.server.url,
            num_ctx=sampling.context_size,
            num_predict=sampling.reply_tokens,
            temperature=sampling.temperature,
            repeat_penalty=sampling.repeat_penalty,
            seed=sampling.seed,
            reasoning=sampling.thinking if model.can_think else None,
            format=sampling.schema,
            **logprobs,
            **clients,
        )
    from langchain_openai import ChatOpenAI

    return ChatOpenAI(
        model=model.tag,
        base_url=os.environ.get("OPENAI_BASE_URL"),
        api_key=SecretStr(os.environ.get("OPENAI_API_KEY") or "unused"),
        max_completion_tokens=sampling.reply_tokens,
        temperature=sampling.temperature,
        seed=sampling.seed,
        stream_usage=True,
        timeout=SILENCE_SECONDS,
        max_retries=0,
        **logprobs,
    )
