"""Sorts a failed model call: worth another try, or an error with its cause and cure."""

import os
import re

import httpx

from ..errors import SetupError
from .chat import Sampling
from .names import Model, missing_model

_TOO_LONG = re.compile(r"context (?:length|size|window)|too long|maximum context", re.IGNORECASE)


class PromptTooLong(SetupError):
    """The prompt does not fit in the model's context."""


class Transient(SetupError):
    """The same call may well succeed in a moment."""


def classify(error: Exception, model: Model, sampling: Sampling) -> SetupError:
    """The error to raise, or to retry on, in place of a client library's own."""
    if isinstance(error, SetupError):
        return error
    words = getattr(error, "error", None) or getattr(error, "body", None) or error
    words = words.get("message", words) if isinstance(words, dict) else words
    said = _redacted(str(words) or type(error).__name__)[:300]
    status = getattr(error, "status_code", None)
    where = f" at {model.server.address}" if model.server else ""
    if status and _TOO_LONG.search(said):
        return PromptTooLong(
            f"The prompt does not fit in the {sampling.context_size} tokens of context of "
            f"{model.name}. Raise the role's context size, or shorten the task."
        )
    if status == 404 and model.server:
        return SetupError(missing_model(model.tag, model.server))
    if status in (401, 403):
        return SetupError(f"The server{where} refused {model.name} (HTTP {status}). Check the key.")
    if isinstance(status, int) and 400 <= status < 500 and status not in (408, 429):
        return SetupError(
            f"The server{where} rejected the call to {model.name} (HTTP {status}): {said}. "
            "Check the model's name and settings."
        )
    lost = isinstance(error, ConnectionError | httpx.TransportError)
    if status or lost or model.instance is None:
        code = f" (HTTP {status})" if isinstance(status, int) and status > 0 else ""
        cure = "Check that it is running" if lost else "Check its log and its load"
        return Transient(f"The server{where} failed on {model.name}{code}: {said}. {cure}.")
    return SetupError(f"{model.name} raised {type(error).__name__}: {said}")


def _redacted(text: str) -> str:
    """Servers quote a key back in their errors, and errors are written to the run folder."""
    for name, value in os.environ.items():
        if name.endswith(("_API_KEY", "_TOKEN")) and len(value) >= 8:
            text = text.replace(value, "[key]")
    return text
