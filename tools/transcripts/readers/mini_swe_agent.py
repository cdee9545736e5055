"""mini-swe-agent's `.traj.json`: chat messages in which `user` is the shell."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..chat_messages import list_entries
from ..entries import Conversation, Entry
from ..log_file import LogFile
from ..records import as_dict, get_str
from ..text_commands import MINI_SWE_AGENT, with_text_commands


def recognise(log: LogFile) -> bool:
    """By the name that it gives its format."""
    return get_str(as_dict(log.sample), "trajectory_format").startswith("mini-swe-agent")


def read(log: LogFile) -> Iterator[Conversation]:
    """Numbered by their places in the list."""
    return log.conversations(["messages"], _entries)


def _entries(messages: Iterable[Any]) -> Iterator[Entry]:
    said = (entry for entry in list_entries(messages) if entry.role != "exit")
    return with_text_commands(said, MINI_SWE_AGENT)
