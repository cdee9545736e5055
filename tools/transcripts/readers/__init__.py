"""The formats of other people's logs. A new one is a file here and a line in `READERS`."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...errors import InputError
from ..entries import Conversation
from ..log_file import LogFile
from . import message_lists, tables


class Reader(NamedTuple):
    """`looks_for` is shown to someone whose file fits no reader."""

    looks_for: str
    recognise: Callable[[LogFile], bool]
    read: Callable[[LogFile], Iterable[Conversation]]


# The first that recognises a log reads it, so the general ones come last.
READERS = [
    Reader("a workbook (.xlsx, .xls, .ods)", tables.is_workbook, tables.read_workbook),
    Reader("JSON messages (`role`, `content`)", message_lists.recognise, message_lists.read),
    Reader("a CSV header (`role`, `content`)", tables.is_csv, tables.read_csv),
]


def reader_for(log: LogFile) -> Reader:
    """The first record that any reader recognises decides."""
    while not (reader := next((each for each in READERS if each.recognise(log)), None)):
        if not log.next_sample():
            wanted = "".join(f"\n  {each.looks_for}" for each in READERS)
            raise InputError(f"{log.source}: not a log in a known format. Looked for:{wanted}")
    return reader
