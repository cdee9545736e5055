"""An Ollama server: finding one, and asking what it has."""

import logging
import os
import re
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import httpx
import ollama

from ..errors import SetupError
from . import embedded, hardware
from .address import DEFAULT_URL, server_url, without_password

log = logging.getLogger("pairwatch")

ANSWER_SECONDS = 30
_REFUSES_LONG_PROMPTS = (0, 12, 6)
_STARTING = threading.Lock()


@cache
def ssl_context() -> ssl.SSLContext:
    """Shared, because making one is nearly all the cost of making a client."""
    return httpx.create_ssl_context()


class OllamaServer:
    """`started` is set if pairwatch started it, in which case it ends with this process."""

    def __init__(self, url: str, started: bool = False) -> None:
        self.url, self.started = url, started
        self.address = without_password(url)
        self._details: dict[str, dict[str, Any]] = {}
        self._is_checked = False

    @property
    def has_died(self) -> bool:
        """Whether it is our own and has ended, so that `find_server` would start another."""
        return self.started and not embedded.is_running(self.url)

    @contextmanager
    def client(self, timeout: float | None = ANSWER_SECONDS) -> Iterator[ollama.Client]:
        """Ollama's own client, whose failures are SetupErrors."""
        with self._connection(timeout) as options, ollama.Client(self.address, **options) as client:
            yield client

    @contextmanager
    def http(self, timeout: float | None = ANSWER_SECONDS) -> Iterator[httpx.Client]:
        """As `client`, for the routes and fields that Ollama's client leaves out."""
        key = os.environ.get("OLLAMA_API_KEY")  # As Ollama's client sends it.
        with (
            self._connection(timeout) as options,
            httpx.Client(
                base_url=self.address,
                headers={"Authorization": f"Bearer {key}"} if key else None,
                follow_redirects=True,
                **options,
            ) as client,
        ):
            yield client

    def version(self) -> str:
        """Empty if the server does not say."""
        try:
            with self.http(timeout=5) as http:
                return str(checked(http.get("/api/version")).json().get("version", ""))
        except SetupError:
            return ""

    def warn_if_old(self) -> None:
        """Once."""
        if not self._is_checked and is_older(version := self.version(), _REFUSES_LONG_PROMPTS):
            log.warning(
                "Ollama %s at %s silently truncates a long prompt. Upgrade it to 0.12.6 or later.",
                version,
                self.address,
            )
        self._is_checked = True

    def models(self) -> dict[str, Any]:
        """The listing of each model, by its tag in lower case."""
        with self.http() as http:
            response = http.get("/api/tags")
            answer = _json_object(response)
            if "models" not in answer or "data" in answer:  # llama.cpp may send both.
                if response.status_code in (200, 404, 405):
                    raise SetupError(self._not_ollama(_json_object(http.get("/v1/models"))))
                checked(response)
        listed = answer.get("models") or []
        return {(each.get("model") or each["name"]).lower(): each for each in listed}

    def capabilities(self, tag: str) -> list[str]:
        """Such as `completion` and `thinking`."""
        return self.details(tag).get("capabilities") or ["completion"]

    def details(self, tag: str) -> dict[str, Any]:
        """What `ollama show` knows."""
        if tag not in self._details:
            with self.http() as http:
                self._details[tag] = checked(http.post("/api/show", json={"model": tag})).json()
        return self._details[tag]

    def gpu_shares(self) -> dict[str, float]:
        """For each model that is loaded, how much of it is on a GPU."""
        with self.http() as http:
            loaded = _json_object(http.get("/api/ps")).get("models") or []
        return {m["name"]: m.get("size_vram", 0) / m["size"] for m in loaded if m.get("size")}

    def _not_ollama(self, listing: dict[str, Any]) -> str:
        if "data" not in listing:
            return f"The server at {self.address} is not Ollama. Correct OLLAMA_HOST or --server."
        name = next((each.get("id") for each in listing["data"] or []), "NAME")
        return (
            f"The server at {self.address} is not Ollama, but it speaks OpenAI's protocol. Set "
            f"OPENAI_BASE_URL={self.address}/v1, and name its model as `openai:{name}`."
        )

    @contextmanager
    def _connection(self, timeout: float | None) -> Iterator[dict[str, Any]]:
        """The options of an httpx client. Its failures leave the block as SetupErrors."""
        # With its own transport, httpx ignores the proxy variables, which capture loopback too.
        transport = httpx.HTTPTransport(verify=ssl_context(), retries=2)
        parsed = httpx.URL(self.url)
        login = (parsed.username, parsed.password) if parsed.username else None
        try:
            yield {"timeout": timeout, "transport": transport, "auth": login}
        except (ConnectionError, httpx.HTTPError) as error:
            advice = hardware.WSL_ADVICE if hardware.is_wsl() else ""
            raise SetupError(
                f"No Ollama server answers at {self.address}. Start it with `ollama serve`, or "
                f"correct OLLAMA_HOST; with that unset, pairwatch starts its own.{advice}"
            ) from error
        except (ollama.ResponseError, ValueError) as error:
            raise SetupError(f"The server at {self.address} answered: {error!s:.300}") from error


def checked(response: httpx.Response) -> httpx.Response:
    """The response, unless it is an error, which is raised with the server's own words."""
    if not response.is_success:
        raise ollama.ResponseError(response.text, response.status_code)
    return response


def _json_object(response: httpx.Response) -> dict[str, Any]:
    try:
        answer = response.json()
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}


def is_older(version: str, than: tuple[int, ...]) -> bool:
    """False if the version is unknown, or is the 0.0 of a build from source."""
    numbers = tuple(map(int, re.findall(r"\d+", version)[:3]))
    return (0, 1) <= numbers < than


def listed_as(tag: str) -> str:
    """The tag's key in `OllamaServer.models`."""
    return tag.lower() + ":latest" * (":" not in tag.rpartition("/")[2])


def billions(listing: dict[str, Any]) -> float | None:
    """Of parameters, if a model's listing says."""
    written = (listing.get("details") or {}).get("parameter_size") or ""
    size = re.fullmatch(r"(\d+(?:\.\d+)?)([MB])", written)
    return float(size[1]) / (1000 if size[2] == "M" else 1) if size else None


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
    if hardware.is_wsl():
        log.warning("No Ollama is running here, so pairwatch starts one.%s", hardware.WSL_ADVICE)
    return OllamaServer(embedded.start(), started=True)
