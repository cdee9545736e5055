"""Turns a conversation's entries into a transcript: the task, and who said what.

A tool's result is a message of its own, so several in one record move the later numbers up. It has
`failed` if the log says so by a field such as `is_error`, by an exit code, or by its first words.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ..errors import InputError
from .entries import BadRecord, Conversation, Entry
from .events import Header, Message
from .limits import refuse_too_many

_PAIR_ROLE = re.compile(r"(?<![a-z])(designer|programmer)(?![a-z])", re.IGNORECASE)
_INTRODUCTION = re.compile(r"\s*you are\b[^.,\n]*", re.IGNORECASE)
# How frameworks mark a failure in a result's text, where the log has no field for it.
_FAILURE_FIRST = re.compile(
    r"""(?:<returncode>|\{\s*"returncode":\ |exitcode:\ |Exit\ code:\ )-?[1-9]
    | Process\ exited\ with\ code\ -?[1-9] | (?:Error|ERROR): | <exception>
    | Please\ always\ provide\ EXACTLY\ ONE | The\ last\ command\ <command>""",
    re.VERBOSE,
)
_FAILURE_LAST = re.compile(r"\[(?:The c|C)ommand \w+ with exit code [1-9]\d*\.?\]\s*\Z")


def assemble(
    source: str, conversation: Conversation, live: bool
) -> tuple[Header, Iterator[Message]]:
    """If `live`, each message is given when it comes, and is named only by those before it."""
    entries, cast, task = _linked(source, conversation), _Cast(), conversation.task
    if not live:
        entries = list(entries)
        refuse_too_many(source, len(entries))
        # System prompts come first, since they may say what an agent with an opaque id is.
        for entry in sorted(entries, key=lambda entry: entry.chat_role != "system"):
            cast.meet(entry)
        if cast.has_histories:
            task = task or next((each.content for each in entries if each.chat_role == "user"), "")
        elif conversation.pair:
            _name_pair(entries)
    said = cast.speaking(entries)
    first = list(islice(said, 1))
    if first and first[0].chat_role == "user" and _pair_role(first[0].name) != "programmer":
        opening = first.pop().content
        task = task or opening
    return Header(task=task.strip()), map(cast.message, chain(first, said))


class _Cast:
    """The speakers. A name becomes `designer` or `programmer` if it says so and no other does."""

    def __init__(self) -> None:
        self._agents: dict[str, str] = {}  # Each one's role, by its id.
        self._claims = defaultdict[str, set[str]](set)

    @property
    def has_histories(self) -> bool:
        """Then each reply is stored again, as a `user` row of whoever received it."""
        return len(self._agents) > 1

    def meet(self, entry: Entry) -> None:
        if entry.agent:
            introduced = _introduced_as(entry) if entry.chat_role == "system" else ""
            role = self._agents[entry.agent] = introduced or self._agents.get(entry.agent, "")
            if entry.chat_role not in ("tool", "user"):
                name = entry.name or entry.agent
                entry.name = f"{name} ({role})" if role and not _pair_role(name) else name
        if entry.chat_role not in ("system", "tool") and (role := _pair_role(_speaker(entry))):
            self._claims[role].add(_speaker(entry))

    def speaking(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        number = 0
        for entry in entries:
            self.meet(entry)
            if entry.chat_role == "system" or (self.has_histories and entry.chat_role == "user"):
                continue
            number = entry.number = number + 1 if self.has_histories else entry.number
            yield entry

    def message(self, entry: Entry) -> Message:
        name = _speaker(entry)
        role = next((role for role, names in self._claims.items() if names == {name}), name)
        content = entry.content.replace("\r\n", "\n")
        return Message.model_validate(vars(entry) | {"role": role, "content": content})


def _linked(source: str, conversation: Conversation) -> Iterator[Entry]:
    """Give each entry a number of its own, each call an id, and each result its call's."""
    number, unanswered = 0, deque[str]()
    try:
        for entry in conversation.entries:
            number = entry.number = max(entry.number, number + 1)
            for place, call in enumerate(entry.tool_calls, 1):
                call["id"] = call["id"] or f"call-{number}-{place}"
            if entry.tool_calls:
                unanswered = deque(call["id"] for call in entry.tool_calls)
            if entry.chat_role == "tool":
                next_call = unanswered.popleft() if unanswered else "unknown"
                entry.tool_call_id = entry.tool_call_id or next_call
                entry.failed |= bool(_FAILURE_FIRST.match(entry.content))
                entry.failed |= bool(_FAILURE_LAST.search(entry.content[-100:]))
            yield entry
    except BadRecord as error:
        raise InputError(f"{source}, {error}.") from error


def _name_pair(entries: list[Entry]) -> None:
    """The log is one agent's history: the Programmer's, unless its system prompt says otherwise."""
    said = (entry.name for entry in entries if entry.chat_role != "system")
    if {_pair_role(name) or name for name in said} - {"", "programmer"}:
        return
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
