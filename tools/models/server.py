"""An Ollama server: finding one, and asking what it has."""

import os
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import httpx
import ollama

from ..errors import SetupError
from . import embedded
from .address import DEFAULT_URL, server_url, without_password

_ANSWER_SECONDS = 30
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
        self._capabilities: dict[str, list[str]] = {}

    @property
    def has_died(self) -> bool:
        """Whether it is our own and has ended, so that `find_server` would start another."""
        return self.started and not embedded.is_running(self.url)

    @contextmanager
    def client(self, timeout: float | None = _ANSWER_SECONDS) -> Iterator[ollama.Client]:
        """Ollama's own client, whose failures are SetupErrors."""
        with self._connection(timeout) as options, ollama.Client(self.address, **options) as client:
            yield client

    @contextmanager
    def http(self, timeout: float | None = _ANSWER_SECONDS) -> Iterator[httpx.Client]:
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

    def models(self) -> dict[str, Any]:
        """The listing of each model, by its tag in lower case."""
        with self.http() as http:
            listed = checked(http.get("/api/tags")).json().get("models") or []
        return {(each.get("model") or each["name"]).lower(): each for each in listed}

    def capabilities(self, tag: str) -> list[str]:
        """Such as `completion` and `thinking`."""
        if tag not in self._capabilities:
            with self.http() as http:
                shown = checked(http.post("/api/show", json={"model": tag})).json()
            self._capabilities[tag] = shown.get("capabilities") or ["completion"]
        return self._capabilities[tag]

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
            raise SetupError(
                f"No Ollama server answers at {self.address}. Start it with `ollama serve`, or "
                "correct OLLAMA_HOST; with that unset, pairwatch starts its own."
            ) from error
        except (ollama.ResponseError, ValueError) as error:
            raise SetupError(f"The server at {self.address} answered: {error!s:.300}") from error


def checked(response: httpx.Response) -> httpx.Response:
    """The response, unless it is an error, which is raised with the server's own words."""
    if not response.is_success:
        raise ollama.ResponseError(response.text, response.status_code)
    return response


def find_server(address: str | None = None) -> OllamaServer:
    """The named server; else OLLAMA_HOST; else one that is running here; else our own."""
    address = address or os.environ.get("OLLAMA_HOST", "")
    if address.strip("'\" "):
        return _named(server_url(address))
    with _STARTING:
        if _local().has_died:
            _local.cache_clear()
        return _local()


_named = cache(OllamaServer)


@cache
def _local() -> OllamaServer:
    if embedded.answers(DEFAULT_URL):
        return OllamaServer(DEFAULT_URL)
    return OllamaServer(embedded.start(), started=True)
