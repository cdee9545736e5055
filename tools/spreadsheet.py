"""Writes CSV whose cells stay text in a spreadsheet."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

# Where a cell starts: spreadsheets in much of Europe split a line at `;`, whatever the quotes.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])")


def write_csv(file: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """`file` is opened with `newline=""`."""
    csv.writer(file).writerows(map(_inert, row) for row in rows)


def _inert(value: object) -> object:
    return _FORMULA.sub(r"\1'", value) if isinstance(value, str) else value
