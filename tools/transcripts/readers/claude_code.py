"""Claude Code: a session under `~/.claude/projects`, or `--output-format stream-json`."""

import logging
import re
from collections.abc import Iterator
from typing import Any

from ..chat_messages import message_entries
from ..entries import BadRecord, Conversation, Entry, joined
from ..log_file import LogFile
from ..records import as_dict, at, get_str

_SPEAKERS = ("user", "assistant")
_NOT_SAID = ("isMeta", "isCompactSummary", "isApiErrorMessage")
# What the terminal records of the user's own slash and shell commands.
_TERMINAL = re.compile(r"\s*(?:<(?:command|local-command|bash)-|Caveat: The messages below)")

_log = logging.getLogger(__name__)


def recognise(log: LogFile) -> bool:
    """A message in its envelope, or one of the notes that may come before the first."""
    record = as_dict(log.sample)
    if record.get("type") in _SPEAKERS:
        return isinstance(record.get("message"), dict)
    is_note = "parentUuid" in record or {"sessionId", "operation"} <= record.keys()
    return is_note or {"type", "subtype", "session_id"} <= record.keys()


def read(log: LogFile) -> list[Conversation]:
    """Numbered by line. Each block of a reply has a line of its own."""
    return [Conversation(joined(_pieces(log)))]


def _pieces(log: LogFile) -> Iterator[Entry]:
    counted = ""
    for number, record in enumerate(map(as_dict, log.records()), 1):
        if record.get("type") not in _SPEAKERS or any(map(record.get, _NOT_SAID)):
            continue
        try:
            entries = message_entries(number, record.get("message"))
        except BadRecord as error:  # The format is private and changes, so the rest still counts.
            _log.warning("%s, %s. It is left out.", log.source, error)
            continue
        for entry in entries:
            is_empty = not (entry.content.strip() or entry.tool_calls or entry.chat_role == "tool")
            if is_empty or (entry.chat_role == "user" and _TERMINAL.match(entry.content)):
                continue
            if entry.chat_role == "assistant":
                entry.name = _subagent(record)
                # Every line of a reply repeats its counts.
                reply = get_str(as_dict(at(record, "message")), "id")
                entry.usage, counted = None if reply and reply == counted else entry.usage, reply
            yield entry


def _subagent(record: dict[str, Any]) -> str:
    if not (record.get("isSidechain") or record.get("parent_tool_use_id")):
        return ""
    return f"subagent {get_str(record, 'agentId', 'parent_tool_use_id')[-8:]}".strip()
