"""Gemini CLI: a session under `~/.gemini/tmp`, as one object or a record on each line."""

import re
from collections.abc import Iterable, Iterator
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
