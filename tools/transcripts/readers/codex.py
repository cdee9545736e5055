"""Codex: a rollout under `~/.codex/sessions`, or the events of `codex exec --json`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from ..chat_messages import is_message, message_entries, text_of, tool_result
from ..entries import Conversation, Entry, joined
from ..log_file import LogFile
from ..records import as_dict, as_number, at, get_str, parse_embedded

_ENVELOPES = ("session_meta", "turn_context", "response_item", "event_msg")
_EVENTS = {"user_message": "user", "agent_message": "assistant"}
# Codex sends these to the model as if the user had typed them.
_INJECTED = re.compile(
    r"\s*(?:<(?:environment_context|user_instructions|turn_aborted|user_shell_command|skill"
    r"|subagent_notification)>|# AGENTS\.md instructions)"
)
# Only the item has these, around a pasted image.
_IMAGE_TAG = re.compile(r"</?image\b[^<>]*>")
# These lines differ each time that the same command gives the same output.
_BOOKKEEPING = re.compile(r"^(?:Chunk ID|Wall time|Original token count): .*\n", re.MULTILINE)
_ARGUMENTS = {
    "command_execution": ("command",),
    "file_change": ("changes",),
    "mcp_tool_call": ("server", "tool", "arguments"),
    "web_search": ("query",),
}


def recognise(log: LogFile) -> bool:
    """Early rollouts have no envelopes, and start with the session's id and instructions."""
    record = as_dict(log.sample)
    kind = get_str(record, "type")
    return (
        (kind in _ENVELOPES and "payload" in record)
        or kind in ("thread.started", "item.completed")
        or "record_type" in record
        or ({"id", "timestamp", "instructions"} <= record.keys() and "messages" not in record)
    )


def read(log: LogFile) -> list[Conversation]:
    return [Conversation(joined(_pieces(log.records())))]


def _pieces(records: Iterable[Any]) -> Iterator[Entry]:
    # A message may be there as an event, as an item, or as both. Events count up and items down.
    unpaired = Counter[tuple[str, str]]()
    for number, record in enumerate(map(as_dict, records), 1):
        side = 1 if record.get("type") == "event_msg" else -1
        for entry in _entries(number, record):
            if entry.chat_role == "tool":
                yield _unwrapped(entry)
            elif entry.tool_calls:
                yield entry
            elif entry.content.strip() and not _INJECTED.match(entry.content):
                key = entry.chat_role, _IMAGE_TAG.sub("", entry.content).strip()
                unpaired[key] += side
                if unpaired[key] * side > 0:
                    yield entry


def _entries(number: int, record: dict[str, Any]) -> list[Entry]:
    item = as_dict(record.get("payload")) or record
    match record.get("type"):
        case "event_msg":
            role = _EVENTS.get(get_str(item, "type"))
            return [Entry(number, role, text_of(item.get("message")))] if role else []
        case "item.completed":
            return _finished(number, as_dict(record.get("item")))
    is_item = record.get("type") == "response_item" or "payload" not in record
    return message_entries(number, item) if is_item and is_message(item) else []


def _finished(number: int, item: dict[str, Any]) -> list[Entry]:
    """An item of `codex exec --json` holds both the call and its result."""
    kind = get_str(item, "type")
    if kind == "agent_message":
        return [Entry(number, "assistant", text_of(item.get("text")))]
    if kind not in _ARGUMENTS:
        return []
    call = {"name": kind, "args": {key: item.get(key) for key in _ARGUMENTS[kind]}, "id": ""}
    output = item.get("aggregated_output") or item.get("result") or at(item, "error.message")
    failed = item.get("status") == "failed" or as_number(item.get("exit_code")) != 0
    result = tool_result(number, {"content": output, "is_error": failed})
    return [Entry(number, "assistant", "", tool_calls=[call]), result]


def _unwrapped(result: Entry) -> Entry:
    match parse_embedded(result.content):
        case {"output": str(output), "metadata": {"exit_code": code}}:
            result.content, result.failed = output, as_number(code) != 0
        case _:
            head, label, output = result.content.partition("Output:\n")
            result.content = (_BOOKKEEPING.sub("", head) if label else head) + label + output
    return result
