"""Turns the rows of a workbook or CSV file into entries.

Only the columns in `_COLUMNS` are read. Their case and order, blank rows and a title above the
header make no difference. A `'` before a leading `=`, `+`, `-` or `@` is a spreadsheet's guard
against formulas, and is dropped.
"""

import re
import sys
from collections.abc import Iterable, Sequence

from ...errors import InputError, suggestion
from ...text import clip
from ..entries import Conversation, Entry, by_thread, normal_name
from ..records import THREAD_KEYS

# A title and a few notes may stand above the header.
MAX_HEADER_ROW = 100

_COLUMNS = {
    "role": ("role", "speaker"),
    "content": ("content", "message", "text"),
    "agent": ("agentid",),
    "name": ("name",),
    "model": ("model",),
    "thread": tuple(key.replace("_", "") for key in THREAD_KEYS),
}
_FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")

Row = tuple[int, Sequence[object]]


def find_columns(cells: Sequence[object]) -> dict[str, int]:
    titles = [re.sub(r"[\s_-]", "", str(cell)).lower() for cell in cells]
    columns = {
        column: titles.index(title)
        for column, spellings in _COLUMNS.items()
        for title in reversed(spellings)
        if title in titles
    }
    return columns if {"role", "content"} <= columns.keys() else {}


def row_conversations(
    source: str, unit: str, columns: dict[str, int], rows: Iterable[Row]
) -> list[Conversation]:
    """`unit` is what an error calls a row: `row` or `line`."""
    at = columns.get("thread", sys.maxsize)
    threads = by_thread(rows, lambda row: "".join(map(_text, row[1][at : at + 1])).strip())
    found = [(name, _entries(source, unit, columns, own)) for name, own in threads.items()]
    return [Conversation(entries, name=name, pair=True) for name, entries in found if entries]


def _entries(source: str, unit: str, columns: dict[str, int], rows: Iterable[Row]) -> list[Entry]:
    entries: list[Entry] = []
    roles: dict[str, str] = {}  # By its normal form, the first spelling of each.
    for number, cells in rows:
        text = {name: _text(cells[at]) if at < len(cells) else "" for name, at in columns.items()}
        role, content = text["role"].strip(), text["content"]
        key = normal_name(role) or role
        entry = Entry(number, roles.get(key, role), content, text.get("name", ""))
        entry.agent, entry.model = text.get("agent", "").strip(), text.get("model", "").strip()
        is_header_again = key in _COLUMNS["role"]
        is_blank_or_note = not (content.strip() or entry.chat_role or key in roles)
        if is_header_again or is_blank_or_note:
            continue
        if not role:
            raise InputError(f"{source}, {unit} {number}: '{clip(content, 40)}' has no role.")
        roles[key] = entry.role
        entries.append(entry)
    return entries


def no_header(source: str, words: Iterable[str]) -> InputError:
    """The error for a table whose first rows hold these words. One may be a misspelt title."""
    seen = {word.strip().lower() for word in words}
    missing = [name for name in ("role", "content") if name not in seen]
    hint = next(filter(None, (suggestion(word, missing) for word in sorted(seen))), "")
    return InputError(
        f"{source}: not a log: no header with `role` and `content` in its first {MAX_HEADER_ROW} "
        f"rows.{hint}"
    )


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)  # A workbook stores the reply "8" as 8.0.
    return _FORMULA_GUARD.sub("", str(cell))
