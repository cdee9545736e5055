"""AutoGen's AgentChat: dumped messages and events, a `TaskResult`, or a saved state.

AG2 and AutoGen 0.2 save ordinary chat messages, which `message_lists` reads.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from ..chat_messages import text_of, tool_call, tool_result, usage_of
from ..entries import BadRecord, Conversation, Entry, joined
from ..log_file import LogFile
from ..records import as_dict, as_list, as_number, at, first_item, get_str
from ..text_commands import with_text_commands

_PATHS = ("messages", "task_result.messages", "message_thread", "llm_context.messages")
# These repeat what other messages hold, or are not addressed to anyone.
_NOT_SAID = (
    "ToolCallSummaryMessage",
    "ModelClientStreamingChunkEvent",
    "UserInputRequestedEvent",
    "MemoryQueryEvent",
    "SelectSpeakerEvent",
    "SelectorEvent",
    "SystemMessage",
)


def recognise(log: LogFile) -> bool:
    """Its messages have a `source` where others have a `role`."""
    message = as_dict(first_item(log.sample, *_paths(log.sample)))
    is_typed = get_str(message, "type").endswith(("Message", "Event")) or "models_usage" in message
    has_source = "source" in message or at(log.sample, "llm_context") is not None
    return is_typed and has_source and "role" not in message


def read(log: LogFile) -> Iterator[Conversation]:
    paths = _paths(log.sample)
    return log.conversations(paths, lambda items: with_text_commands(joined(_entries(items))))


def _paths(record: Any) -> list[str]:
    """A team's state keeps the whole chat with its manager, whose name varies."""
    members = as_dict(at(record, "agent_states"))
    return [*_PATHS, *(f"agent_states.{name}.message_thread" for name in members)]


def _entries(messages: Iterable[Any]) -> Iterator[Entry]:
    for number, message in enumerate(map(as_dict, messages), 1):
        kind, content = get_str(message, "type"), message.get("content")
        first = as_dict(at(content, "0"))
        if kind in _NOT_SAID or "stop_reason" in message:
            continue
        if "call_id" in first:
            yield from (tool_result(number, as_dict(each)) for each in as_list(content))
        elif kind == "CodeExecutionEvent":
            failed = as_number(at(message, "result.exit_code")) != 0
            yield Entry(number, "tool", text_of(at(message, "result.output")), failed=failed)
        elif "content" not in message:
            raise BadRecord(f"message {number}: it has no `content`")
        else:
            yield _said(number, message, as_list(content) if "arguments" in first else [])


def _said(number: int, message: dict[str, Any], calls: list[Any]) -> Entry:
    source = get_str(message, "source")
    text = get_str(message, "thought") if calls else text_of(message["content"])
    if blocks := as_list(message.get("code_blocks")):
        calls = [{"name": "execute_code", "args": {"blocks": blocks}}]
    role, name = ("user", "") if source == "user" else ("assistant", source)
    made = [tool_call(as_dict(call)) for call in calls]
    usage = usage_of(message.get("models_usage"))
    return Entry(number, role, text, name, usage=usage, tool_calls=made)
