"""SWE-agent's `.traj`, and mini-swe-agent's `.traj.json`: a chat in which `user` is the shell."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from ..chat_messages import list_entries, text_of
from ..entries import Conversation, Entry
from ..log_file import LogFile
from ..records import as_dict, as_list, at, get_str, id_of, outcome_of
from ..text_commands import MINI_SWE_AGENT, with_text_commands


def recognise(log: LogFile) -> bool:
    """A demonstration may have only the history."""
    has_steps = {"action", "observation"} <= as_dict(at(log.sample, "trajectory.0")).keys()
    return has_steps or any({"role", "action", "agent"} <= m.keys() for m in _history(log.sample))


def read(log: LogFile) -> Iterator[Conversation]:
    """Step n is messages 2n - 1 and 2n."""
    for run in log.records():
        task = next((m.get("content") for m in _history(run) if m.get("role") == "user"), "")
        yield Conversation(_entries(run), text_of(task), id_of(run), succeeded=outcome_of(run))


def recognise_mini(log: LogFile) -> bool:
    return get_str(as_dict(log.sample), "trajectory_format").startswith("mini-swe-agent")


def read_mini(log: LogFile) -> Iterator[Conversation]:
    def entries(messages: Iterable[Any]) -> Iterator[Entry]:
        said = (entry for entry in list_entries(messages) if entry.role != "exit")
        return with_text_commands(said, MINI_SWE_AGENT)

    return log.conversations(["messages"], entries)


def _history(run: Any) -> list[dict[str, Any]]:
    messages = map(as_dict, as_list(at(run, "history")))
    return [message for message in messages if not message.get("is_demo")]


def _entries(run: Any) -> Iterator[Entry]:
    steps = [as_dict(step) for step in as_list(at(run, "trajectory"))] or [
        {**message, "observation": answer.get("content")}
        for message, answer in pairwise([*_history(run), {}])
        if message.get("role") == "assistant"
    ]
    for place, step in enumerate(steps, 1):
        action = text_of(step.get("action")).strip()
        calls = [{"name": "bash", "args": {"command": action}, "id": ""}] if action else []
        thought = (
            get_str(step, "thought") if action else get_str(step, "thought", "response", "content")
        )
        yield Entry(2 * place - 1, "assistant", thought.strip(), tool_calls=calls)
        if action and step.get("observation") is not None:
            yield Entry(2 * place, "tool", text_of(step["observation"]))
