"""Models of the form `provider:name`, through LangChain's `init_chat_model`."""

from typing import Any

from langchain_core.language_models import BaseChatModel

from ..errors import SetupError

# Listed, since they must be known without `langchain`, and before anything is built or spent.
PROVIDERS = frozenset(
    {
        *("anthropic", "anthropic_bedrock", "azure_ai", "azure_openai", "baseten", "bedrock"),
        *("bedrock_converse", "bedrock_mantle_anthropic", "bedrock_mantle_openai", "cohere"),
        *("deepseek", "fireworks", "google_anthropic_vertex", "google_genai", "google_vertexai"),
        *("groq", "huggingface", "ibm", "langsmith", "litellm", "meta", "mistralai", "nvidia"),
        *("openai", "openrouter", "perplexity", "together", "upstage", "xai"),
    }
)


def provider_of(name: str) -> str:
    """The provider that the name begins with, if any."""
    prefix, _, rest = name.partition(":")
    return prefix if rest and prefix in PROVIDERS else ""


def provided_model(provider: str, tag: str, **options: Any) -> BaseChatModel:
    """A new chat model. Options that are None are left to the provider."""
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
