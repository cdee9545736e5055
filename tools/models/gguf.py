"""Reads the metadata at the start of a GGUF file."""

import mmap
import struct
from pathlib import Path
from typing import Any

_STRING, _ARRAY = 8, 9
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?"}
_NUMBERS |= {10: "Q", 11: "q", 12: "d"}
_MOST_BYTES = 2**26  # The largest vocabularies take a quarter of this.


def read_metadata(file: Path) -> dict[str, Any]:
    """Raises ValueError if the file is not GGUF, or is damaged."""
    with file.open("rb") as opened:
        if opened.read(4) != b"GGUF":
            raise ValueError("it is not a GGUF file")
        length = min(file.stat().st_size, _MOST_BYTES)
        with mmap.mmap(opened.fileno(), length, access=mmap.ACCESS_READ) as data:
            try:
                data.seek(16)  # Past the version and the count of tensors.
                count = _number(data, "Q")
                return {_text(data): _value(data, _number(data, "I")) for _ in range(count)}
            except (struct.error, KeyError, ValueError, RecursionError) as error:
                raise ValueError("its header is damaged or cut short") from error


def _number(data: mmap.mmap, code: str) -> Any:
    return struct.unpack(f"<{code}", data.read(struct.calcsize(f"<{code}")))[0]


def _text(data: mmap.mmap) -> str:
    length = _number(data, "Q")
    if length > len(data) - data.tell():
        raise ValueError("a string runs past the end")
    return data.read(length).decode(errors="replace")


def _value(data: mmap.mmap, kind: int) -> Any:
    if kind == _ARRAY:
        inner, count = _number(data, "I"), _number(data, "Q")
        return [_value(data, inner) for _ in range(count)]
    return _text(data) if kind == _STRING else _number(data, _NUMBERS[kind])
