"""Reads logs in JSON or JSON Lines: OpenAI-style and LangChain messages, and AgenticAI runs."""

import json
from typing import Any

from ...errors import InputError
from ..entries import Conversation, Entry
from ..events import Usage
from ..log_file import LogFile
from ..records import as_dict, as_list, parse_embedded, word

_CALL_TYPES = ("tool_use", "tool_call", "function_call")
_RESULT_TYPES = ("tool_result", "function_call_output")


def recognise(log: LogFile) -> bool:
    """A message, or an object that holds a list of them."""
    keys = {key.lower() for key in as_dict(log.sample)}
    return bool(keys & {"role", "type", "messages", "values"}) or isinstance(log.sample, list)


def read(log: LogFile) -> list[Conversation]:
    """The messages, numbered from 1, and the task if the file states one beside them."""
    path, values = log.source, list(log.records())
    run = as_dict(values[0].get("values")) or values[0] if isinstance(values[0], dict) else {}
    if len(values) > 1 and "messages" in run:
        raise InputError(f"{path}: holds several conversations. Save each in a file of its own.")
    items = values
    if len(values) == 1 and run and not {"role", "content", "type"} & run.keys():
        items = run.get("messages", values[0])
    if not isinstance(items, list):
        raise InputError(f"{path}: not a log: expected a list of messages, or a `messages` key.")
    entries: list[Entry] = []
    for number, item in enumerate(items, 1):
        try:
            entries.append(_entry(number, item))
        except ValueError as error:
            raise InputError(f"{path}, message {number}: {error}.") from error
    network = as_dict(as_dict(run.get("snapshot")).get("network"))
    agents = {word(agent, "id"): agent for agent in map(as_dict, as_list(network.get("agents")))}
    for entry in entries:
        if entry.chat_role == "assistant":
            agent = agents.get(entry.agent, {})
            entry.name = entry.name or word(agent, "name")
            entry.model = entry.model or word(agent, "model") or word(run, "model")
    return [Conversation(entries, word(run, "prompt", "task"))]


def _entry(number: int, item: Any) -> Entry:
    fields = _fields(item)
    kind = word(fields, "type")
    content = fields.get("content", fields.get("output"))
    parts = [as_dict(part) for part in as_list(content)] + [fields]
    results = [part for part in parts if part.get("type") in _RESULT_TYPES]
    calls = _tool_calls(fields) or [part for part in parts if part.get("type") in _CALL_TYPES]
    role = "tool" if results else word(fields, "role") or ("ai" if kind in _CALL_TYPES else kind)
    if not role.strip():
        raise ValueError("it has no `role` or `type`")
    if not calls and not {"content", "output"} & fields.keys():
        raise ValueError("it has no `content`")
    about = {**as_dict(fields.get("response_metadata")), **fields}
    return Entry(
        number,
        role,
        _text(content),
        name="" if kind in _CALL_TYPES else word(fields, "name"),
        agent=word(fields, "agent_id"),
        model=word(about, "model", "model_name"),
        ended="length" if word(about, "finish_reason", "done_reason") == "length" else "done",
        usage=_usage(as_dict(fields.get("usage_metadata"))),
        tool_calls=[_tool_call(as_dict(call)) for call in calls],
        tool_call_id=word((results or [fields])[0], "tool_call_id", "tool_use_id", "call_id"),
    )


def _fields(item: Any) -> dict[str, Any]:
    """Take a message out of LangChain's wrappers."""
    match item:
        case [str(role), content]:
            return {"role": role, "content": content}
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(fields)}:  # dumpd
            return {**fields, "type": name.partition("Message")[0].lower()}
        case {"type": str(name), "data": dict(fields)}:  # messages_to_dict
            return {**fields, "type": name.partition("Message")[0].lower()}
        case dict():
            return {key.lower(): value for key, value in item.items()}
    raise ValueError("expected an object with `role` and `content`")


def _text(content: Any) -> str:
    match content:
        case None:
            return ""
        case str():
            return content
        case list() if all(isinstance(part, str) or "type" in as_dict(part) for part in content):
            return "\n".join(filter(None, map(_text, content)))
        case {"type": str(kind)}:  # A part. Images, reasoning and calls add no text.
            return _text(content.get("content" if kind in _RESULT_TYPES else "text"))
    return json.dumps(content, ensure_ascii=False)


def _tool_calls(fields: dict[str, Any]) -> list[Any]:
    for place in (fields, as_dict(fields.get("additional_kwargs"))):
        if calls := as_list(place.get("tool_calls")):
            return calls
        if call := as_dict(place.get("function_call")):
            return [call]
    return []


def _tool_call(call: dict[str, Any]) -> dict[str, Any]:
    function = as_dict(call.get("function")) or call
    args = next((function[key] for key in ("args", "arguments", "input") if function.get(key)), {})
    args = parse_embedded(args)  # Models do write broken JSON; it still compares as text.
    return {
        "name": word(function, "name"),
        "args": args if isinstance(args, dict) else {"arguments": args},
        "id": word(call, "call_id", "id"),
    }


def _usage(counts: dict[str, Any]) -> Usage | None:
    match counts:
        case {"input_tokens": int(read), "output_tokens": int(written)}:
            return Usage(input_tokens=read, output_tokens=written)
    return None
