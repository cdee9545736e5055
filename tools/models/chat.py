"""Builds the LangChain chat model for one call."""

import json
from typing import Any

import httpx
from langchain_core.language_models import BaseChatModel
from langchain_ollama import ChatOllama

from .compatible import CompatibleChat
from .model import Model
from .providers import provided_model
from .quirks import think_option
from .sampling import Sampling
from .server import ssl_context

# Loading a model and reading a long prompt on a CPU are both silent.
SILENCE_SECONDS = 600


class Connection(httpx.AsyncHTTPTransport):
    """One call's connection. Closing it is what makes a server stop generating."""

    def __init__(self) -> None:
        super().__init__(verify=ssl_context())
        # ChatOllama drops any thinking that it did not ask for. So it always asks, and this is
        # what the server is really sent.
        self.think: bool | str | None = None

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        """Forbid Ollama to cut a long prompt silently, which its Python client cannot ask for."""
        body = json.loads(request.content) | {"truncate": False, "shift": False}
        body.pop("think", None)
        body |= {} if self.think is None else {"think": self.think}
        headers = request.headers.copy()
        del headers["content-length"]
        strict = httpx.Request(
            request.method, request.url, headers=headers, json=body, extensions=request.extensions
        )
        return await super().handle_async_request(strict)


def chat_model(
    model: Model, sampling: Sampling, connection: Connection, started: bool
) -> BaseChatModel:
    """A new instance for each call, since one that has run in an event loop fails in another."""
    clients: dict[str, Any] = {
        "async_client_kwargs": {
            "transport": connection,
            "timeout": httpx.Timeout(SILENCE_SECONDS, connect=10),
        },
        "reasoning": True,
        "sync_client_kwargs": {"trust_env": False, "verify": ssl_context()},
    }
    if (own := model.instance) is not None:
        own = _with_fields(own, _logprobs(sampling))
        if type(own) is not ChatOllama or own.async_client_kwargs:
            return own
        connection.think = own.reasoning
        return ChatOllama(**{key: getattr(own, key) for key in own.model_fields_set} | clients)
    if model.server:
        connection.think = think_option(model, sampling) if model.can_think else None
        return ChatOllama(
            model=model.tag,
            base_url=model.server.url,
            num_ctx=sampling.context_size,
            num_predict=sampling.reply_tokens,
            temperature=sampling.temperature,
            repeat_penalty=sampling.repeat_penalty,
            seed=sampling.seed,
            format=sampling.schema,
            **_logprobs(sampling),
            **clients,
        )
    options = optional_fields(model, sampling, started)
    if model.endpoint:
        # LM Studio and older llama.cpp ignore the newer name, and OpenAI refuses the older.
        if "max_tokens" not in options:
            options["max_completion_tokens"] = sampling.reply_tokens
        options |= _logprobs(sampling)
        return CompatibleChat(
            model=model.tag, endpoint=model.endpoint, options=options, silence=SILENCE_SECONDS
        )
    provided = provided_model(
        model.provider,
        model.tag,
        max_tokens=sampling.reply_tokens,
        temperature=options.get("temperature"),
        timeout=SILENCE_SECONDS,
        max_retries=0,
    )
    provided = _with_fields(provided, {"seed": options.get("seed")})
    return _with_fields(provided, _logprobs(sampling))


def optional_fields(model: Model, sampling: Sampling, started: bool) -> dict[str, Any]:
    """The fields of an OpenAI-style request that a call can do without, if they are refused."""
    fields: dict[str, Any] = {"temperature": sampling.temperature, "seed": sampling.seed}
    if endpoint := model.endpoint:
        # Templates differ in the name of the switch, and ignore a name that they do not know.
        switches: dict[str, Any] = dict.fromkeys(("enable_thinking", "thinking"), sampling.thinking)
        fields |= {"max_tokens": sampling.reply_tokens, "chat_template_kwargs": switches}
        fields["stream_options"] = {"include_usage": True}
        if think_option(model, sampling) == "low" and "no_reasoning_effort" not in model.quirks:
            fields["reasoning_effort"] = switches["reasoning_effort"] = "low"
        if sampling.schema:
            shape = {"name": "reply", "schema": sampling.schema}
            fields["response_format"] = {"type": "json_schema", "json_schema": shape}
        # Running counts, since a reply that is cut never gets the last chunk.
        if endpoint.kind == "llamacpp":
            fields["timings_per_token"] = True
        if endpoint.kind == "vllm":
            fields["stream_options"]["continuous_usage_stats"] = True
            fields |= {"continue_final_message": started, "add_generation_prompt": not started}
    return {k: v for k, v in fields.items() if v is not None and f"no_{k}" not in model.quirks}


def _logprobs(sampling: Sampling) -> dict[str, Any]:
    choices = sampling.top_logprobs
    return {"logprobs": True, "top_logprobs": choices} if choices else {}


def _with_fields(chat: BaseChatModel, fields: dict[str, Any]) -> BaseChatModel:
    has_them = fields and fields.keys() <= type(chat).model_fields.keys()
    return chat.model_copy(update=fields) if has_them else chat
