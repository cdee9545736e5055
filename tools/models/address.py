"""Reads a server's address in the forms that people give OLLAMA_HOST."""

from urllib.parse import urlsplit

from ..errors import InputError

DEFAULT_URL = "http://127.0.0.1:11434"


def server_url(address: str) -> str:
    """The base URL that `address` means."""
    text = address.strip().strip("'\"").strip()
    if text.isdigit():
        text = f":{text}"
    elif text.count(":") > 1 and not set(text) & set("[/@"):
        text = f"[{text}]"
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        # Whoever writes http://myhost means Ollama's port; https means a proxy in front of it.
        port = parts.port or (443 if parts.scheme == "https" else 11434)
        if parts.scheme not in ("http", "https") or " " in text:
            raise ValueError("not a web address")
    except ValueError as error:
        raise InputError(
            f"'{without_password(text)}' is not a server address. Write it as {DEFAULT_URL}."
        ) from error
    # A server listens on "every address"; a client has to pick one.
    host = {None: "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(
        parts.hostname, parts.hostname or ""
    )
    login = "".join(parts.netloc.rpartition("@")[:2])
    path = parts.path.rstrip("/").removesuffix("/v1").removesuffix("/api")
    return f"{parts.scheme}://{login}{f'[{host}]' if ':' in host else host}:{port}{path}"


def without_password(url: str) -> str:
    """The address as it may be shown or stored."""
    scheme, separator, rest = url.rpartition("://")
    return scheme + separator + rest.rpartition("@")[2]
