"""Turns the entries of someone else's log into a transcript: the task, and who said what."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

from ..errors import InputError
from .events import Ending, Header, Message, Usage
from .limits import refuse_too_many
from .transcript import Transcript

_CHAT_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_PAIR_ROLE = re.compile(r"(?<![a-z])(designer|programmer)(?![a-z])", re.IGNORECASE)
_INTRODUCTION = re.compile(r"\s*you are\b[^.,\n]*", re.IGNORECASE)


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

    @property
    def chat_role(self) -> str:
        """`system`, `user`, `assistant` or `tool`; empty if the role is a speaker's name."""
        return _CHAT_ROLES.get(normalize("NFKC", self.role).strip().rstrip(".:").lower(), "")


@dataclass
class Conversation:
    """What a reader finds. `pair` says that nameless `user` and `assistant` are the study's two."""

    entries: Iterable[Entry]
    task: str = ""
    pair: bool = False


def assemble(source: str, conversation: Conversation) -> Transcript:
    """Find the task, and name the speakers."""
    entries, pair, task = list(conversation.entries), conversation.pair, conversation.task
    refuse_too_many(source, len(entries))
    said = [entry for entry in entries if entry.chat_role != "system"]
    _name_agents(entries)
    if len({entry.agent for entry in entries} - {""}) > 1:
        opening = next((entry.content for entry in said if entry.chat_role == "user"), "")
        # Each reply is stored again as a `user` row in the history of whoever received it.
        said = [entry for entry in said if entry.chat_role != "user"]
        for number, entry in enumerate(said, 1):
            entry.number = number
    else:
        if pair and {_pair_role(e.name) or e.name for e in said} <= {"", "programmer"}:
            _name_pair(entries)
        opens = said and said[0].chat_role == "user" and _pair_role(said[0].name) != "programmer"
        opening = said.pop(0).content if opens else ""
    if not any(entry.content.strip() or entry.tool_calls for entry in entries) or not said:
        raise InputError(f"{source}: holds no message from an agent.")
    speakers = _speakers({_speaker(entry) for entry in said if entry.chat_role != "tool"})
    return Transcript(
        source=source,
        header=Header(task=(task or opening).strip()),
        events=[_message(entry, speakers) for entry in said],
    )


def _name_agents(entries: list[Entry]) -> None:
    """An agent's id may be opaque, and then its system prompt says what it is."""
    introduced = {e.agent: _introduced_as(e) for e in entries if e.chat_role == "system"}
    for entry in entries:
        if entry.agent and entry.chat_role not in ("tool", "user"):
            name, role = entry.name or entry.agent, introduced.get(entry.agent)
            entry.name = f"{name} ({role})" if role and not _pair_role(name) else name


def _name_pair(entries: list[Entry]) -> None:
    """The log is one agent's history: the Programmer's, unless its system prompt says otherwise."""
    names = {"assistant": "programmer", "user": "designer"}
    if entries and entries[0].chat_role == "system" and _introduced_as(entries[0]) == "designer":
        names = {"assistant": "designer", "user": "programmer"}
    first_user = next((entry for entry in entries if entry.chat_role == "user"), None)
    for entry in entries:
        entry.name = entry.name or names.get(entry.chat_role, "")
    if first_user and first_user.name == "programmer" and "{" not in first_user.content:
        first_user.name = ""  # Not a program, so the task.


def _introduced_as(system: Entry) -> str:
    introduction = _INTRODUCTION.match(system.content)
    return _pair_role(introduction[0]) if introduction else ""


def _pair_role(name: str) -> str:
    named = _PAIR_ROLE.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return named[1].lower() if named else ""


def _speaker(entry: Entry) -> str:
    return entry.name.strip() or entry.chat_role or entry.role.strip()


def _speakers(names: set[str]) -> dict[str, str]:
    """A name becomes `designer` or `programmer` if it says so and no other name does."""
    claims: dict[str, list[str]] = {}
    for name in names:
        claims.setdefault(_pair_role(name), []).append(name)
    return {by[0]: role for role, by in claims.items() if role and len(by) == 1}


def _message(entry: Entry, speakers: dict[str, str]) -> Message:
    speaker = _speaker(entry)
    return Message(
        number=entry.number,
        role=speakers.get(speaker, speaker),
        content=entry.content.replace("\r\n", "\n"),
        model=entry.model,
        ended=entry.ended,
        usage=entry.usage,
        tool_calls=entry.tool_calls,
        tool_call_id=(entry.tool_call_id or "unknown") if entry.chat_role == "tool" else "",
    )
