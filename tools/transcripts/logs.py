"""Finds logs, and reads each by what it holds."""

import re
from pathlib import Path

from ..errors import InputError, suggestion
from ..text import read_bytes
from .entries import assemble
from .limits import MAX_LOG_BYTES
from .log_file import LogFile
from .readers import reader_for
from .readers.tables import WORKBOOKS
from .transcript import TRANSCRIPT_FILE, Transcript, read_transcript

STUDY_FILE = "study.json"

_LOGS = {*WORKBOOKS, ".csv", ".tsv", ".json", ".jsonl", ".ndjson"}
_OUR_HEADER = re.compile(rb'\W*\{[^\n]*?(?<!\\)"format": ?"pairwatch-transcript"')


def read_log(path: Path | str) -> Transcript:
    """Read a run folder, a transcript, a workbook, a CSV file or a list of messages in JSON."""
    path = Path(path)
    if not path.exists():
        beside = [each.name for each in path.parent.glob("*")]
        raise InputError(f"{path}: no such file or folder.{suggestion(path.name, beside)}")
    if path.is_dir():
        return read_transcript(path)
    log = LogFile(str(path), read_bytes(path, MAX_LOG_BYTES))
    if _OUR_HEADER.match(log.data):
        return read_transcript(path)
    [conversation] = reader_for(log).read(log)
    return assemble(log.source, conversation)


def find_logs(path: Path) -> list[Path]:
    """The path itself if it is one log; else the logs and runs under it, in order of name."""
    if not path.is_dir() or (path / TRANSCRIPT_FILE).exists():
        return [path]
    if logs := _logs_under(path):
        return logs
    raise InputError(f"{path}: holds no run and no log ({', '.join(sorted(_LOGS))}).")


def _logs_under(folder: Path) -> list[Path]:
    if (folder / TRANSCRIPT_FILE).exists():
        return [folder]
    if (folder / STUDY_FILE).exists():
        return sorted(file.parent for file in folder.glob(f"runs/*/{TRANSCRIPT_FILE}"))
    logs: list[Path] = []
    for path in sorted(folder.glob("*")):
        if path.name.startswith((".", "~$")):  # Hidden files, and Excel's lock on an open one.
            continue
        if path.is_dir() and not path.is_symlink():
            logs += _logs_under(path)
        elif path.suffix.lower() in _LOGS:
            logs.append(path)
    return logs
