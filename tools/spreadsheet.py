"""Writes CSV whose cells stay text in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable

# Where a cell starts: spreadsheets in much of Europe split a line at `;`, whatever the quotes.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])")


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO(newline="")
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(value: object) -> object:
    return _FORMULA.sub(r"\1'", value) if isinstance(value, str) else value
