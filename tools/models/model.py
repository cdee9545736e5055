"""A model that has been found, and can be called."""

from dataclasses import dataclass, field
from pathlib import Path

from langchain_core.language_models import BaseChatModel

from .endpoint import Endpoint
from .server import OllamaServer


@dataclass(frozen=True)
class Model:
    """A `tag` on an Ollama `server`, at an `endpoint` or with a `provider`; or an `instance`."""

    name: str
    tag: str = ""
    server: OllamaServer | None = None
    digest: str = ""
    can_think: bool = False  # Its Ollama server says so.
    billions: float | None = None  # Of parameters, where the server says.
    instance: BaseChatModel | None = None
    replies: Path | None = None  # A folder in which its replies are cached.
    endpoint: Endpoint | None = None
    provider: str = ""  # As `init_chat_model` names it.
    may_think_untagged: bool = False  # Its thinking may come with no opening tag.
    quirks: set[str] = field(default_factory=set)  # Calls add to these; see quirks.py.

    @property
    def address(self) -> str:
        """Of its server, as it may be shown. Empty if pairwatch does not know it."""
        place = self.server or self.endpoint
        return place.address if place else ""
