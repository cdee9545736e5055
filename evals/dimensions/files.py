"""Writes rows as CSV or JSON Lines."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from ...tools.errors import InputError
from .row import Row

ROW_FORMATS = (".csv", ".jsonl")

# Where a cell starts: spreadsheets in much of Europe split a line at `;`, whatever the quotes.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])")


def write_rows(rows: Sequence[Row], path: Path) -> None:
    """The path's suffix, `.csv` or `.jsonl`, chooses the format."""
    if path.suffix.lower() not in ROW_FORMATS:
        raise InputError(f"{path}: results are written as .csv or .jsonl.")
    try:
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            if path.suffix.lower() == ".jsonl":
                file.writelines(row.model_dump_json() + "\n" for row in rows)
            else:
                writer = csv.writer(file)
                writer.writerow((type(rows[0]) if rows else Row).model_fields)
                writer.writerows([_inert(value) for _, value in row] for row in rows)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from error


def _inert(value: object) -> object:
    return _FORMULA.sub(r"\1'", value) if isinstance(value, str) else value
