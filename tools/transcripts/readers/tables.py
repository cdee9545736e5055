"""Reads logs that are tables: workbooks and CSV files with `role` and `content` columns.

Of the other columns only `name` and `model` are read. Old `role$content` files need no quotes. A
`'` before a leading `=`, `+`, `-` or `@` is a spreadsheet's guard, and is dropped. The case and
order of the columns, blank rows and a title above the header make no difference.
"""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from python_calamine import CalamineWorkbook

from ...errors import InputError, suggestion
from ...text import clip
from .. import limits
from ..entries import Conversation, Entry
from ..limits import MAX_LOG_BYTES, refuse_too_large, refuse_too_many
from ..log_file import LogFile

# A sheet is loaded as a full grid, so one stray cell in its far corner would fill the memory.
MAX_CELLS = 50_000_000
# A title and a few notes may stand above the header.
MAX_HEADER_ROW = 100

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_COLUMNS = {
    "role": ("role", "speaker"),
    "content": ("content", "message", "text"),
    "agent": ("agentid",),
    "name": ("name",),
    "model": ("model",),
}
_DELIMITERS = ",;\t$|"
_LINE = re.compile(r".*\n|.+")
_FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")
_UNQUOTED_ROW = re.compile(r"(system|user|assistant|tool)\$", re.IGNORECASE)
_SHELL_PROMPT = re.compile(r"user\$ [\w./]")
_SHEET_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')

Row = tuple[int, Sequence[object]]


def is_workbook(log: LogFile) -> bool:
    """By its suffix or, as on standard input, by the first bytes of an archive."""
    return log.suffix in WORKBOOKS or log.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_workbook(log: LogFile) -> list[Conversation]:
    """The rows of the first sheet that has the header, each numbered by its sheet row."""
    try:
        _check_size(log)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(log.data))
        first_rows: list[Sequence[object]] = []
        for name in workbook.sheet_names:
            rows = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            first_rows = first_rows or list(rows[:MAX_HEADER_ROW])
            for index, cells in enumerate(rows[:MAX_HEADER_ROW]):
                if columns := _columns(cells):
                    body = rows[index + 1 :]
                    refuse_too_many(log.source, sum(map(any, body)))
                    entries = _entries(log.source, "row", columns, enumerate(body, index + 2))
                    return [Conversation(entries, pair=True)]
    except InputError:
        raise
    except Exception as error:  # A damaged archive fails in a dozen ways, with no common base.
        raise InputError(f"{log.source}: cannot be read as a workbook: {error}.") from error
    raise _no_header(log.source, (str(cell) for cells in first_rows for cell in cells))


def is_csv(log: LogFile) -> bool:
    """Text with the header, or named as if it had one."""
    return not log.is_json and (log.suffix in (".csv", ".tsv") or _csv_header(log.text) is not None)


def read_csv(log: LogFile) -> list[Conversation]:
    """The records below the header, numbered from 1."""
    if not (found := _csv_header(log.text)):
        raise _no_header(log.source, re.findall(r"\w+", log.text[:200]))
    line, header, style = found
    body = "".join(log.text.split("\n", line)[line:])
    refuse_too_many(log.source, _count_records(body, style))
    rows = _records(log.source, body, line + 1, style, len(header))
    entries = _entries(log.source, "line", _columns(header), rows)
    for number, entry in enumerate(entries, 1):
        entry.number = number
    return [Conversation(entries, pair=True)]


def _csv_header(text: str) -> tuple[int, list[str], dict[str, Any]] | None:
    """The header's line, its cells, and the options of `csv.reader` that it shows."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LOG_BYTES))
    for number, line in enumerate(islice(_LINE.finditer(text), MAX_HEADER_ROW), 1):
        for delimiter in _DELIMITERS:
            style = {"delimiter": delimiter, "skipinitialspace": f"{delimiter} " in line[0]}
            header = next(csv.reader([line[0]], **style), [])
            if _columns(header):
                return number, header, style
    return None


def _count_records(body: str, style: dict[str, Any]) -> int:
    """Up to one past the limit. An old file's rows are known by their start, not by quotes."""
    if style["delimiter"] == "$" and _UNQUOTED_ROW.match(body):
        starts = (1 for line in _LINE.finditer(body) if _UNQUOTED_ROW.match(line[0]))
        return sum(islice(starts, limits.MAX_MESSAGES + 1))
    rows = csv.reader((line[0] for line in _LINE.finditer(body)), **style)
    filled = (1 for cells in rows if any(cells[1:]))
    return sum(islice(filled, limits.MAX_MESSAGES + 1))


def _check_size(log: LogFile) -> None:
    if zipfile.is_zipfile(io.BytesIO(log.data)):
        with zipfile.ZipFile(io.BytesIO(log.data)) as archive:
            refuse_too_large(log.source, sum(part.file_size for part in archive.infolist()))
            for name in archive.namelist():
                with archive.open(name) as part:
                    _check_extent(log.source, part.read(4096))


def _check_extent(source: str, start_of_sheet: bytes) -> None:
    if extent := _SHEET_EXTENT.search(start_of_sheet):
        letters, rows = extent[1].decode(), int(extent[2])
        width = sum((ord(letter) - 64) * 26**n for n, letter in enumerate(reversed(letters)))
        if width * rows > MAX_CELLS:
            raise InputError(
                f"{source}: a sheet reaches cell {letters}{rows}, past the limit of {MAX_CELLS:,} "
                "cells. Delete its unused rows and columns."
            )


def _records(
    source: str, body: str, first_line: int, style: dict[str, Any], width: int
) -> list[Row]:
    reader, delimiter = csv.reader(io.StringIO(body), strict=True, **style), style["delimiter"]
    may_be_unquoted = delimiter == "$" and width == 2
    rows: list[Row] = []
    line = first_line
    try:
        for cells in reader:
            if may_be_unquoted and any(cells) and not _is_quoted_row(cells):
                return _unquoted_records(body, first_line)
            if any(cell.strip() for cell in cells[width:]):
                raise csv.Error(f"{len(cells)} fields under a header of {width}")
            rows.append((line, cells))
            line = first_line + reader.line_num
    except csv.Error as error:
        if may_be_unquoted:
            return _unquoted_records(body, first_line)
        raise InputError(
            f"{source}, line {line}: {error}. Put quotes around a message that holds a "
            f"{delimiter!r}, a quote or a line break, and double the quotes inside it."
        ) from error
    return rows


def _is_quoted_row(cells: list[str]) -> bool:
    return len(cells) == 2 and bool(_UNQUOTED_ROW.fullmatch(cells[0].strip() + "$"))


def _unquoted_records(body: str, first_line: int) -> list[Row]:
    """In the old `role$content` files, a message runs until a line starts with a role and `$`."""
    records: list[tuple[int, str, list[str]]] = [(first_line, "", [])]
    in_fence = False
    for number, line in enumerate(body.rstrip("\n").split("\n"), first_line):
        start = _UNQUOTED_ROW.match(line)
        if start and not (in_fence and _SHELL_PROMPT.match(line)):
            records.append((number, start[1], []))
            line, in_fence = line[start.end() :], False
        records[-1][2].append(line)
        in_fence ^= line.count("```") % 2 == 1
    return [(number, [role, "\n".join(lines)]) for number, role, lines in records]


def _columns(cells: Sequence[object]) -> dict[str, int]:
    """Where each known column is, or nothing if this row is not the header."""
    titles = [re.sub(r"[\s_-]", "", str(cell)).lower() for cell in cells]
    columns = {
        column: titles.index(title)
        for column, spellings in _COLUMNS.items()
        for title in reversed(spellings)
        if title in titles
    }
    return columns if {"role", "content"} <= columns.keys() else {}


def _entries(source: str, unit: str, columns: dict[str, int], rows: Iterable[Row]) -> list[Entry]:
    entries: list[Entry] = []
    roles: set[str] = set()
    for number, cells in rows:
        text = {name: _text(cells[at]) if at < len(cells) else "" for name, at in columns.items()}
        role, content = text["role"].strip(), text["content"]
        entry = Entry(number, role, content, text.get("name", ""))
        entry.agent, entry.model = text.get("agent", "").strip(), text.get("model", "").strip()
        is_header_again = role.lower() in _COLUMNS["role"]
        is_blank_or_note = not (content.strip() or entry.chat_role or role in roles)
        if is_header_again or is_blank_or_note:
            continue
        if not role:
            raise InputError(f"{source}, {unit} {number}: '{clip(content, 40)}' has no role.")
        roles.add(role)
        entries.append(entry)
    return entries


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)  # A workbook stores the reply "8" as 8.0.
    return _FORMULA_GUARD.sub("", str(cell))


def _no_header(source: str, words: Iterable[str]) -> InputError:
    seen = {word.strip().lower() for word in words}
    missing = [name for name in ("role", "content") if name not in seen]
    hint = next(filter(None, (suggestion(word, missing) for word in sorted(seen))), "")
    return InputError(
        f"{source}: not a log: no header with `role` and `content` in its first {MAX_HEADER_ROW} "
        f"rows.{hint}"
    )
