"""CSV files with `role` and `content` columns. Old `role$content` files need no quotes."""

import csv
import io
import re
from itertools import islice
from typing import Any

from ...errors import InputError
from .. import limits
from ..entries import Conversation
from ..log_file import LogFile
from ..records import note_torn
from .rows import MAX_HEADER_ROW, Row, find_columns, no_header, row_conversations

_DELIMITERS = ",;\t$|"
_LINE = re.compile(r".*\n|.+")
_UNQUOTED_ROW = re.compile(r"(system|user|assistant|tool)\$", re.IGNORECASE)
_SHELL_PROMPT = re.compile(r"user\$ [\w./]")


def recognise(log: LogFile) -> bool:
    return not log.is_json and (log.suffix in (".csv", ".tsv") or _header(log.text) is not None)


def read(log: LogFile) -> list[Conversation]:
    if not (found := _header(log.text)):
        raise no_header(log.source, re.findall(r"\w+", log.text[:200]))
    line, header, style = found
    body = "".join(log.text.split("\n", line)[line:])
    limits.refuse_too_many(log.source, _count_records(body, style))
    rows = _records(log.source, body, line + 1, style, len(header))
    conversations = row_conversations(log.source, "line", find_columns(header), rows)
    for conversation in conversations:
        for number, entry in enumerate(conversation.entries, 1):
            entry.number = number
    return conversations


def _header(text: str) -> tuple[int, list[str], dict[str, Any]] | None:
    """The header's line, its cells, and the options of `csv.reader` that it shows."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LOG_BYTES))
    for number, line in enumerate(islice(_LINE.finditer(text), MAX_HEADER_ROW), 1):
        for delimiter in _DELIMITERS:
            style = {"delimiter": delimiter, "skipinitialspace": f"{delimiter} " in line[0]}
            header = next(csv.reader([line[0]], **style), [])
            if find_columns(header):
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


def _records(source: str, body: str, first: int, style: dict[str, Any], width: int) -> list[Row]:
    reader, delimiter = csv.reader(io.StringIO(body), strict=True, **style), style["delimiter"]
    may_be_unquoted = delimiter == "$" and width == 2
    rows: list[Row] = []
    line = first
    try:
        for cells in reader:
            if may_be_unquoted and any(cells) and not _is_quoted_row(cells):
                return _unquoted_records(body, first)
            if any(cell.strip() for cell in cells[width:]):
                raise csv.Error(f"{len(cells)} fields under a header of {width}")
            rows.append((line, cells))
            line = first + reader.line_num
    except csv.Error as error:
        if may_be_unquoted:
            return _unquoted_records(body, first)
        if rows and "end of data" in str(error) and line == first + body.count("\n"):
            note_torn(source, line)
            return rows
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
