"""Turns a conversation's entries into a transcript: the task, and who said what.

A tool's result is a message of its own, so several in one record move the later numbers up. It has
`failed` if the log says so by a field such as `is_error`, by an exit code, or by its first words.
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import chain

from ..errors import InputError
from .entries import BadRecord, Conversation, Entry
from .events import Header, Message
from .limits import refuse_too_many
from .transcript import Transcript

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


def assemble(source: str, conversation: Conversation) -> Transcript:
    """Find the task, and name the speakers."""
    entries, pair, task = list(_linked(source, conversation)), conversation.pair, conversation.task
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
        opening = said.pop(0).content if said and _states_task(said[0]) else ""
    if not any(entry.content.strip() or entry.tool_calls for entry in entries) or not said:
        raise InputError(f"{source}: holds no message from an agent.")
    speakers = _speakers({_speaker(entry) for entry in said if entry.chat_role != "tool"})
    return Transcript(
        source=source,
        header=Header(task=(task or opening).strip()),
        events=[_message(entry, speakers) for entry in said],
    )


def assemble_live(source: str, conversation: Conversation) -> tuple[Header, Iterator[Message]]:
    """As `assemble`, but each message is given when it comes, and is named by those before it."""
    said = (entry for entry in _linked(source, conversation) if entry.chat_role != "system")
    first = next(said, None)
    opening = first.content if first and _states_task(first) else ""
    rest = chain([first] if first and not _states_task(first) else [], said)
    return Header(task=(conversation.task or opening).strip()), _named_so_far(rest)


def _named_so_far(said: Iterator[Entry]) -> Iterator[Message]:
    names, agents, speakers = set[str](), set[str](), dict[str, str]()
    for entry in said:
        agents.update(filter(None, [entry.agent]))
        if len(agents) > 1 and entry.chat_role == "user":
            continue
        _name_agents([entry])
        if entry.chat_role != "tool" and _pair_role(_speaker(entry)):
            names.add(_speaker(entry))
            speakers = _speakers(names)
        yield _message(entry, speakers)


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
                entry.failed |= _reports_failure(entry.content)
            yield entry
    except BadRecord as error:
        raise InputError(f"{source}, {error}.") from error


def _reports_failure(result: str) -> bool:
    return bool(_FAILURE_FIRST.match(result) or _FAILURE_LAST.search(result[-100:]))


def _states_task(first: Entry) -> bool:
    return first.chat_role == "user" and _pair_role(first.name) != "programmer"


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
        tool_call_id=entry.tool_call_id,
        failed=entry.failed,
    )
