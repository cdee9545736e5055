"""A model that has been found, how its reply is generated, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from langchain_core.messages import ToolCall

from ..transcripts.events import Ending, Guess, Usage
from .endpoint import Endpoint
from .runnables import Chat
from .server import OllamaServer

CONTEXT_SIZE, THINKING_TOKENS = 8192, 2048
TOKENS_AROUND_A_MESSAGE = 5
NO_TOOLS = "no_tools"

Token = tuple[str, dict[str, float]]
"""Its text, and the likeliest choices at its place, each with the logarithm of its chance."""

Watch = Callable[[str, str], Ending | None]
"""Given the text so far and its newest piece, says why to cut the reply, or None."""


@dataclass(frozen=True)
class Model:
    """A `tag` on an Ollama `server`, at an `endpoint` or with a `provider`; or an `instance`."""

    name: str
    tag: str = ""
    server: OllamaServer | None = None
    digest: str = ""
    can_think: bool = False  # Its Ollama server says so.
    takes_tools: bool = False  # As far as is known before it is called.
    billions: float | None = None  # Of parameters, where the server says.
    instance: Chat | None = None
    replies: Path | None = None  # A folder in which its replies are cached.
    endpoint: Endpoint | None = None
    provider: str = ""  # As `init_chat_model` names it.
    engine: str = ""  # What runs it in place of its server, if anything.
    may_think_untagged: bool = False  # Its thinking may come with no opening tag.
    quirks: set[str] = field(default_factory=set)  # Calls add to these; see quirks.py.

    @property
    def calls_tools(self) -> bool:
        """Whether it can call tools natively. False once its server has refused them."""
        return self.takes_tools and NO_TOOLS not in self.quirks

    @property
    def address(self) -> str:
        """Of its server, as it may be shown. Empty if pairwatch does not know it."""
        place = self.server or self.endpoint
        return place.address if place else ""


@dataclass(frozen=True)
class Sampling:
    reply_tokens: int
    context_size: int = CONTEXT_SIZE
    temperature: float | None = None
    repeat_penalty: float | None = None
    seed: int | None = None
    thinking: bool = False
    schema: dict[str, Any] | None = None  # Asks for JSON of this shape.
    top_logprobs: int | None = None  # Asks how likely that many choices of each token were.
    expected: str = ""  # Our own engine reads this as the reply, which is faster than writing.
    is_fixed: bool = False  # The user chose `reply_tokens`, so it never grows.
    budget: int | None = None  # The tokens that the run has left.

    def within(self, budget: int | None) -> Self:
        if budget is None:
            return self
        return replace(self, budget=budget, reply_tokens=min(self.reply_tokens, budget))

    def grown(self, tokens: int) -> Self:
        """With room for `tokens`, as far as the user, the context and the budget allow."""
        tokens = min(tokens, self.context_size)
        if self.is_fixed or tokens <= self.reply_tokens:
            return self
        return replace(self, reply_tokens=tokens).within(self.budget)


@dataclass
class Completion:
    """A reply. Thinking that the server sent apart is in `text`, between think tags."""

    text: str = ""
    ended: Ending = "done"
    usage: Usage = field(default_factory=Usage)
    id: str | None = None
    # The choices for the first token after any thinking, where the server gave them.
    logprobs: dict[str, float] = field(default_factory=dict)
    tokens: list[Token] = field(default_factory=list)  # Likewise, for every token.
    tool_calls: list[ToolCall] = field(default_factory=list)  # See `UNPARSED` for a broken one.
    guesses: list[Guess] = field(default_factory=list)  # As in a `Message`.
