"""Turns a model's name into something that can be called."""

import logging
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel

from ..errors import SetupError, suggestion
from . import hub
from .address import DEFAULT_URL
from .server import OllamaServer, find_server

log = logging.getLogger("pairwatch")

DEFAULT_MODELS = (
    "hf:Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF",
    "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct",
)
OBJECT_PREFIX = "python:"
# In billions of parameters: smaller models do not write C, and larger ones may not fit.
_SMALLEST, _LARGEST_PREFERRED = 1, 16


@dataclass(frozen=True)
class Model:
    """On an Ollama `server` under `tag`, or an `instance`, or else on an OpenAI-style server."""

    name: str
    tag: str = ""
    server: OllamaServer | None = None
    digest: str = ""
    can_think: bool = False
    billions: float | None = None  # Of parameters, where the server says.
    instance: BaseChatModel | None = None
    replies: Path | None = None  # A folder in which its replies are cached.


def name_of(model: str | BaseChatModel) -> str:
    """A name to record. An object's fields stay out of it, since they may hold a key."""
    if isinstance(model, str):
        return model
    label = getattr(model, "model", None) or getattr(model, "model_name", None) or model.name
    return OBJECT_PREFIX + type(model).__name__ + (f":{label}" if isinstance(label, str) else "")


def resolve(
    model: str | BaseChatModel,
    address: str | None = None,
    *,
    allow_downloads: bool = False,
    allow_api: bool = False,
) -> Model:
    """Check that the model can be used, fetching it first if that is allowed."""
    if not isinstance(model, str):
        return Model(name_of(model), instance=model)
    if model.startswith(OBJECT_PREFIX):
        raise SetupError(f"{model} was a Python object. Pass it in the context again.")
    if model.startswith("openai:"):
        return _openai(model, allow_api)
    server = find_server(address)
    repository = model.removeprefix("hf:") if model.startswith("hf:") else None
    tag = hub.tag_for(repository) if repository is not None else model
    key = tag.lower() if ":" in tag.rpartition("/")[2] else f"{tag.lower()}:latest"
    listed = server.models()
    if repository and key not in listed:
        if not allow_downloads and model not in DEFAULT_MODELS:
            raise SetupError(
                f"{model} would have to be downloaded. Run `pairwatch doctor --fetch {model}`, or "
                "allow it with PAIRWATCH_ALLOW_DOWNLOADS=1 or build_graph(allow_downloads=True)."
            )
        hub.fetch(repository, server)
        listed = server.models()
    if key not in listed:
        raise SetupError(missing_model(tag, server) + suggestion(key, listed))
    if listed[key].get("remote_host") and not allow_api:
        raise SetupError(f"{model} runs in a cloud. {_ALLOW_API}")
    can_think = "thinking" in server.capabilities(tag)
    return Model(
        model, tag, server, listed[key].get("digest", ""), can_think, _billions(listed[key])
    )


def missing_model(tag: str, server: OllamaServer) -> str:
    """Says that the server lacks a model, and gives the command that fetches it."""
    if not re.fullmatch(r"\w[\w./:-]*", tag):
        return f"{tag!r:.80} is not the name of a model."
    if server.started:
        cure = f"`pairwatch doctor --fetch {tag}` (which does `ollama pull {tag}`)"
    else:
        host = "" if server.url == DEFAULT_URL else f"OLLAMA_HOST={server.address} "
        cure = f"`{host}ollama pull {tag}`"
    return f"The Ollama server has no model '{tag}'. Fetch it with {cure}."


def default_model(address: str | None = None) -> str:
    """A suitable model that the server has, or else the first default that can be fetched."""
    server = find_server(address)
    name = suitable_model(server)
    if name is None:
        try:
            name = resolve(DEFAULT_MODELS[0], address).name
        except hub.Refused:
            log.warning("Hugging Face refused %s, so the second choice it is.", DEFAULT_MODELS[0])
            name = resolve(DEFAULT_MODELS[1], address).name
    log.warning("No model was named; using %s.", name)
    return name


def suitable_model(server: OllamaServer) -> str | None:
    """Prefers a model trained on code, then the largest of a size that most machines can run."""
    ranked: list[tuple[Any, ...]] = []
    for tag, listing in server.models().items():
        size = _billions(listing) or _SMALLEST
        if size < _SMALLEST or listing.get("remote_host") or re.search(r"embed|[-:]base\b", tag):
            continue
        fits = size <= _LARGEST_PREFERRED
        ranked.append((fits, "code" in tag, size if fits else -size, tag))
    defaults = {hub.tag_for(name.removeprefix("hf:")): name for name in DEFAULT_MODELS}
    for *_, tag in sorted(ranked, reverse=True):
        if "completion" in server.capabilities(tag):
            return defaults.get(tag, tag)
    return None


def _billions(listing: dict[str, Any]) -> float | None:
    written = (listing.get("details") or {}).get("parameter_size") or ""
    size = re.fullmatch(r"(\d+(?:\.\d+)?)([MB])", written)
    return float(size[1]) / (1000 if size[2] == "M" else 1) if size else None


_ALLOW_API = "Allow that with PAIRWATCH_ALLOW_API=1 or build_graph(allow_api=True)."


def _openai(name: str, allow_api: bool) -> Model:
    if not allow_api:
        raise SetupError(f"{name} may spend an API key. {_ALLOW_API}")
    try:
        import langchain_openai  # noqa: F401
    except ImportError:
        raise SetupError(
            f'{name} needs the openai extra: run `pip install ".[openai]"` in the clone.'
        ) from None
    if not any(os.environ.get(key) for key in ("OPENAI_API_KEY", "OPENAI_BASE_URL")):
        raise SetupError(f"{name} needs OPENAI_BASE_URL (a server of yours) or OPENAI_API_KEY.")
    return Model(name, name.removeprefix("openai:"))
