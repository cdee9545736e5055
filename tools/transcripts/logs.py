"""Finds logs, and reads each by what it holds."""

import io
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NoReturn

from ..errors import InputError, suggestion
from ..text import clip, escaped
from .assembly import assemble
from .entries import Conversation
from .limits import MAX_LOG_BYTES, refuse_too_large
from .log_file import LogFile
from .readers import reader_for
from .readers.workbooks import WORKBOOKS
from .transcript import TRANSCRIPT_FILE, Transcript, parse_transcript, read_transcript

STUDY_FILE = "study.json"
STANDARD_INPUT = "<stdin>"

_LOGS = {*WORKBOOKS, ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".traj"}
_LONGEST_NAME = 100
_OUR_HEADER = re.compile(rb'\W*\{[^\n]*?(?<!\\)"format": ?"pairwatch-transcript"')

_log = logging.getLogger(__name__)

OnError = Callable[[InputError], None]


def _raise(error: InputError) -> NoReturn:
    raise error


def read_log(path: Path | str) -> Transcript:
    """Read a run folder, or a file that holds one conversation in any known format."""
    first, *others = islice(read_conversations(path), 2)
    if others:
        raise InputError(
            f"{path}: holds several conversations. Save each in a file of its own, or "
            "read them with `read_conversations`."
        )
    return first


def read_conversations(path: Path | str, on_error: OnError = _raise) -> Iterator[Transcript]:
    """Each conversation of a log, made when it is asked for.

    Where there are several, `source` is the path, `#`, and the conversation's id or its place.
    `on_error` is given the error of one that cannot be read; if it returns, the next is read.
    """
    if existing(Path(path)).is_dir():
        return iter([read_transcript(path)])
    return _transcripts(LogFile.read(Path(path)), on_error)


def read_stream(stream: BinaryIO, on_error: OnError = _raise) -> Iterator[Transcript]:
    """As `read_conversations`, from all of standard input."""
    data = stream.read(MAX_LOG_BYTES + 1)
    refuse_too_large(STANDARD_INPUT, len(data))
    return _transcripts(LogFile(STANDARD_INPUT, data), on_error)


def existing(path: Path) -> Path:
    if not path.exists():
        beside = [each.name for each in path.parent.glob("*")]
        raise InputError(f"{path}: no such file or folder.{suggestion(path.name, beside)}")
    return path


def is_transcript(start: bytes) -> bool:
    """Whether a file starts with our header, even if someone saved it again as UTF-16."""
    return bool(_OUR_HEADER.match(start[:4096].replace(b"\0", b"")))


def with_sources(
    source: str, conversations: Iterable[Conversation]
) -> Iterator[tuple[str, Conversation]]:
    """Each conversation, with a source that no other in the file has."""
    taken: set[str] = set()
    for place, conversation in enumerate(conversations, 1):
        name = clip(conversation.name or str(place), _LONGEST_NAME)
        while name in taken:
            name += f"-{place}"
        taken.add(name)
        yield (source if conversation.name is None else f"{source}#{name}"), conversation


def _transcripts(log: LogFile, on_error: OnError) -> Iterator[Transcript]:
    if is_transcript(log.data):
        header, events = parse_transcript(io.BytesIO(log.data), log.source)
        yield Transcript(source=log.source, header=header, events=list(events))
        return
    found = with_sources(log.source, reader_for(log).read(log))
    if not (ahead := list(islice(found, 1))):
        raise InputError(f"{log.source}: holds no message from an agent.")
    try:
        ahead += islice(found, 1)
        ahead = ahead if ahead[1:] else [(log.source, ahead[0][1])]
    except InputError as error:  # A broken second record does not lose the first.
        on_error(error)
    for source, conversation in chain(ahead, found):
        try:
            header, said = assemble(source, conversation, live=False)
            transcript = Transcript(source=source, header=header, events=list(said))
            transcript.succeeded, messages = conversation.succeeded, transcript.messages
            if not any(header.task or m.content.strip() or m.tool_calls for m in messages):
                raise InputError(f"{source}: holds no message from an agent.")
        except InputError as error:
            on_error(error)
        else:
            yield transcript


def find_logs(path: Path) -> list[Path]:
    """The path itself if it is one log; else the logs and runs under it, in order of name."""
    if logs := _logs_under(path) if path.is_dir() else [path]:
        return logs
    raise InputError(f"{path}: holds no run and no log ({', '.join(sorted(_LOGS))}).")


def _logs_under(folder: Path) -> list[Path]:
    if (folder / TRANSCRIPT_FILE).exists():
        return [folder]
    if (folder / STUDY_FILE).exists():
        return sorted(file.parent for file in folder.glob(f"runs/*/{TRANSCRIPT_FILE}"))
    logs: list[Path] = []
    for path in sorted(folder.iterdir()):
        if why := _why_skipped(path):
            _log.info("%s: skipped, since %s.", escaped(path), why)
        else:
            logs += _logs_under(path) if path.is_dir() else [path]
    return logs


def _why_skipped(path: Path) -> str:
    if path.name.startswith("."):
        return "it is hidden"
    if path.name.startswith("~$"):
        return "it is Excel's lock on an open workbook"
    if path.is_dir():
        if path.is_symlink():
            return "it is a link to a folder"
        return "" if os.access(path, os.R_OK | os.X_OK) else "the folder cannot be read"
    if Path(path.name.lower().removesuffix(".gz")).suffix not in _LOGS:
        return "its ending is not a log's. Name the file itself to have it read"
    return "it is a pipe or a device" if path.exists() and not path.is_file() else ""
