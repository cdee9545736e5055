"""What a reader makes of someone else's log: conversations of entries."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar
from unicodedata import normalize

from .events import Ending, Usage

_Item = TypeVar("_Item")
_CHAT_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "gpt"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}


class BadRecord(ValueError):
    """A reader's complaint about one conversation. Whoever asked adds the source."""


@dataclass
class Entry:
    """One row or list item. `role` is as the log spells it; `agent` owns the history it is in."""

    number: int
    role: str
    content: str
    name: str = ""
    agent: str = ""
    model: str = ""
    ended: Ending = "done"
    usage: Usage | None = None
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    tool_call_id: str = ""
    failed: bool = False

    @property
    def chat_role(self) -> str:
        """`system`, `user`, `assistant` or `tool`; empty if the role is a speaker's name."""
        if self.role in _CHAT_ROLES:
            return _CHAT_ROLES[self.role]
        return _CHAT_ROLES.get(normal_name(self.role), "")


@dataclass
class Conversation:
    """What a reader finds. Entries should come lazily, so that a growing log can be followed."""

    entries: Iterable[Entry]
    task: str = ""  # If not given, the opening `user` message is.
    name: str | None = None  # Tells it from others in the file. None if there can be no other.
    pair: bool = False  # Nameless `user` and `assistant` are the study's Designer and Programmer.
    succeeded: bool | None = None


def by_thread(items: Iterable[_Item], key: Callable[[_Item], str]) -> dict[str, list[_Item]]:
    """The rows of each conversation. One that names none goes with its neighbour."""
    items, threads = [*items], dict[str, list[_Item]]()
    name = next(filter(None, map(key, items)), "")
    for item in items:
        name = key(item) or name
        threads.setdefault(name, []).append(item)
    return threads


def normal_name(name: str) -> str:
    return normalize("NFKC", name).strip().rstrip(".:").lower()


def joined(pieces: Iterable[Entry]) -> Iterator[Entry]:
    """Make one reply of the text and calls that a log keeps as separate records."""
    reply: Entry | None = None
    for piece in pieces:
        if reply and piece.tool_calls and (piece.role, piece.name) == (reply.role, reply.name):
            reply.content = "\n".join(filter(None, [reply.content, piece.content]))
            reply.tool_calls += piece.tool_calls
            reply.usage = piece.usage or reply.usage
            continue
        if reply:
            yield reply
        reply = piece if piece.chat_role == "assistant" else None
        if not reply:
            yield piece
    if reply:
        yield reply
