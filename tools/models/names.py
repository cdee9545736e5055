"""Turns a model's name into something that can be called."""

import logging
import os
from dataclasses import replace
from pathlib import Path

from ..engine import starting
from ..errors import SetupError, suggestion
from . import hub, quirks
from .chat import provided_model, provider_of
from .choosing import DEFAULT_MODELS, suitable_model
from .endpoint import find_endpoint
from .faults import message_of
from .model import Model
from .runnables import Chat, binds_tools, inner_models, label_of
from .server import OllamaServer, billions, find_server, is_available, listed_as, missing_model

log = logging.getLogger("pairwatch")

OBJECT_PREFIX = "python:"
_ALLOW_API = "Allow that with PAIRWATCH_ALLOW_API=1 or build_graph(allow_api=True)."
_ALLOW_DOWNLOADS = "allow it with PAIRWATCH_ALLOW_DOWNLOADS=1 or build_graph(allow_downloads=True)."


def name_of(model: str | Chat) -> str:
    """A name to record. An object's fields stay out of it, since they may hold a key."""
    if isinstance(model, str):
        return model
    first = inner_models(model)[0]
    return f"{OBJECT_PREFIX}{type(first).__name__}:{label_of(first)}".removesuffix(":")


def resolve(
    model: str | Chat,
    address: str | None = None,
    *,
    allow_downloads: bool = False,
    allow_api: bool = False,
    allow_files: bool | None = None,
) -> Model:
    """Check that the model can be used, fetching it first if that is allowed.

    Unless `allow_files` says otherwise, whoever allows downloads allows a GGUF file.
    """
    if not isinstance(model, str):
        return Model(name_of(model), instance=model, takes_tools=binds_tools(model))
    if model.startswith(OBJECT_PREFIX):
        raise SetupError(f"{model} was a Python object. Pass it in the context again.")
    provider = provider_of(model)
    if provider == "openai" or (provider and not _is_listed(model, address)):
        if not allow_api:
            raise SetupError(f"{model} may spend an API key. {_ALLOW_API}")
        if provider == "huggingface" and not allow_downloads:
            raise SetupError(f"{model} may have to be downloaded: {_ALLOW_DOWNLOADS}")
        return _provided(model, provider, address)
    if model.startswith("hf:"):
        tag, server = hub.tag_for(model.removeprefix("hf:")), find_server(address)
        if tag not in server.models():
            if not allow_downloads and model not in DEFAULT_MODELS:
                cure = f"Run `pairwatch doctor --fetch {model}`, or {_ALLOW_DOWNLOADS}"
                raise SetupError(f"{model} would have to be downloaded. {cure}")
            hub.fetch(model.removeprefix("hf:"), server)
        return _on_ollama(model, tag, server, allow_api)
    if model.lower().endswith(".gguf") and not _is_listed(model, address):
        if not (allow_downloads if allow_files is None else allow_files):
            raise SetupError(
                "A context cannot name a file. Import it with `pairwatch doctor --fetch FILE` and "
                "name the tag that this gives, or allow it with build_graph(allow_downloads=True)."
            )
        file, server = Path(model).expanduser().absolute(), find_server(address)
        return _on_ollama(str(file), hub.import_file(file, server), server, allow_api=False)
    is_prefixed = model.startswith("ollama:") and not _is_listed(model, address)
    tag = model.removeprefix("ollama:") if is_prefixed else model
    return _on_ollama(model, tag, find_server(address), allow_api)


def default_model(address: str | None = None) -> str:
    server = find_server(address)
    name = suitable_model(server)
    if name is None:
        try:
            name = resolve(DEFAULT_MODELS[0], address).name
        except hub.Refused:
            log.warning("Hugging Face refused %s; trying %s.", *DEFAULT_MODELS)
            name = resolve(DEFAULT_MODELS[1], address).name
    log.warning("No model was named; using %s.", name)
    return name


def _is_listed(name: str, address: str | None) -> bool:
    """A tag that the server has outranks any other reading of a name."""
    try:
        return is_available(address) and listed_as(name) in find_server(address).models()
    except SetupError:
        return False


def _on_ollama(name: str, tag: str, server: OllamaServer, allow_api: bool) -> Model:
    listed, key = server.models(), listed_as(tag)
    if key not in listed:
        raise SetupError(missing_model(tag, server) + suggestion(key, listed))
    if listed[key].get("remote_host") and not allow_api:
        raise SetupError(f"{name} runs in a cloud. {_ALLOW_API}")
    server.warn_if_old()
    has_engine = server.engine_weights(tag) and starting.prepared()
    can_think, details = "thinking" in server.capabilities(tag), server.details(tag)
    template = details.get("template") or ""
    # gpt-oss has no switch, only a level.
    has_levels = (details.get("details") or {}).get("family") in ("gptoss", "gpt-oss")
    return Model(
        name,
        tag,
        server,
        listed[key].get("digest", ""),
        can_think,
        "tools" in server.capabilities(tag),
        billions(listed[key]),
        engine="llama.cpp" if has_engine else "",
        # A template that closes the thought itself has switched it off.
        may_think_untagged=can_think or template.count("<think>") > template.count("</think>"),
        quirks={quirks.THINKS} if can_think and has_levels else set(),
    )


def _provided(name: str, provider: str, address: str | None) -> Model:
    tag = name.partition(":")[2]
    model = Model(name, tag, may_think_untagged=True, takes_tools=True)
    if provider == "openai":
        if address := address or os.environ.get("OPENAI_BASE_URL", "").strip("'\" "):
            found = find_endpoint(address, tag)
            return replace(model, billions=found.billions, endpoint=found)
        if not os.environ.get("OPENAI_API_KEY"):
            raise SetupError(f"{name} needs OPENAI_BASE_URL (a server of yours) or OPENAI_API_KEY.")
    elif address:
        log.warning("The role's server is not used for %s, whose package has its own.", name)
    try:
        takes_tools = binds_tools(provided_model(provider, tag))
    except SetupError:
        raise
    except Exception as error:  # Each package has its own way to say that a key is missing.
        raise SetupError(f"{name} cannot be set up: {message_of(error):.300}") from error
    return replace(model, provider=provider, takes_tools=takes_tools)
