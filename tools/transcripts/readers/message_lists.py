"""Lists of chat messages: bare, a message a line, or under a key, as most frameworks save them."""

import logging
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ...text import clip, escaped
from ..chat_messages import is_aside, is_message, list_entries
from ..entries import Conversation, Entry, by_thread
from ..log_file import LogFile, items_of
from ..records import (
    THREAD_KEYS,
    as_dict,
    as_list,
    at,
    find_items,
    first_item,
    get_str,
    id_of,
    outcome_of,
)
from ..text_commands import with_text_commands

# OpenHands logs a completion twice, and `fncall_messages` is the form with real tool calls.
_LISTS = (
    "fncall_messages",
    "messages",
    "values.messages",
    "conversation",
    "conversations",
    "traj",
    "contents",
)
# Chats of AG2 teams are saved under these.
_TEAM_LISTS = ("chat_history", "history", "trajectory")
_PATHS = (*_LISTS, *_TEAM_LISTS)
_COLLECTIONS = ("conversations", "simulations", "runs", "results", "data")

_KEYS = ", ".join(f"`{path}`" for path in _PATHS)
LOOKS_FOR = f"messages with `role` and `content`, as a list, a line each, or under {_KEYS}"

_log = logging.getLogger(__name__)


def recognise(log: LogFile) -> bool:
    record = _members(log.sample)[0]
    is_empty = at(record, "messages") == []
    return is_empty or is_message(record) or is_message(first_item(record, *_PATHS))


def read(log: LogFile) -> Iterator[Conversation]:
    if is_message(log.sample):
        is_mixed = _thread(log.sample) and not log.is_growing
        threads = by_thread(_messages(log), _thread) if is_mixed else {None: _messages(log)}
        for name, items in threads.items():
            entries = _with_task_as_user(list_entries(items), is_team=False)
            yield Conversation(with_text_commands(entries), name=name)
        return
    for record in (member for each in log.records() for member in _members(each)):
        task = get_str(_run(record), "prompt", "task")
        entries = with_text_commands(_entries(record))
        yield Conversation(entries, task, id_of(record), succeeded=outcome_of(record))


def _messages(log: LogFile) -> Iterator[Any]:
    is_told = False
    for number, record in enumerate(log.records(), 1):
        if not is_aside(record):
            yield record
        elif not is_told:
            is_told, keys = True, escaped(clip(", ".join(record), 100))
            told = "%s: records with no role and no content are left out. The first is %d (%s)."
            _log.warning(told, escaped(log.source), number, keys)


def _thread(message: Any) -> str:
    return get_str(as_dict(message), *THREAD_KEYS)


def _members(record: Any) -> list[Any]:
    collection = find_items(as_dict(record), *_COLLECTIONS)
    return collection if collection and find_items(collection[0], *_PATHS) else [record]


def _run(record: Any) -> dict[str, Any]:
    return as_dict(at(record, "values")) or as_dict(record)


def _entries(record: Any) -> Iterator[Entry]:
    run, items = _run(record), list(items_of(record, *_PATHS))
    # A logged completion keeps the model's reply apart from what was sent.
    reply = at(run, "fncall_response.choices.0.message") or at(run, "response.choices.0.message")
    is_new = is_message(reply) and at(items[-1:], "0.role") != "assistant"
    listed = map(as_dict, as_list(at(run, "snapshot.network.agents")))
    agents = {get_str(agent, "id"): agent for agent in listed}
    is_team = find_items(record, *_LISTS) is None
    for entry in _with_task_as_user(list_entries([*items, reply] if is_new else items), is_team):
        if entry.chat_role == "assistant":
            agent = agents.get(entry.agent, {})
            entry.name = entry.name or get_str(agent, "name")
            entry.model = entry.model or get_str(agent, "model") or get_str(run, "model")
        yield entry


def _with_task_as_user(entries: Iterator[Entry], is_team: bool) -> Iterator[Entry]:
    """AG2 saves a chat as its starter saw it: the task as `assistant`, the others as `user`."""
    start = list(islice(entries, 1))
    if start and start[0].name and start[0].chat_role == "assistant" and not start[0].tool_calls:
        start += islice(entries, 1)
        if is_team or any(entry.name and entry.chat_role == "user" for entry in start[1:]):
            start[0].role = "user"
    yield from start
    yield from entries
