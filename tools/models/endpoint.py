"""A server that speaks OpenAI's protocol, such as llama.cpp, LM Studio or vLLM."""

import logging
import os
from dataclasses import dataclass, field
from typing import Any

import httpx

from ..errors import SetupError
from .address import api_url, is_local, without_password
from .server import ANSWER_SECONDS, ssl_context

log = logging.getLogger("pairwatch")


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
        """The URL as it may be shown or stored."""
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
    given = api_url(address)
    for url in (given, f"{given}/v1")[: 1 if given.endswith("/v1") else 2]:
        endpoint = Endpoint(url)
        if listed := _listing(endpoint, "models"):
            _describe(endpoint, listed, tag)
            return endpoint
    return Endpoint(given)  # It may be loading, or keep no list; a call will tell.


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


def _describe(endpoint: Endpoint, listed: dict[str, Any], tag: str) -> None:
    endpoint.models = list(listed)
    # llama.cpp answers to any name with the one model that it has.
    entry = listed.get(tag) or (listed[endpoint.models[0]] if len(listed) == 1 else {})
    endpoint.kind, meta = entry.get("owned_by") or "", entry.get("meta") or {}
    context = entry.get("max_model_len") or meta.get("n_ctx")
    if endpoint.kind == "organization_owner":  # LM Studio, which says more on a route of its own.
        own = _listing(endpoint, f"{endpoint.url.removesuffix('/v1')}/api/v0/models")
        context = own.get(tag, {}).get("loaded_context_length")
    elif endpoint.kind == "library":
        log.warning(
            "%s is Ollama, whose OpenAI API silently truncates a long prompt. Drop `openai:` from "
            "the model's name, and set OLLAMA_HOST.",
            endpoint.address,
        )
    endpoint.context = context if isinstance(context, int) and context > 0 else None
    if isinstance(parameters := meta.get("n_params"), int):
        endpoint.billions = parameters / 1e9
