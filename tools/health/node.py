"""The monitor as a node for any LangGraph graph whose state has `messages`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, get_args

from langchain_core.embeddings import Embeddings
from langchain_core.messages import BaseMessage, convert_to_messages

from ..findings import Action, Verdict
from .monitor import OUR_NAME, Monitor
from .thresholds import Thresholds

_ACTIONS = get_args(Action)  # The mildest first.


def monitor_node(
    task: str = "",
    *,
    key: str = "health",
    roles: Mapping[str, str] | None = None,
    thresholds: Thresholds | None = None,
    embeddings: Embeddings | None = None,
    prompts: Mapping[str, str] | None = None,
) -> Callable[..., dict[str, Any]]:
    """A node that reads the messages added since its last visit, and writes only `key`.

    The host's state declares `key` as a dict. It gets a verdict's fields and the monitor's
    `memory`, so threads share nothing. Without `task`, the latest request by a person (a human
    message with no name) is the task.
    """
    build = partial(
        Monitor, roles=roles, thresholds=thresholds, embeddings=embeddings, prompts=prompts
    )
    build(task)  # A mistake in the settings shows when the graph is built.

    def monitor(state: Any) -> dict[str, Any]:
        fields = state if isinstance(state, Mapping) else vars(state)
        messages = convert_to_messages(fields["messages"])
        before = fields.get(key) or {}
        memory = before.get("memory", {})
        subject = task or memory.get("task", "")
        watcher = build(subject, state=memory.get("monitor"))
        verdict, stopped = Verdict(), before.get("action") == "stop"
        for message in _unread(messages, memory):
            if before.get("advice") and before["advice"] in message.text:
                message = message.model_copy(update={"name": OUR_NAME})
            is_unnamed = message.type == "human" and not message.name
            if is_unnamed and (stopped or not watcher.is_result(message)):
                # A person steers the subject, and may well ask for the same step again.
                subject, carried = task or message.text, watcher.state | {"steps": []}
                if stopped or verdict.action == "stop":  # Speaking now grants a new start.
                    verdict, stopped, carried = Verdict(), False, {"latest": carried["latest"]}
                watcher = build(subject, state=carried)
                watcher.observe(message)  # What a person says is never the agents' fault.
            else:
                seen = watcher.observe(message)
                verdict = max(seen, verdict, key=lambda each: _ACTIONS.index(each.action))
        memory = memory | {
            "task": "" if task else subject,
            "read": len(messages),
            "last_id": messages[-1].id if messages else None,
            "monitor": watcher.state,
        }
        return {key: {**verdict.model_dump(), "memory": memory}}

    return monitor


def _unread(messages: Sequence[BaseMessage], memory: Mapping[str, Any]) -> Sequence[BaseMessage]:
    """Found by id where there is one, since a host may trim its history."""
    if not (last_id := memory.get("last_id")):
        return messages[memory.get("read", 0) :]
    places = (place for place in reversed(range(len(messages))) if messages[place].id == last_id)
    return messages[next(places, len(messages) - 2) + 1 :]
