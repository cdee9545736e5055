"""Reading and writing files, people's and our own, and shortening text for a message."""

import codecs
import json
import math
import os
import re
import secrets
import shutil
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from .bytes_as_text import as_bytes, as_text, spelt_out
from .errors import InputError, accessing

MAX_FILE_BYTES = 16 * 2**20
# SmolLM2's replies come to 2.9 in C and 4.6 in English, and most of a prompt is C.
CHARACTERS_PER_TOKEN = 3.2

_EMPTY_FILES = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    """The text of a file that a person saved, with `\\n` line ends."""
    return decode(read_bytes(path, max_bytes), path)


def decode(data: bytes, source: object) -> str:
    """Bytes that a person saved, as text with `\\n` line ends."""
    from bs4.dammit import UnicodeDammit  # Takes 0.1 s, which `--help` need not pay.

    if data in _EMPTY_FILES:
        return ""
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{source}: not a text file. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def unmarked(data: bytes) -> str:
    """A source or a case as its own bytes, unless a byte order mark says how an editor saved it."""
    from bs4.dammit import EncodingDetector

    data, encoding = EncodingDetector.strip_byte_order_mark(b"" if data in _EMPTY_FILES else data)
    return as_text(data) if encoding in (None, "utf-8") else data.decode(encoding, "replace")


def read_utf8(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    """The text of a file that pairwatch wrote. A bad byte in it is damage, so none is guessed."""
    return decode_utf8(read_bytes(path, max_bytes), path)


def decode_utf8(data: bytes, source: object, first_line: int = 1) -> str:
    """Bytes that pairwatch wrote, as text."""
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(
            f"{source}, line {line}: not valid UTF-8. The file is damaged, or was saved in "
            "another encoding."
        ) from error


def read_bytes(path: Path, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    with accessing(path, "read"), path.open("rb") as file:
        data = b"" if (large := path.stat().st_size > max_bytes) else file.read(max_bytes + 1)
    if large or len(data) > max_bytes:  # A pipe has no size until it is read.
        raise InputError(f"{path}: larger than the limit of {max_bytes // 2**20} MiB.")
    return data


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path), path)


def parse_toml(text: str, source: object) -> dict[str, Any]:
    """A line at fault is shown escaped, as the cause may be a curly quote or a no-break space."""
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        at = re.search(r"at line (\d+)", str(error))
        line = ": " + clip(ascii(text.split("\n")[int(at[1]) - 1]), 120) if at else ""
        raise InputError(f"{source}: not valid TOML: {error}{line}") from error


def write_atomically(files: Mapping[Path, str | bytes]) -> None:
    """All are drafted beside their places first, so a full disk shows before any is replaced."""
    drafts = {path: path.with_name(f".{path.name}.{secrets.token_hex(4)}") for path in files}
    try:
        for path, data in files.items():
            drafts[path].touch(0o600 if path.exists() else 0o666, exist_ok=False)
            drafts[path].write_bytes(as_bytes(data) if isinstance(data, str) else data)
            if path.exists():
                with suppress(PermissionError, AttributeError):  # Windows has no owners to copy.
                    os.chown(drafts[path], -1, path.stat().st_gid)  # Any member may do this.
                    os.chown(drafts[path], path.stat().st_uid, -1)
                shutil.copymode(path, drafts[path])
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, ending in an ellipsis if any were dropped."""
    return text if len(text) <= limit else text[: limit - 3] + "..."


def one_line(text: str) -> str:
    return " ".join(text.split())


def quote(text: str) -> str:
    """Text as a short string literal, so that white space and control codes can be seen."""
    literal = json.dumps(clip(text, 240), ensure_ascii=False)
    return spelt_out(literal).replace("\ufeff", "\\ufeff")


def fenced(code: str, label: str) -> str:
    fence = "````" if "```" in code else "```"
    return f"{fence}{label}\n{code.rstrip(chr(10))}\n{fence}"


def counted(number: float, noun: str) -> str:
    """`1 round`, `2 rounds`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def json_object(reply: str) -> str:
    """The part of a reply from its first opening brace to its last closing one."""
    return reply[reply.find("{") : reply.rfind("}") + 1]


def listed(names: Sequence[object], most: int = 12) -> str:
    """The first few names of files, for a message."""
    more = f" and {len(names) - most:,} more" * (len(names) > most)
    return ", ".join(clip(escaped(name), 80) for name in names[:most]) + more


def natural_order(name: str) -> str:
    """A key that sorts 2 before 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name.lower())


def escaped(name: object) -> str:
    """A log's handler may not know to keep a name's control codes from the terminal."""
    return str(name) if str(name).isprintable() else ascii(str(name))


def estimate_tokens(text: str) -> int:
    """A rough count, for when no tokenizer is at hand."""
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN)
