"""A log as a reader sees it: its bytes, its text, or its JSON records."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import Any

from ..errors import InputError
from ..text import decode, read_bytes
from .entries import BadRecord, Conversation, Entry
from .limits import MAX_LOG_BYTES, refuse_too_large
from .records import find_items, id_of, note_torn, outcome_of, parse_records

# Settings and summaries may come before the first record that shows the format.
MAX_SAMPLES = 100

_GZIP = b"\x1f\x8b"
_NOT_ASCII = bytes(range(128, 256))
_JSON_START = re.compile(r"\s*(?:\{|\[\s*[\[{\]\"\d])")


class LogFile:
    """Each view is made when a reader first asks for it."""

    is_growing = False

    def __init__(self, source: str, data: bytes) -> None:
        self.source = source
        self.data = _unzipped(source, data) if data.startswith(_GZIP) else data
        self.suffix = PurePath(source.lower().removesuffix(".gz")).suffix
        self._sampled: list[Any] = []

    @classmethod
    def read(cls, path: Path) -> "LogFile":
        return cls(str(path), read_bytes(path, MAX_LOG_BYTES))

    @cached_property
    def text(self) -> str:
        """With `\\n` line ends."""
        text = decode(_without_half_a_character(self.data), self.source)
        if not text or text.isspace():
            raise InputError(f"{self.source}: the file is empty.")
        return text

    @cached_property
    def is_json(self) -> bool:
        return bool(_JSON_START.match(self.text)) or "json" in self.suffix

    @property
    def sample(self) -> Any:
        return self._sampled[-1] if self._sampled or self.next_sample() else None

    def next_sample(self) -> bool:
        found = list(islice(self._unread, 1 if len(self._sampled) < MAX_SAMPLES else 0))
        self._sampled += found
        return bool(found)

    def records(self) -> Iterator[Any]:
        """The items of a JSON list, or the values of JSON Lines. They can be read once."""
        return chain(self._sampled, self._unread)

    def conversations(
        self, paths: Iterable[str], entries: Callable[[Iterable[Any]], Iterable[Entry]]
    ) -> Iterator[Conversation]:
        """One for each record if they hold their items at one of `paths`; else one of them all."""
        if find_items(self.sample, *paths) is None:
            yield Conversation(entries(self.records()))
            return
        for record in self.records():
            said = entries(items_of(record, *paths))
            yield Conversation(said, name=id_of(record), succeeded=outcome_of(record))

    @cached_property
    def _unread(self) -> Iterator[Any]:
        return parse_records(self.text, self.source) if self.is_json else iter(())


class GrowingLog(LogFile):
    is_growing = True

    def __init__(self, source: str, lines: Iterable[bytes]) -> None:
        super().__init__(source, b"")
        self._lines, self.is_json = lines, True  # Nothing else can be followed.

    @cached_property
    def _unread(self) -> Iterator[Any]:
        for number, line in enumerate(self._lines, 1):
            try:
                yield from parse_records(decode(line, self.source), self.source, number)
            except InputError as error:
                if line.endswith(b"\n"):
                    advice = "Only a log with a JSON record on each line can be followed."
                    raise InputError(f"{error} {advice}") from error
                note_torn(self.source, number)


def items_of(record: Any, *paths: str) -> Iterator[Any]:
    """The conversation in a record. If it has none, that fails only when it is read."""
    if (items := find_items(record, *paths)) is None:
        raise BadRecord(f"unlike the others, holds no list such as `{paths[0]}`")
    yield from items


def _without_half_a_character(data: bytes) -> bytes:
    """A line may be torn inside one, and the whole log would then be taken for other than UTF-8."""
    return data.rstrip(_NOT_ASCII) if data.startswith((b"{", b"[")) else data


def _unzipped(source: str, data: bytes) -> bytes:
    """A killed agent leaves the file without its end."""
    unzipped = bytearray()
    try:
        with gzip.open(io.BytesIO(data)) as file:
            while piece := file.read1(2**20):
                unzipped += piece
                refuse_too_large(source, len(unzipped))
    except (OSError, EOFError, zlib.error) as error:
        if not (isinstance(error, EOFError) and b"\n" in unzipped):
            raise InputError(f"{source}: cannot be unzipped: {error}.") from error
        del unzipped[unzipped.rfind(b"\n") + 1 :]
        note_torn(source, unzipped.count(b"\n") + 1)
    return bytes(unzipped)
