"""Gemini CLI: a session under `~/.gemini/tmp`, or `--output-format stream-json`."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from ..chat_messages import text_of, tool_call, tool_result, usage_of
from ..entries import Conversation, Entry, joined
from ..log_file import LogFile
from ..records import as_dict, as_list, at, get_str

_ROLES = {"user": "user", "gemini": "assistant"}  # The other types are notices from the terminal.
_ENDED = ("success", "error", "cancelled")
# The shell tool lists fields that are empty, such as `Error`, and ids that differ each time.
_BOOKKEEPING = re.compile(r"^(?:\w[\w ]*: \(none\)|Process Group PGID: \d+)$\n?", re.MULTILINE)


def recognise(log: LogFile) -> bool:
    return {"sessionId", "projectHash"} <= as_dict(log.sample).keys()


def read(log: LogFile) -> list[Conversation]:
    return [Conversation(joined(_pieces(log.records())))]


def recognise_stream(log: LogFile) -> bool:
    return at(log.sample, "type") == "init" and "session_id" in log.sample


def read_stream(log: LogFile) -> list[Conversation]:
    return [Conversation(joined(_streamed(map(as_dict, log.records()))))]


def _streamed(events: Iterable[dict[str, Any]]) -> Iterator[Entry]:
    """A reply comes in pieces. A tool's output is what the terminal shows, which may be nothing."""
    for (kind, role), alike in groupby(events, lambda e: (e.get("type"), get_str(e, "role"))):
        if kind == "message":
            yield Entry(0, role, "".join(text_of(each.get("content")) for each in alike))
        elif kind == "tool_use":
            calls = [tool_call(_as_call(each)) for each in alike]
            yield Entry(0, "assistant", "", tool_calls=calls)
        elif kind == "tool_result":
            yield from (_result(_as_call(each)) for each in alike)


def _as_call(event: dict[str, Any]) -> dict[str, Any]:
    """In the words of a session."""
    keys = {"id": "tool_id", "name": "tool_name", "args": "parameters", "status": "status"}
    result = at(event, "error.message") or event.get("output") or ""
    return {ours: event.get(theirs) for ours, theirs in keys.items()} | {"result": result}


def _pieces(records: Iterable[Any]) -> Iterator[Entry]:
    """A message is written again whenever it gains a call or a result, so only news is taken.

    What a rewind takes back was still said and run, and stays.
    """
    taken: set[tuple[str, str]] = set()
    messages = (as_dict(message) for record in records for message in _messages(record))
    for place, message in enumerate(messages):
        role, name = _ROLES.get(get_str(message, "type")), get_str(message, "id") or str(place)
        text, model = text_of(message.get("content")), get_str(message, "model")
        calls = {
            (name, get_str(call, "id") or str(index)): call
            for index, call in enumerate(map(as_dict, as_list(message.get("toolCalls"))))
            if call.get("result") or call.get("status") in _ENDED
        }
        ended = [call for key, call in calls.items() if key not in taken]
        is_new = bool(text.strip()) and (name, "") not in taken
        if not role or not (is_new or ended):
            continue
        taken |= {(name, ""), *calls}
        counts = {f"{way}_tokens": at(message, f"tokens.{way}") for way in ("input", "output")}
        made = [tool_call(call) for call in ended]
        text = text if is_new else ""
        yield Entry(0, role, text, model=model, usage=usage_of(counts), tool_calls=made)
        yield from map(_result, ended)


def _messages(record: Any) -> list[Any]:
    return as_list(at(record, "messages") or at(record, "$set.messages")) or [record]


def _result(call: dict[str, Any]) -> Entry:
    parts = as_list(call.get("result")) or [call.get("result")]
    response = as_dict(at(parts, "0.functionResponse.response"))
    shown = response.get("output", response.get("error")) if response else call.get("result")
    said = next((each for each in (shown, response, call.get("resultDisplay")) if each), "")
    result = tool_result(0, {**call, "content": "" if shown == "" else said})
    result.content = _BOOKKEEPING.sub("", result.content)
    return result
