"""Puts a reply's tool calls together from the pieces in which they are streamed."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from uuid import uuid4

from langchain_core.messages import AIMessage, AIMessageChunk, ToolCall, ToolCallChunk

# The only argument of a call whose arguments are no JSON object; its value is their raw text.
# Such a call is still valid, so it can be answered and sent back in the next prompt.
UNPARSED = "unparsed_arguments"
_OLLAMA_FAULT = re.compile(r"error parsing tool call: raw='(.*)', err=", re.DOTALL)


def pieces_of(message: AIMessage) -> list[ToolCallChunk]:
    if isinstance(message, AIMessageChunk):
        return message.tool_call_chunks
    calls, broken = message.tool_calls, message.invalid_tool_calls
    return AIMessageChunk(content="", tool_calls=calls, invalid_tool_calls=broken).tool_call_chunks


def joined(pieces: Iterable[ToolCallChunk]) -> list[ToolCall]:
    """LangChain's own sum completes cut-off JSON, which would run half a command."""
    calls: list[ToolCallChunk] = []
    latest: dict[int | None, ToolCallChunk] = {}
    for piece in pieces:
        call = latest.get(piece["index"])
        # Some servers give every call one index, or none.
        is_other = call and piece["id"] not in (None, "", call["id"])
        if call is None or is_other or (piece["index"] is None and piece["name"]):
            latest[piece["index"]] = call = piece.copy()
            calls.append(call)
        else:
            call["name"] = call["name"] or piece["name"]
            call["args"] = (call["args"] or "") + (piece["args"] or "")
    return [parsed_call(call["name"], call["args"] or "", call["id"]) for call in calls]


def call_in_error(words: str) -> ToolCall | None:
    """Ollama reports a call that it cannot parse as an error, without the tool's name."""
    fault = _OLLAMA_FAULT.search(words)
    return parsed_call(None, fault[1], None) if fault else None


def parsed_call(name: str | None, text: str, id: str | None) -> ToolCall:
    # JSON can carry half of a surrogate pair, which no file can hold.
    arguments = {UNPARSED: text.encode(errors="replace").decode()}
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(text.strip() or "{}", strict=False), dict):
            arguments = json.loads(json.dumps(found, ensure_ascii=False).encode(errors="replace"))
    # Mistral's templates take only an id of nine letters and digits.
    return ToolCall(name=name or "unknown", args=arguments, id=id or uuid4().hex[:9])
