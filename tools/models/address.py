"""Reads a server's address in the forms that people give OLLAMA_HOST and OPENAI_BASE_URL."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from ..errors import InputError

DEFAULT_URL = "http://127.0.0.1:11434"


def server_url(address: str) -> str:
    """Of an Ollama server; `api_url` is for one that speaks OpenAI's protocol."""
    return _url(address, 11434, DEFAULT_URL).removesuffix("/v1").removesuffix("/api")


def api_url(address: str) -> str:
    return _url(address, 80, "http://127.0.0.1:8080/v1").removesuffix("/chat/completions")


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    return host in ("localhost", "::1") or host.startswith("127.")


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".localhost", ".internal"))


def _url(address: str, usual_port: int, example: str) -> str:
    text = address.strip().strip("'\"").strip()
    if text.isdigit():
        text = f":{text}"
    elif text.count(":") > 1 and not set(text) & set("[/@"):
        text = f"[{text}]"
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        # To Ollama's own client too, a scheme brings its own port.
        port = parts.port or {"http": 80, "https": 443}.get(text.partition("://")[0], usual_port)
        if parts.scheme not in ("http", "https") or " " in text:
            raise ValueError("not a web address")
    except ValueError as error:
        raise InputError(
            f"'{without_password(text)}' is not a server address. Write it as {example}."
        ) from error
    # A server listens on "every address"; a client has to pick one.
    host = parts.hostname or "127.0.0.1"
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    login = "".join(parts.netloc.rpartition("@")[:2])
    path = parts.path.rstrip("/")
    return f"{parts.scheme}://{login}{f'[{host}]' if ':' in host else host}:{port}{path}"


def without_password(url: str) -> str:
    scheme, separator, rest = url.rpartition("://")
    return scheme + separator + rest.rpartition("@")[2]
