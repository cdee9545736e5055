"""OpenHands events: a saved trajectory, a line each, or each `history` of an `output.jsonl`."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..chat_messages import text_of, tool_call, tool_result
from ..entries import Conversation, Entry
from ..log_file import LogFile
from ..records import as_dict, as_list, as_number, at, first_item, get_str

_PATHS = ("history", "events", "trajectory")
# What the framework does for itself, and no model asked for.
_HOUSEKEEPING = (
    "null",
    "system",
    "initialize",
    "change_agent_state",
    "agent_state_changed",
    "recall",
    "condensation",
    "condensation_request",
    "condense",
    "loop_detection",
    "loop_recovery",
)
_NOT_ARGUMENTS = ("thought", "action", "source", "id", "timestamp", "message", "security_risk")


def recognise(log: LogFile) -> bool:
    """Early versions paired each action with its observation. The SDK's events have a `kind`."""
    event = as_dict(first_item(first_item(log.sample, *_PATHS)))
    if get_str(event, "kind").endswith("Event"):
        return "source" in event
    is_event = isinstance(event.get("action") or event.get("observation"), str)
    has_run = {"instruction", "history"} <= as_dict(log.sample).keys() and not event.get("role")
    return has_run or (is_event and "role" not in event and bool({"args", "extras"} & event.keys()))


def read(log: LogFile) -> Iterator[Conversation]:
    return log.conversations(_PATHS, _entries)


def _entries(items: Iterable[Any]) -> Iterator[Entry]:
    events = (as_dict(event) for item in items for event in as_list(item) or [item])
    for number, event in enumerate(events, 1):
        kind = get_str(event, "action", "observation")
        if "kind" in event:
            yield from _sdk_event(number, event)
        elif kind and kind not in _HOUSEKEEPING:
            yield _action(number, event) if "action" in event else _observation(number, event)


def _action(number: int, event: dict[str, Any]) -> Entry:
    args = as_dict(event.get("args")) or event  # The issue resolver saves them side by side.
    role = "user" if event.get("source", "user" if number == 1 else "") == "user" else "assistant"
    if event["action"] == "message":
        return Entry(number, role, text_of(args.get("content")))
    about = as_dict(event.get("tool_call_metadata"))
    call = {
        "name": get_str(about, "function_name") or get_str(event, "action"),
        "args": {key: value for key, value in args.items() if key not in _NOT_ARGUMENTS},
        "id": get_str(about, "tool_call_id"),
    }
    # The model's own call has none of the defaults that the event was filled up with.
    made = as_list(at(about, "model_response.choices.0.message.tool_calls"))
    call = next((tool_call(each) for each in made if at(each, "id") == call["id"]), call)
    thought = get_str(args, "thought")
    if event["action"] == "think":  # Its argument, which is not to count twice.
        call["args"], thought = call["args"] or {"thought": thought}, ""
    model = get_str(as_dict(about.get("model_response")), "model")
    return Entry(number, role, thought, model=model, tool_calls=[call])


def _observation(number: int, event: dict[str, Any]) -> Entry:
    about = as_dict(event.get("tool_call_metadata"))
    paths = ("extras.metadata.exit_code", "extras.exit_code", "exit_code")
    failed = any(as_number(at(event, path)) > 0 for path in paths)  # While it runs, it is -1.
    failed |= event["observation"] == "error" or at(event, "extras.error") is True
    text, name = text_of(event.get("content")), get_str(about, "function_name")
    call = get_str(about, "tool_call_id")
    return Entry(number, "tool", text, name, tool_call_id=call, failed=failed)


def _sdk_event(number: int, event: dict[str, Any]) -> Iterator[Entry]:
    tool = {"name": event.get("tool_name"), "id": event.get("tool_call_id")}
    match event["kind"]:
        case "MessageEvent":
            role = "assistant" if event.get("source") == "agent" else "user"
            yield Entry(number, role, text_of(at(event, "llm_message.content")))
        case "ActionEvent":
            call = tool_call(as_dict(event.get("tool_call")) | tool)
            yield Entry(number, "assistant", text_of(event.get("thought")), tool_calls=[call])
        case "ObservationEvent":
            seen = as_dict(event.get("observation"))
            result = tool_result(number, {"result": seen, **seen, **tool})
            result.failed |= as_number(seen.get("exit_code")) > 0
            yield result
        case "AgentErrorEvent" | "UserRejectObservation":
            why = get_str(event, "error", "rejection_reason")
            yield tool_result(number, {"content": why, "is_error": True, **tool})
