"""Writes rows as CSV or JSON Lines."""

from collections.abc import Sequence
from pathlib import Path

from ...tools.errors import InputError
from ...tools.spreadsheet import write_csv
from .row import Row

ROW_FORMATS = (".csv", ".jsonl")


def write_rows(rows: Sequence[Row], path: Path) -> None:
    """The path's suffix, `.csv` or `.jsonl`, chooses the format."""
    if path.suffix.lower() not in ROW_FORMATS:
        raise InputError(f"{path}: results are written as .csv or .jsonl.")
    try:
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            if path.suffix.lower() == ".jsonl":
                file.writelines(row.model_dump_json() + "\n" for row in rows)
            else:
                write_csv(file, [(type(rows[0]) if rows else Row).model_fields])
                write_csv(file, ([value for _, value in row] for row in rows))
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from error
