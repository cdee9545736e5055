"""One chat message, as OpenAI, Anthropic, Gemini, Bedrock or LangChain spell it, as entries."""

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from .entries import BadRecord, Entry
from .events import Ending, Usage
from .records import as_dict, as_list, get_str, parse_embedded

_CALLS = ("tool_use", "tool_call", "function_call", "custom_tool_call", "local_shell_call")
_RESULTS = (
    "tool_result",
    "tool_call_response",
    "function_call_output",
    "custom_tool_call_output",
    "local_shell_call_output",
)
# Gemini and Bedrock give a part no `type`, and name it by its key.
_PART_KEYS = {
    **dict.fromkeys(("function_call", "functionCall", "toolUse"), "tool_call"),
    **dict.fromkeys(("function_response", "functionResponse", "toolResult"), "tool_result"),
    **dict.fromkeys(("inline_data", "inlineData", "image"), "image"),
    "reasoningContent": "reasoning",
}
_IMAGES = ("image", "image_url", "input_image")
_CONTENT = ("content", "parts", "output")
_CALL_IDS = ("tool_call_id", "tool_use_id", "toolUseId", "call_id", "id")
ENDINGS = ("finish_reason", "done_reason", "stop_reason")
# OpenAI's Responses API lists these beside the messages. Nobody said or ran them.
_NOT_SAID = ("reasoning", "web_search_call", "item_reference", "compaction")


def is_message(item: Any) -> bool:
    try:
        fields = _fields(item)
    except BadRecord:
        return False
    has_text = "content" in fields or fields.get("type") in (*_CALLS, *_RESULTS)
    return "role" in fields or ("type" in fields and has_text)


def is_aside(item: Any) -> bool:
    """Whether it is a record of settings, costs or the like, with neither a role nor any text."""
    if not isinstance(item, dict) or is_message(item) or item.get("type") in _NOT_SAID:
        return False
    return not (_fields(item).keys() & _CONTENT or _listed_calls(_fields(item)))


def list_entries(items: Iterable[Any]) -> Iterator[Entry]:
    for number, item in enumerate(items, 1):
        yield from message_entries(number, item)


def message_entries(number: int, item: Any) -> list[Entry]:
    """An entry for each tool result in the message, and one for whatever else it says."""
    try:
        return _entries(number, _fields(item))
    except BadRecord as error:
        raise BadRecord(f"message {number}: {error}") from error


def tool_call(call: dict[str, Any]) -> dict[str, Any]:
    """In LangChain's shape. Models do write broken JSON, which then stays text."""
    function = as_dict(call.get("function")) or call
    given = (function.get(key) for key in ("args", "arguments", "input", "action"))
    args = parse_embedded(next(filter(None, given), {}))
    return {
        "name": get_str(function, "name", "type"),
        "args": args if isinstance(args, dict) else {"arguments": args},
        "id": get_str(call, *_CALL_IDS),
    }


def tool_result(number: int, result: dict[str, Any]) -> Entry:
    keys = ("content", "output", "response", "result")
    content = next((result[key] for key in keys if key in result), "")
    if isinstance(content, dict) and isinstance(content.get("content"), list | str):
        result, content = result | content, content["content"]  # As MCP wraps it.
    text = "\n".join(filter(None, [text_of(content), _images(content)]))
    if any(part["type"] != "text" for part in _parts(content)) and not text:
        text = json.dumps(content, ensure_ascii=False)  # Records that happen to have a `type`.
    name, call = get_str(result, "name"), get_str(result, *_CALL_IDS)
    return Entry(number, "tool", text, name, tool_call_id=call, failed=_failed(result))


def text_of(content: Any) -> str:
    """The text of a string or of parts. Images, reasoning and calls add none. Data is dumped."""
    if content is None or isinstance(content, str):
        return content or ""
    if parts := _parts(content):
        texts = (part.get("text", part["type"] == "text" and part.get("content")) for part in parts)
        return "\n".join(text for text in texts if isinstance(text, str))
    return json.dumps(content, ensure_ascii=False) if content != [] else ""


def ending_in(fields: dict[str, Any]) -> Ending:
    return "length" if get_str(fields, *ENDINGS) in ("length", "max_tokens") else "done"


def usage_of(counts: Any) -> Usage | None:
    match counts:
        case {"input_tokens": int(read), "output_tokens": int(written)} | {
            "prompt_tokens": int(read),
            "completion_tokens": int(written),
        }:
            return Usage(input_tokens=read, output_tokens=written)
    return None


def _fields(item: Any) -> dict[str, Any]:
    match item:
        case [str(role), content] | {"from": str(role), "value": content}:
            return {"role": role, "content": content}
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(fields)}:  # dumpd
            return {**fields, "type": name.partition("Message")[0].lower()}
        case {"type": str(name), "data": dict(fields)}:  # messages_to_dict
            return {**fields, "type": name.partition("Message")[0].lower()}
        case {"object": "response", "output": list(items)}:
            parts = [part for i in items for part in as_list(as_dict(i).get("content")) or [i]]
            return {**item, "role": "assistant", "content": parts}
        case dict():
            return {key.lower(): value for key, value in item.items()}
    raise BadRecord("expected an object with `role` and `content`")


def _entries(number: int, fields: dict[str, Any]) -> list[Entry]:
    kind = get_str(fields, "type")
    if kind in _NOT_SAID and "role" not in fields:
        return []
    if kind in _CALLS:
        return [Entry(number, "assistant", "", tool_calls=[tool_call(fields)])]
    role = "tool" if kind in _RESULTS else get_str(fields, "role") or kind
    if not role.strip():
        raise BadRecord("it has no `role` or `type`")
    content = next((fields[key] for key in _CONTENT if key in fields), None)
    parts = _parts(content)
    calls = _listed_calls(fields) or [part for part in parts if part["type"] in _CALLS]
    if not calls and not fields.keys() & _CONTENT:
        raise BadRecord("it has no `content`")
    about = {**as_dict(fields.get("response_metadata")), **fields}
    said = Entry(
        number,
        role,
        text_of(content) or _images(content),
        name=get_str(fields, "name"),
        agent=get_str(fields, "agent_id"),
        model=get_str(about, "model", "model_name"),
        ended=ending_in(about),
        usage=usage_of(fields.get("usage_metadata")) or usage_of(fields.get("usage")),
        tool_calls=[tool_call(as_dict(call)) for call in calls],
    )
    inside = [part for part in parts if part["type"] in _RESULTS]
    results = inside or [as_dict(each) for each in as_list(fields.get("tool_responses"))]
    if said.chat_role == "tool":
        return [replace(tool_result(number, r), agent=said.agent) for r in results or [fields]]
    entries = [tool_result(number, result) for result in results]
    if calls or not results:
        return [said, *entries]
    return [*entries, said] if inside and said.content.strip() else entries


def _images(content: Any) -> str:
    """Each as a hash, so that two screenshots differ if they did."""
    images = (part for part in _parts(content) if part["type"] in _IMAGES)
    return "\n".join(f"[image {zlib.crc32(json.dumps(image).encode()):08x}]" for image in images)


def _parts(content: Any) -> list[dict[str, Any]]:
    """Each with a `type`; none if the content is a string, or data such as a tool returns."""
    if isinstance(content, dict):
        return [content] if content.get("type") in ("text", *_IMAGES) else []
    parts = [_part(part) for part in as_list(content)]
    return parts if all(parts) else []


def _part(part: Any) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    part = as_dict(part)
    if isinstance(part.get("type"), str):
        return part
    for key, kind in _PART_KEYS.items():
        if isinstance(part.get(key), dict):
            return {**part[key], "type": kind}
    if isinstance(part.get("text"), str):
        return {"type": "reasoning"} if part.get("thought") else {**part, "type": "text"}
    return {}


def _listed_calls(fields: dict[str, Any]) -> list[Any]:
    for place in (fields, as_dict(fields.get("additional_kwargs"))):
        if calls := as_list(place.get("tool_calls")):
            return calls
        if call := as_dict(place.get("function_call")):
            return [call]
    return []


def _failed(result: dict[str, Any]) -> bool:
    marked = any(result.get(key) is True for key in ("is_error", "isError", "iserror", "error"))
    return marked or result.get("status") == "error" or result.get("success") is False
