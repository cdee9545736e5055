"""Reading the text files that people save, and shortening text for a message."""

import codecs
from pathlib import Path

from .errors import InputError

MAX_FILE_BYTES = 16 * 2**20


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    """The file's text with `\\n` line ends: UTF-8, UTF-16 with its mark, or else Windows-1252."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from error
    if len(data) > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes // 2**20} MiB.")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    if "\0" in text:
        raise InputError(f"{path}: not a text file. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, ending in an ellipsis if any were dropped."""
    return text if len(text) <= limit else text[: limit - 3] + "..."


def json_object(reply: str) -> str:
    """The part of a reply from its first opening brace to its last closing one."""
    return reply[reply.find("{") : reply.rfind("}") + 1]
