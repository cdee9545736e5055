"""Brings what format versions 1 and 2 stored to today's form, as it is read.

It goes by each record's own shape, since a run that is resumed appends new lines to old ones.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..bytes_as_text import as_text
from ..results import PROGRAM_FILE
from .events import Setup

SNAPSHOT_FOLDER = "original"  # A project, as it was when its run began.

_Record = dict[str, Any]
# Version 1 records no goal, but each of its prompts has only one.
_GOALS = {"draft": "draft", "repair": "repair", "rewrite": "rewrite", "propose": "tests"}
_FILE = re.compile(r"^--- a/.*\n\+\+\+ b/([^\t\n]*).*\n", re.MULTILINE)
_HUNK = re.compile(r"^@@ -(\d+),(\d+) .*\n", re.MULTILINE)


def upgraded_settings(stored: _Record, folder: Path) -> _Record:
    if isinstance(stored.get("given"), str):
        stored["given"] = _files(stored["given"], folder)
    if baseline := stored.get("baseline"):
        _upgrade_result(baseline["result"])
    return stored


def setup_in(stored: _Record) -> Setup:
    """What a run is judged under. Version 1 has it only in `settings.json`, and so do studies."""
    task = stored.get("task") or {}
    verifies = not task or (bool(task.get("tests")) and not task.get("proposed"))
    has_given = stored.get("given") is not None
    return Setup.of(stored.get("thresholds", {}), verifies, has_given, stored.get("change", ""))


def upgraded_event(event: _Record, folder: Path) -> _Record:
    if event.get("type") == "message" and not event.get("goal") and event.get("prompt") in _GOALS:
        event["goal"] = _GOALS[event["prompt"]]
    if event.get("type") == "attempt" and "files" not in event:
        program = event.pop("program")
        event["files"] = None if program is None else _files(program, folder)
        event["diff"] = program if _is_diff(program or "") else ""
        lines = (program or "").split("\n")
        event["suspects"] = [
            {"line": line, "code": "".join(lines[line - 1 : line]).strip()}
            for line in event.get("suspects", [])
        ]
        _upgrade_result(event["result"])
    return event


def _upgrade_result(result: _Record) -> None:
    """The old words are kept as they stand."""
    for test in result.get("tests", []):
        if test.get("detail") and "evidence" not in test:
            test["evidence"] = {"message": test["detail"]}


def _is_diff(program: str) -> bool:
    return program.startswith("--- a/")


def _files(program: str, folder: Path) -> dict[str, str]:
    """An attempt was a program's text, or a diff against the copy of a project."""
    if program and not _is_diff(program):
        return {PROGRAM_FILE: program}
    _, *parts = _FILE.split(program)
    files: dict[str, str] = {}
    for name, hunks in zip(parts[::2], parts[1::2], strict=True):
        original = folder / SNAPSHOT_FOLDER / name
        with suppress(OSError):  # A transcript that has left its folder still has the diff.
            if original.resolve().is_relative_to((folder / SNAPSHOT_FOLDER).resolve()):
                files[name] = as_text(_patched(original.read_bytes(), hunks))
    return files


def _patched(data: bytes, hunks: str) -> bytes:
    """The diff was of the file as decoded text, and new lines were saved in the file's own form."""
    body = data.removeprefix(b"\xef\xbb\xbf")
    lines = body.splitlines(keepends=True)
    ending = next((line[len(line.rstrip(b"\r\n")) :] for line in lines), b"") or b"\n"
    encoding = "utf-8" if data.decode(errors="ignore").encode() == data else "windows-1252"
    _, *parts = _HUNK.split(hunks.replace("\n\\ No newline at end of file\n", "\0"))
    for start, count, text in reversed([*zip(parts[::3], parts[1::3], parts[2::3], strict=True)]):
        first = int(start) - (count != "0")
        old, new = iter(lines[first:]), list[bytes]()
        for mark, code, end in re.findall(r"([-+ ])([^\n\0]*)([\n\0])", text):
            if mark == "+":
                new.append(code.encode(encoding, "replace") + (ending if end == "\n" else b""))
            elif (kept := next(old, b"")) and mark == " ":
                new.append(kept)
        lines[first : first + int(count)] = new
    return data[: len(data) - len(body)] + b"".join(lines)
