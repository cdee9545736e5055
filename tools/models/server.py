"""An Ollama server: finding one, and asking what it has."""

import logging
import os
import platform
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import httpx
import ollama

from ..engine import starting
from ..errors import SetupError
from ..stopwatch import timed
from . import embedded
from .address import DEFAULT_URL, server_url, without_password

log = logging.getLogger("pairwatch")

ANSWER_SECONDS = 30
_REFUSES_LONG_PROMPTS = (0, 12, 6)
_SPLITTER = "tokenizer.ggml.pre"
_WSL_ADVICE = (
    " Under WSL2, an Ollama that runs on Windows is at 127.0.0.1 only with "
    "networkingMode=mirrored in .wslconfig. Otherwise, start it with OLLAMA_HOST=0.0.0.0, which "
    "opens it to your network too, and set OLLAMA_HOST here to the address that "
    "`ip route show default` gives."
)
_STARTING = threading.Lock()
# Shared, because making one is nearly all the cost of making a client.
ssl_context = cache(httpx.create_ssl_context)


class _Client(ollama.Client):
    @property
    def http(self) -> httpx.Client:
        """For the routes and fields that Ollama's client leaves out."""
        return self._client


class OllamaServer:
    def __init__(self, url: str, started: bool = False) -> None:
        self.url, self.address = url, without_password(url)
        self.started = started  # By pairwatch, so that it ends with this process.
        self._show = cache(partial(self._ask, "/api/show"))
        self._is_checked, self._loaded = False, ("", 0)

    @property
    def has_died(self) -> bool:
        return self.started and not embedded.is_running(self.url)

    @contextmanager
    def client(self, timeout: float | None = ANSWER_SECONDS) -> Iterator[_Client]:
        """Its failures leave the block as SetupErrors."""
        # With its own transport, httpx ignores the proxy variables, which capture loopback too.
        transport = httpx.HTTPTransport(verify=ssl_context(), retries=2)
        parsed = httpx.URL(self.url)
        login = (parsed.username, parsed.password) if parsed.username else None
        try:
            with _Client(self.address, timeout=timeout, transport=transport, auth=login) as client:
                yield client
        except (ConnectionError, httpx.HTTPError) as error:
            raise SetupError(
                f"No Ollama server answers at {self.address}. Start it with `ollama serve`, or "
                "correct OLLAMA_HOST or the role's --server; with neither, pairwatch starts its "
                f"own.{_wsl_advice()}"
            ) from error
        except (ollama.ResponseError, ValueError) as error:
            raise SetupError(f"The server at {self.address} answered: {error!s:.300}") from error

    def _ask(self, path: str, timeout: float = ANSWER_SECONDS, **fields: str) -> dict[str, Any]:
        """The JSON object at `path`; empty if the server has none there."""
        with self.client(timeout) as client:
            response = client.http.request("POST" if fields else "GET", path, json=fields or None)
            if response.status_code not in (200, 404, 405):
                raise ollama.ResponseError(response.text, response.status_code)
        with suppress(ValueError, TypeError):
            return dict(response.json())
        return {}

    def version(self) -> str:
        with suppress(SetupError):
            return str(self._ask("/api/version", timeout=5).get("version", ""))
        return ""

    def is_older(self, than: tuple[int, ...]) -> bool:
        """False if the version is unknown, or is the 0.0 of a build from source."""
        return (0, 1) <= tuple(map(int, re.findall(r"\d+", self.version())[:3])) < than

    def warn_if_old(self) -> None:
        if not self._is_checked and self.is_older(_REFUSES_LONG_PROMPTS):
            log.warning(
                f"Ollama {self.version()} at {self.address} silently truncates a long prompt. "
                "Upgrade it to 0.12.6 or later."
            )
        self._is_checked = True

    def models(self) -> dict[str, Any]:
        """The listing of each model, by its tag in lower case."""
        answer = self._ask("/api/tags")
        self._show.cache_clear()  # A tag may have been pulled or created again.
        if "models" in answer and "data" not in answer:  # llama.cpp may send both.
            return {(m.get("model") or m["name"]).lower(): m for m in answer["models"] or []}
        wrong = f"The server at {self.address} is not Ollama"
        if "data" not in (listing := self._ask("/v1/models")):
            raise SetupError(f"{wrong}. Correct OLLAMA_HOST or --server.")
        name = next((each.get("id") for each in listing["data"] or []), "NAME")
        raise SetupError(
            f"{wrong}, but it speaks OpenAI's protocol. Set OPENAI_BASE_URL={self.address}/v1, "
            f"and name its model as `openai:{name}`."
        )

    def capabilities(self, tag: str) -> list[str]:
        return self.details(tag).get("capabilities") or ["completion"]

    def details(self, tag: str) -> dict[str, Any]:
        return self._show(model=tag)

    def engine_weights(self, tag: str) -> starting.Weights | None:
        """Those of a model that is for our own engine: a plain one that pairwatch imported."""
        is_ours = embedded.has_engine(self.url) and tag.startswith(("hf-", "gguf-"))
        if not is_ours or set(self.capabilities(tag)) - {"thinking"} != {"completion"}:
            return None
        about = self.details(tag)
        if len(files := re.findall(r"(?m)^FROM (/.*)", about.get("modelfile") or "")) != 1:
            return None
        # Where Ollama's import does not know how a model splits text, it names a way that parts
        # each sign from the space before it. No model has seen code like that.
        is_unknown = (about.get("model_info") or {}).get(_SPLITTER) == "default"
        # A quantisation that the user chose, by its name or as a file, is kept.
        is_our_choice = listed_as(tag).endswith(":latest") and tag.startswith("hf-")
        has_8_bits = (about.get("details") or {}).get("quantization_level") == "Q8_0"
        splitter = "gpt-2" if is_unknown else ""
        return starting.Weights(Path(files[0]), splitter, is_our_choice and has_8_bits)

    def chat_url(self, tag: str, thinks: bool = False) -> str:
        """Where the model answers. Only Ollama lets it think before it keeps to a schema."""
        weights = None if thinks else self.engine_weights(tag)
        return (weights and starting.url_for(weights)) or self.url

    @timed("loading")
    def load(self, tag: str, context_size: int, thinks: bool, seconds: float) -> None:
        """Only so that the wait can be timed apart. A fault is left for the call that follows."""
        is_ollamas = self.chat_url(tag, thinks) == self.url
        if is_ollamas and self.started and self._loaded != (tag, context_size):
            self._loaded = tag, context_size
            log.info("Loading the model.")
            with suppress(SetupError), self.client(seconds) as client:
                client.generate(tag, options={"num_ctx": context_size})

    def gpu_shares(self) -> dict[str, float]:
        loaded = self._ask("/api/ps").get("models") or []
        return {m["name"]: m.get("size_vram", 0) / m["size"] for m in loaded if m.get("size")}


def listed_as(tag: str) -> str:
    """The tag's key in `OllamaServer.models`."""
    return tag.lower() if ":" in tag.rpartition("/")[2] else f"{tag.lower()}:latest"


def billions(listing: dict[str, Any]) -> float | None:
    written = (listing.get("details") or {}).get("parameter_size") or ""
    size = re.fullmatch(r"(\d+(?:\.\d+)?)([MB])", written)
    return float(size[1]) / (1000 if size[2] == "M" else 1) if size else None


def missing_model(tag: str, server: OllamaServer) -> str:
    if not re.fullmatch(r"\w[\w./:-]*", tag):
        return f"{tag!r:.80} is not the name of a model."
    if server.started:
        cure = f"`pairwatch doctor --fetch {tag}` (which does `ollama pull {tag}`)"
    else:
        host = "" if server.url == DEFAULT_URL else f"OLLAMA_HOST={server.address} "
        cure = f"`{host}ollama pull {tag}`"
    return f"The Ollama server has no model '{tag}'. Fetch it with {cure}."


def is_available(address: str | None = None) -> bool:
    """Whether `find_server` would do without a download."""
    return bool(_given(address) or embedded.installed() or embedded.answers(DEFAULT_URL))


def find_server(address: str | None = None) -> OllamaServer:
    """The named server; else OLLAMA_HOST; else one that is running here; else our own."""
    if address := _given(address):
        return _named(server_url(address))
    with _STARTING:
        if _local().has_died:
            _local.cache_clear()
        return _local()


def _given(address: str | None) -> str:
    return (address or os.environ.get("OLLAMA_HOST", "")).strip("'\" ")


_named = cache(OllamaServer)


@cache
def _local() -> OllamaServer:
    if embedded.answers(DEFAULT_URL):
        return OllamaServer(DEFAULT_URL)
    if advice := _wsl_advice():
        log.warning("No Ollama is running here, so pairwatch starts one.%s", advice)
    return OllamaServer(embedded.start(), started=True)


def _wsl_advice() -> str:
    return _WSL_ADVICE if "microsoft" in platform.release().lower() else ""
