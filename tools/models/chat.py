"""Builds the LangChain chat model for one call."""

import json
from typing import Any

import httpx
from langchain_core.language_models import BaseChatModel
from langchain_ollama import ChatOllama

from ..errors import SetupError
from .call import Call
from .endpoint import CompatibleChat
from .quirks import think_option
from .server import ssl_context

# Loading a model and reading a long prompt on a CPU are both silent.
SILENCE_SECONDS = 600
# Listed, since they must be known without `langchain`, and before anything is built or spent.
PROVIDERS = {
    *("anthropic", "anthropic_bedrock", "azure_ai", "azure_openai", "baseten", "bedrock"),
    *("bedrock_converse", "bedrock_mantle_anthropic", "bedrock_mantle_openai", "cohere"),
    *("deepseek", "fireworks", "google_anthropic_vertex", "google_genai", "google_vertexai"),
    *("groq", "huggingface", "ibm", "langsmith", "litellm", "meta", "mistralai", "nvidia"),
    *("openai", "openrouter", "perplexity", "together", "upstage", "xai"),
}


class Connection(httpx.AsyncHTTPTransport):
    """One call's connection. Closing it is what makes a server stop generating."""

    def __init__(self) -> None:
        super().__init__(verify=ssl_context())
        # ChatOllama drops any thinking that it did not ask for. So it always asks, and this is
        # what the server is really sent.
        self.think: bool | str | None = None
        self.call: Call | None = None

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        """Forbid Ollama to cut a long prompt silently, which its Python client cannot ask for."""
        body = json.loads(request.content) | {"truncate": False, "shift": False}
        body.pop("think", None)
        body |= {} if self.think is None else {"think": self.think}
        if self.call and self.call.tools:
            body["tools"] = self.call.tools  # The client drops the type of an optional argument.
        for sent, message in zip(
            body["messages"], self.call.prompt if self.call else (), strict=False
        ):
            if message.type == "tool" and message.name:
                sent["tool_name"] = message.name
        headers = request.headers.copy()
        del headers["content-length"]
        strict = httpx.Request("POST", request.url, headers=headers, json=body)
        strict.extensions = request.extensions
        return await super().handle_async_request(strict)


def chat_model(call: Call, connection: Connection) -> BaseChatModel:
    """A new instance for each call, since one that has run in an event loop fails in another."""
    model, sampling, connection.call = call.model, call.sampling, call
    choices = sampling.top_logprobs
    logprobs: dict[str, Any] = {"logprobs": True, "top_logprobs": choices} if choices else {}
    clients: dict[str, Any] = {
        "async_client_kwargs": {
            "transport": connection,
            "timeout": httpx.Timeout(SILENCE_SECONDS, connect=10),
        },
        "reasoning": True,
        "sync_client_kwargs": {"trust_env": False, "verify": ssl_context()},
    }
    if (own := model.instance) is not None:
        own = _with_fields(own, logprobs)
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
            **logprobs,
            **clients,
        )
    options = call.optional_fields()
    if model.endpoint:
        # LM Studio and older llama.cpp ignore the newer name, and OpenAI refuses the older.
        if "max_tokens" not in options:
            options["max_completion_tokens"] = sampling.reply_tokens
        return CompatibleChat(
            model=model.tag,
            endpoint=model.endpoint,
            options=options | logprobs,
            silence=SILENCE_SECONDS,
        )
    provided = provided_model(
        model.provider,
        model.tag,
        max_tokens=sampling.reply_tokens,
        temperature=options.get("temperature"),
        timeout=SILENCE_SECONDS,
        max_retries=0,
    )
    return _with_fields(provided, {"seed": options.get("seed")} | logprobs)


def _with_fields(chat: BaseChatModel, fields: dict[str, Any]) -> BaseChatModel:
    known = {key: value for key, value in fields.items() if key in type(chat).model_fields}
    return chat.model_copy(update=known) if known else chat


def binds_tools(chat: BaseChatModel) -> bool:
    function = {
        "name": "read",
        "description": "Read.",
        "parameters": {"type": "object", "properties": {}},
    }
    try:
        chat.bind_tools([{"type": "function", "function": function}])
    except Exception:  # Most raise NotImplementedError, but a package may have its own way.
        return False
    return True


def provider_of(name: str) -> str:
    prefix, _, rest = name.partition(":")
    return prefix if rest and prefix in PROVIDERS else ""


def provided_model(provider: str, tag: str, **options: Any) -> BaseChatModel:
    options = {key: value for key, value in options.items() if value is not None}
    try:
        if provider == "openai":  # Its extra does not bring `langchain`.
            from langchain_openai import ChatOpenAI

            return ChatOpenAI(model=tag, stream_usage=True, stream_chunk_timeout=None, **options)
        from langchain.chat_models import init_chat_model

        return init_chat_model(tag, model_provider=provider, **options)
    except ImportError as error:
        missing = (error.name or "").partition(".")[0].replace("_", "-")
        cure = f"Run `pip install {missing}`." if missing else str(error)
        raise SetupError(f"{provider}:{tag} needs a package that is missing. {cure}") from error
