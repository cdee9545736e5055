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
from .runnables import Chat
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


class Connection:
    """One call's way to Ollama. Closing it is what makes the server stop generating."""

    def __init__(self, call: Call) -> None:
        self._call, self._think = call, None
        self._responses: list[httpx.Response] = []

    def chat(self, think: Any, **fields: Any) -> ChatOllama:
        """New for each call, since an instance that has run in one event loop fails in another."""
        given = fields.get("client_kwargs") or {}
        for side in ("sync_client_kwargs", "async_client_kwargs"):
            options = given | (fields.get(side) or {})
            # The proxy variables would capture loopback too.
            usual = {"trust_env": False, "timeout": httpx.Timeout(SILENCE_SECONDS, connect=10)}
            shared = {} if "cert" in options else {"verify": ssl_context()}
            fields[side] = usual | shared | options
        hooks = fields["async_client_kwargs"].get("event_hooks") or {}
        fields["async_client_kwargs"]["event_hooks"] = {
            "request": [self._amend, *hooks.get("request", ())],
            "response": [self._keep, *hooks.get("response", ())],
        }
        # ChatOllama drops any thinking that it did not ask for, so it always asks.
        self._think, fields["reasoning"] = think, True
        return ChatOllama(**fields)

    async def aclose(self) -> None:
        for response in self._responses:
            await response.aclose()

    async def _keep(self, response: httpx.Response) -> None:
        self._responses.append(response)

    async def _amend(self, request: httpx.Request) -> None:
        """Adds what Ollama's client cannot send. Without it, a long prompt is cut silently."""
        body = json.loads(await request.aread()) | {"truncate": False, "shift": False}
        body.pop("think", None)
        body |= {} if self._think is None else {"think": self._think}
        body |= {"expected": expected} if (expected := self._call.sampling.expected) else {}
        if self._call.tools:
            body["tools"] = self._call.tools  # The client drops the type of an optional argument.
        for sent, message in zip(body["messages"], self._call.prompt, strict=False):
            if message.type == "tool" and message.name:
                sent["tool_name"] = message.name
        request.stream = httpx.ByteStream(data := json.dumps(body).encode())
        request.headers.update({"content-length": str(len(data)), "connection": "close"})


def chat_model(call: Call, own: Chat | None, connection: Connection, bound: dict[str, Any]) -> Chat:
    """The user's `own` model, which has these arguments `bound`, or else the one that is named."""
    model, sampling, logprobs = call.model, call.sampling, call.logprob_fields()
    if type(own) is ChatOllama:
        fields = {key: getattr(own, key) for key in own.model_fields_set} | logprobs
        return connection.chat(bound.get("reasoning", own.reasoning), **fields)
    if own is not None:
        return _with_fields(own, logprobs)
    if model.server:
        return connection.chat(
            think := think_option(model, sampling) if model.can_think else None,
            model=model.tag,
            base_url=model.server.chat_url(model.tag, bool(think)),
            num_ctx=sampling.context_size,
            num_predict=sampling.reply_tokens,
            temperature=sampling.temperature,
            repeat_penalty=sampling.repeat_penalty,
            seed=sampling.seed,
            format=sampling.schema,
            **logprobs,
        )
    options = call.optional_fields() | logprobs
    if model.endpoint:
        # LM Studio and older llama.cpp ignore the newer name, and OpenAI refuses the older.
        if "max_tokens" not in options:
            options["max_completion_tokens"] = sampling.reply_tokens
        return CompatibleChat(
            model=model.tag, endpoint=model.endpoint, options=options, silence=SILENCE_SECONDS
        )
    limits = {"max_tokens": sampling.reply_tokens, "timeout": SILENCE_SECONDS, "max_retries": 0}
    temperature = options.pop("temperature", None)
    provided = provided_model(model.provider, model.tag, temperature=temperature, **limits)
    return _with_fields(provided, options)


def _with_fields(chat: Chat, fields: dict[str, Any]) -> Chat:
    known = {k: v for k, v in fields.items() if k in getattr(type(chat), "model_fields", ())}
    return chat.model_copy(update=known) if known and isinstance(chat, BaseChatModel) else chat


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
