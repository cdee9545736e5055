"""Finds logs, and reads each by what it holds."""

import re
from pathlib import Path

from ..errors import InputError, suggestion
from ..text import read_text
from .entries import assemble
from .message_lists import json_entries
from .tables import csv_entries, workbook_entries
from .transcript import MAX_LOG_BYTES, TRANSCRIPT_FILE, Transcript, read_transcript

STUDY_FILE = "study.json"

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_LOGS = _WORKBOOKS | {".csv", ".tsv", ".json", ".jsonl", ".ndjson"}
_OUR_HEADER = re.compile(r'\s*\{[^\n]*?(?<!\\)"format": ?"pairwatch-transcript"')
_JSON_START = re.compile(r"\s*(?:\{|\[\s*[\[{\]\"\d])")


def read_log(path: Path | str) -> Transcript:
    """Read a run folder, a transcript, a workbook, a CSV file or a list of messages in JSON."""
    path = Path(path)
    if not path.exists():
        beside = [each.name for each in path.parent.glob("*")]
        raise InputError(f"{path}: no such file or folder.{suggestion(path.name, beside)}")
    if path.is_dir():
        return read_transcript(path)
    if path.suffix.lower() in _WORKBOOKS:
        return assemble(path, workbook_entries(path), pair=True)
    text = read_text(path, MAX_LOG_BYTES)
    if not text.strip():
        raise InputError(f"{path}: the file is empty.")
    if _OUR_HEADER.match(text):
        return read_transcript(path)
    if _JSON_START.match(text) or "json" in path.suffix.lower():
        entries, task = json_entries(path, text)
        return assemble(path, entries, pair=False, task=task)
    return assemble(path, csv_entries(path, text), pair=True)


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
