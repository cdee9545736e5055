"""Sorts a failed model call: worth another try, or an error with its cause and cure."""

import os
import re

import httpx

from ..errors import SetupError
from .endpoint import NotAStream
from .model import Model, Sampling
from .server import missing_model

_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window|overflow)|too long|maximum context|\bn_ctx\b"
    r"|max(?:imum)?[ _]model[ _]len|exceeds the maximum number of tokens",
    re.IGNORECASE,
)
_CONTEXT_SIZE = re.compile(
    r"(?:context (?:length|size|window)|n_ctx|model[ _]len(?:gth)?)(?: is| of| only|[ (:=])*(\d+)",
    re.IGNORECASE,
)
_NO_MEMORY = re.compile(
    r"requires more \w+ memory|out of (?:device )?memory|(?:not enough|insufficient) memory"
    r"|insufficient system resources|(?:unable|failed) to (?:allocate|load (?:\w+ )?model)"
    r"|model failed to load|malloc failed|error loading model|terminated: signal: killed",
    re.IGNORECASE,
)
_LOADING = re.compile(r"\bloading\b|warming up|not ready", re.IGNORECASE)


class PromptTooLong(SetupError):
    """The prompt does not fit in the model's context."""


class StartRefused(SetupError):
    """The model cannot go on from a reply that was started for it."""


class CannotLoad(SetupError):
    """The model does not load, most often for want of memory."""


class Transient(SetupError):
    """The same call may well succeed in a moment."""


class Loading(Transient):
    """The server is loading its model."""


class TruncatedStream(Transient):
    """The reply ended without a reason."""


def status_of(error: BaseException | None) -> int:
    status = getattr(error, "status_code", None)
    return max(status, 0) if isinstance(status, int) else 0


def message_of(error: Exception) -> str:
    """What the server said, without any key: errors are written to the run folder."""
    words = getattr(error, "error", None) or getattr(error, "body", None) or error
    text = str(words.get("message", words) if isinstance(words, dict) else words)
    for name, value in os.environ.items():
        if name.endswith(("_API_KEY", "_TOKEN")) and len(value.strip()) >= 8:
            text = text.replace(value.strip(), "[key]")
    return text or type(error).__name__


def stated_context(words: str) -> int | None:
    stated = _CONTEXT_SIZE.search(words)
    return int(stated[1]) or None if stated else None


def too_long(model: Model, sampling: Sampling, words: str = "") -> PromptTooLong:
    """Only Ollama is sent the role's context size. Other servers have their own."""
    if model.server and (size := stated_context(words)) and size < sampling.context_size:
        cure = "That is all that it was trained for: name another model"
    elif model.server:
        size, cure = sampling.context_size, "Raise the role's context size"
    elif model.endpoint:
        size = model.endpoint.context
        cure = (
            "Start the server with a larger one (-c for llama.cpp, --max-model-len for vLLM, "
            "Context Length in LM Studio)"
        )
    else:
        size, cure = stated_context(words), "Give the model a larger one"
    room = f"the {size} tokens of context" if size else "the context"
    cause = f"The prompt does not fit in {room} of {model.name}."
    return PromptTooLong(f"{cause} {cure}, or shorten the task.")


def classify(error: Exception, model: Model, sampling: Sampling) -> SetupError:
    """The error to raise, or to retry on, in place of a client library's own."""
    if isinstance(error, SetupError):
        return error
    words, status = message_of(error), status_of(error)
    said, server = words[:300], f"The server{model.address and f' at {model.address}'}"
    lost = isinstance(error, ConnectionError | httpx.TransportError)
    if model.instance and not (hasattr(error, "status_code") or lost):
        return SetupError(f"{model.name} raised {type(error).__name__}: {said}")
    if _NO_MEMORY.search(words):
        return CannotLoad(f"{server} could not load {model.name}: {said}. Name a smaller model.")
    if _TOO_LONG.search(words) and status not in (408, 429, 502, 503, 504):
        if model.endpoint:
            model.endpoint.context = stated_context(words) or model.endpoint.context
        return too_long(model, sampling, words)
    if status == 503 and _LOADING.search(words):
        return Loading(f"{server} is still loading {model.name}.")
    if status == 404 and model.server:
        return SetupError(missing_model(model.tag, model.server))
    if model.endpoint and (status in (404, 405, 501) or isinstance(error, NotAStream)):
        if model.endpoint.models and model.tag not in model.endpoint.models:
            known = ", ".join(model.endpoint.models)
            return SetupError(f"{server} has no model '{model.tag}'. It has: {known:.300}.")
        return SetupError(
            f"{server} does not answer as an OpenAI-compatible server does (HTTP {status}): "
            f"{said:.150}. Check the port, and that the address ends in /v1."
        )
    if status in (401, 403):
        why = f": {said}" * (status == 403)  # With a 401, servers quote a part of the key.
        return SetupError(f"{server} refused {model.name} (HTTP {status}){why}. Check the key.")
    if 400 <= status < 500 and status not in (408, 429):
        return SetupError(
            f"{server} rejected the call to {model.name} (HTTP {status}): {said}. "
            "Check the model's name and settings."
        )
    code = f" (HTTP {status})" if status >= 300 else ""
    cure = "Check that it is running" if lost else "Check its log and its load"
    return Transient(f"{server} failed on {model.name}{code}: {said}. {cure}.")
