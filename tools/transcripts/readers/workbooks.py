"""Workbooks of Excel and LibreOffice, with `role` and `content` columns."""

import io
import re
import zipfile
from collections.abc import Sequence

from python_calamine import CalamineWorkbook

from ...errors import InputError
from ..entries import Conversation
from ..limits import refuse_too_large, refuse_too_many
from ..log_file import LogFile
from .rows import MAX_HEADER_ROW, find_columns, no_header, row_conversations

# A sheet is loaded as a full grid, so one stray cell in its far corner would fill the memory.
MAX_CELLS = 50_000_000

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_SHEET_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


def recognise(log: LogFile) -> bool:
    return log.suffix in WORKBOOKS or log.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read(log: LogFile) -> list[Conversation]:
    """The rows of the first sheet that has the header, each numbered by its sheet row."""
    try:
        _check_size(log)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(log.data))
        first_rows: list[Sequence[object]] = []
        for name in workbook.sheet_names:
            rows = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            first_rows = first_rows or list(rows[:MAX_HEADER_ROW])
            for index, cells in enumerate(rows[:MAX_HEADER_ROW]):
                if columns := find_columns(cells):
                    body = rows[index + 1 :]
                    refuse_too_many(log.source, sum(map(any, body)))
                    return row_conversations(log.source, "row", columns, enumerate(body, index + 2))
    except InputError:
        raise
    except Exception as error:  # A damaged archive fails in a dozen ways, with no common base.
        raise InputError(f"{log.source}: cannot be read as a workbook: {error}.") from error
    raise no_header(log.source, (str(cell) for cells in first_rows for cell in cells))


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
