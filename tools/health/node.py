"""The monitor over a history that someone else keeps, and as a node for any LangGraph graph."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from langchain_core.embeddings import Embeddings
from langchain_core.messages import BaseMessage, HumanMessage, convert_to_messages

from ..findings import Action, Verdict
from .monitor import OUR_NAME, Monitor
from .signs import ROLES
from .thresholds import Thresholds

_ACTIONS = get_args(Action)  # The mildest first.
_REMEMBERED_IDS = 8  # Enough to find the place again if the host takes its last messages back.


@dataclass
class Watch:
    """Where the monitor stands in one thread."""

    task: str
    monitor: Monitor
    verdict: Verdict
    unjudged: int
    place: dict[str, Any]

    def as_data(self) -> dict[str, Any]:
        memory = {"task": self.task, "unjudged": self.unjudged, "monitor": self.monitor.state}
        return {**self.verdict.model_dump(), "memory": memory | self.place}


class Watcher:
    """Holds no thread's state. `settings` are those of `Monitor`.

    Unless it `is_one_agent`'s, a human message may also be a named agent's, or a command's output.
    """

    def __init__(self, task: str, settings: Mapping[str, Any], is_one_agent: bool = False) -> None:
        self._task, self._settings, self._is_one_agent = task, settings, is_one_agent
        Monitor(task, **settings)  # A mistake in the settings shows when the graph is built.

    def read(self, messages: Sequence[BaseMessage], before: Mapping[str, Any] | None) -> Watch:
        """The gravest verdict on what was added since `before`, an earlier `Watch.as_data`."""
        before = before or {}
        memory, has_stopped = before.get("memory", {}), before.get("action") == "stop"
        task = self._task or memory.get("task", "")
        monitor = Monitor(task, state=memory.get("monitor"), **self._settings)
        place = {"read": len(messages), "ids": [each.id for each in messages[-_REMEMBERED_IDS:]]}
        watch = Watch(task, monitor, Verdict(), memory.get("unjudged", 0), place)
        for message in _unread(messages, memory):
            if message.type == "human" and "lc_source" in message.additional_kwargs:
                continue  # Another middleware's, such as a summary.
            if before.get("advice") and before["advice"] in message.text:
                message = message.model_copy(update={"name": OUR_NAME})
            if self._is_request(message, watch.monitor, has_stopped):
                # A request starts a new task, in which the agents may well do the same again.
                task, numbering = self._task or message.text, watch.monitor.state["latest"]
                monitor = Monitor(task, state={"latest": numbering}, **self._settings)
                # It keeps its number, but what a person says is never the agents' fault.
                monitor.observe(HumanMessage(task, name=OUR_NAME))
                watch, has_stopped = Watch(task, monitor, Verdict(), 0, place), False
            else:
                if self._is_one_agent and message.type == "ai":
                    message = _begin_a_turn(message, watch)
                seen = watch.monitor.observe(message)
                watch.verdict = max(seen, watch.verdict, key=lambda v: _ACTIONS.index(v.action))
                watch.unjudged += 1
        return watch

    def _is_request(self, message: BaseMessage, monitor: Monitor, has_stopped: bool) -> bool:
        if message.type != "human" or message.name == OUR_NAME:
            return False
        is_output = not has_stopped and monitor.is_result(message)
        return self._is_one_agent or not (message.name or is_output)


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
    settings = {"thresholds": thresholds, "embeddings": embeddings, "prompts": prompts}
    watcher = Watcher(task, settings | {"roles": roles})

    def monitor(state: Any) -> dict[str, Any]:
        fields = state if isinstance(state, Mapping) else vars(state)
        messages = convert_to_messages(fields["messages"])
        return {key: watcher.read(messages, fields.get(key)).as_data()}

    return monitor


def _begin_a_turn(reply: BaseMessage, watch: Watch) -> BaseMessage:
    """What came before has been dealt with, or was the work of an earlier agent of a graph."""
    if watch.verdict.action == "stop":
        watch.monitor.restart()
    watch.verdict = Verdict()
    has_our_role = (reply.name or "").lower() in ROLES
    return reply.model_copy(update={"name": f"{reply.name} agent"}) if has_our_role else reply


def _unread(messages: Sequence[BaseMessage], memory: Mapping[str, Any]) -> Sequence[BaseMessage]:
    """Found by id where there is one, since a host may trim or summarise its history."""
    known = {*memory.get("ids", ()), memory.get("last_id")} - {None}  # Version 2 stored only one.
    if not known:
        return messages[memory.get("read", 0) :]
    places = (place for place in reversed(range(len(messages))) if messages[place].id in known)
    return messages[next(places, -1) + 1 :]
