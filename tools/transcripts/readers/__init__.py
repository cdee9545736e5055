"""The formats of other people's logs. A new one is a file here and a line in `READERS`."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...errors import InputError
from ...text import clip
from ..entries import Conversation
from ..log_file import LogFile
from ..records import as_dict
from . import (
    autogen,
    claude_code,
    codex,
    csv_files,
    gemini_cli,
    message_lists,
    openhands,
    opentelemetry,
    swe_agent,
    workbooks,
)


class Reader(NamedTuple):
    """`looks_for` is shown to someone whose file fits no reader."""

    looks_for: str
    recognise: Callable[[LogFile], bool]
    read: Callable[[LogFile], Iterable[Conversation]]


# The first that recognises a log reads it, so the general ones come last.
READERS = [
    Reader("a workbook", workbooks.recognise, workbooks.read),
    Reader("SWE-agent's `trajectory`", swe_agent.recognise, swe_agent.read),
    Reader("mini-swe-agent's `trajectory_format`", swe_agent.recognise_mini, swe_agent.read_mini),
    Reader("OpenHands events", openhands.recognise, openhands.read),
    Reader("AutoGen messages", autogen.recognise, autogen.read),
    Reader("a Claude Code session", claude_code.recognise, claude_code.read),
    Reader("a Codex session", codex.recognise, codex.read),
    Reader("a Gemini CLI session", gemini_cli.recognise, gemini_cli.read),
    Reader("Gemini CLI's events", gemini_cli.recognise_stream, gemini_cli.read_stream),
    Reader("OpenTelemetry spans", opentelemetry.recognise, opentelemetry.read),
    Reader(message_lists.LOOKS_FOR, message_lists.recognise, message_lists.read),
    Reader("a CSV header with `role` and `content`", csv_files.recognise, csv_files.read),
]


def reader_for(log: LogFile) -> Reader:
    """The first record that any reader recognises decides."""
    while not (reader := next((each for each in READERS if each.recognise(log)), None)):
        if not log.next_sample():
            if log.is_json and log.sample is None:
                raise InputError(f"{log.source}: holds no message from an agent.")
            wanted = "; ".join(each.looks_for for each in READERS)
            keys = clip(", ".join(as_dict(log.sample)), 200)
            found = f" Found the keys: {keys}." if keys else ""
            raise InputError(
                f"{log.source}: not a log in a known format. Looked for: {wanted}.{found}"
            )
    return reader
