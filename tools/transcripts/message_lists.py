"""Reads logs in JSON or JSON Lines: OpenAI-style and LangChain messages, and AgenticAI runs."""

import json
import re
from pathlib import Path
from typing import Any

from ..errors import InputError
from .entries import Entry
from .events import Usage

# Real messages nest about ten deep; Python's own parser gives out near a thousand.
MAX_NESTING = 100

_NEXT_VALUE = re.compile(r"\S")
_CALL_TYPES = ("tool_use", "tool_call", "function_call")
_RESULT_TYPES = ("tool_result", "function_call_output")


def json_entries(path: Path, text: str) -> tuple[list[Entry], str]:
    """The messages, numbered from 1, and the task if the file states one beside them."""
    values = _values(path, text)
    run = _dict(values[0].get("values")) or values[0] if isinstance(values[0], dict) else {}
    if len(values) > 1 and "messages" in run:
        raise InputError(f"{path}: holds several conversations. Save each in a file of its own.")
    items = values
    if len(values) == 1 and not {"role", "content", "type"} & run.keys():
        items = run.get("messages", values[0])
    if not isinstance(items, list):
        raise InputError(f"{path}: not a log: expected a list of messages, or a `messages` key.")
    entries: list[Entry] = []
    for number, item in enumerate(items, 1):
        try:
            entries.append(_entry(number, item))
        except ValueError as error:
            raise InputError(f"{path}, message {number}: {error}.") from error
    network = _dict(_dict(run.get("snapshot")).get("network"))
    agents = {_word(agent, "id"): agent for agent in map(_dict, _list(network.get("agents")))}
    for entry in entries:
        if entry.chat_role == "assistant":
            agent = agents.get(entry.agent, {})
            entry.name = entry.name or _word(agent, "name")
            entry.model = entry.model or _word(agent, "model") or _word(run, "model")
    return entries, _word(run, "prompt", "task")


def _values(path: Path, text: str) -> list[Any]:
    """Every JSON value in the text: one for JSON, one a line for JSON Lines."""
    values: list[Any] = []
    decoder, position = json.JSONDecoder(strict=False), 0
    try:
        while start := _NEXT_VALUE.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values.append(_tidy(value))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{path}, {place}: not valid JSON: {error.msg}.") from error
    except RecursionError as error:
        raise InputError(f"{path}: nested deeper than the limit of {MAX_NESTING}.") from error
    except ValueError as error:
        raise InputError(f"{path}: holds a number too long to read.") from error
    return values


def _tidy(value: Any, depth: int = 0) -> Any:
    """Enforce the nesting limit, and replace the half emoji that a cut string ends in."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, list | dict) and depth >= MAX_NESTING:
        raise RecursionError
    if isinstance(value, list):
        return [_tidy(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {_tidy(key): _tidy(item, depth + 1) for key, item in value.items()}
    return value


def _entry(number: int, item: Any) -> Entry:
    fields = _fields(item)
    kind = _word(fields, "type")
    content = fields.get("content", fields.get("output"))
    parts = [_dict(part) for part in _list(content)] + [fields]
    results = [part for part in parts if part.get("type") in _RESULT_TYPES]
    calls = _tool_calls(fields) or [part for part in parts if part.get("type") in _CALL_TYPES]
    role = "tool" if results else _word(fields, "role") or ("ai" if kind in _CALL_TYPES else kind)
    if not role.strip():
        raise ValueError("it has no `role` or `type`")
    if not calls and not {"content", "output"} & fields.keys():
        raise ValueError("it has no `content`")
    about = {**_dict(fields.get("response_metadata")), **fields}
    return Entry(
        number,
        role,
        _text(content),
        name="" if kind in _CALL_TYPES else _word(fields, "name"),
        agent=_word(fields, "agent_id"),
        model=_word(about, "model", "model_name"),
        ended="length" if _word(about, "finish_reason", "done_reason") == "length" else "done",
        usage=_usage(_dict(fields.get("usage_metadata"))),
        tool_calls=[_tool_call(_dict(call)) for call in calls],
        tool_call_id=_word((results or [fields])[0], "tool_call_id", "tool_use_id", "call_id"),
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
        case list() if all(isinstance(part, str) or "type" in _dict(part) for part in content):
            return "\n".join(filter(None, map(_text, content)))
        case {"type": str(kind)}:  # A part. Images, reasoning and calls add no text.
            return _text(content.get("content" if kind in _RESULT_TYPES else "text"))
    return json.dumps(content, ensure_ascii=False)


def _tool_calls(fields: dict[str, Any]) -> list[Any]:
    for place in (fields, _dict(fields.get("additional_kwargs"))):
        if calls := _list(place.get("tool_calls")):
            return calls
        if call := _dict(place.get("function_call")):
            return [call]
    return []


def _tool_call(call: dict[str, Any]) -> dict[str, Any]:
    function = _dict(call.get("function")) or call
    args = next((function[key] for key in ("args", "arguments", "input") if function.get(key)), {})
    if isinstance(args, str):
        try:
            args = _tidy(json.loads(args))
        except (ValueError, RecursionError):
            args = {"arguments": args}  # Models do write broken JSON; it still compares as text.
    return {
        "name": _word(function, "name"),
        "args": args if isinstance(args, dict) else {"arguments": args},
        "id": _word(call, "call_id", "id"),
    }


def _usage(counts: dict[str, Any]) -> Usage | None:
    match counts:
        case {"input_tokens": int(read), "output_tokens": int(written)}:
            return Usage(input_tokens=read, output_tokens=written)
    return None


def _word(fields: dict[str, Any], *keys: str) -> str:
    """The first of these keys that holds a string or a whole number."""
    found = (fields.get(key) for key in keys)
    return next((str(value) for value in found if isinstance(value, str | int) and value != ""), "")


def _dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
