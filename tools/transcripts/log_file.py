"""A log as a reader sees it: its bytes, its text, or its JSON records."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import PurePath
from typing import Any

from ..errors import InputError
from ..text import decode
from .records import parse_records

# Settings and summaries may come before the first record that shows the format.
MAX_SAMPLES = 100

_JSON_START = re.compile(r"\s*(?:\{|\[\s*[\[{\]\"\d])")


class LogFile:
    """Each view is made when a reader first asks for it."""

    def __init__(self, source: str, data: bytes) -> None:
        self.source = source
        self.data = data
        self.suffix = PurePath(source.lower().removesuffix(".gz")).suffix
        self._sampled: list[Any] = []

    @cached_property
    def text(self) -> str:
        """With `\\n` line ends."""
        text = decode(self.data, self.source)
        if not text or text.isspace():
            raise InputError(f"{self.source}: the file is empty.")
        return text

    @property
    def is_json(self) -> bool:
        """Whether it starts as JSON does, or is named so."""
        return bool(_JSON_START.match(self.text)) or "json" in self.suffix

    @property
    def sample(self) -> Any:
        """The record to recognise the format by, or None."""
        return self._sampled[-1] if self._sampled or self.next_sample() else None

    def next_sample(self) -> bool:
        """Make the next record the sample, if there is one."""
        found = list(islice(self._unread, 1 if len(self._sampled) < MAX_SAMPLES else 0))
        self._sampled += found
        return bool(found)

    def records(self) -> Iterator[Any]:
        """The items of a JSON list, or the values of JSON Lines. They can be read once."""
        return chain(self._sampled, self._unread)

    @cached_property
    def _unread(self) -> Iterator[Any]:
        return parse_records(self.text, self.source) if self.is_json else iter(())
