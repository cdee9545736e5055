"""Reads a log while it is being written."""

import os
import time
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError
from .assembly import assemble
from .events import Ended, Event
from .limits import MAX_LOG_BYTES, refuse_too_large
from .log_file import GrowingLog
from .logs import STANDARD_INPUT, OnError, existing, is_transcript, with_sources
from .readers import reader_for
from .transcript import TRANSCRIPT_FILE, Transcript, parse_transcript

POLL_SECONDS = 0.1


class Tail:
    """Follows a file, a run folder or a stream, until it ends or someone presses Ctrl-C."""

    def __init__(self, log: Path | BinaryIO) -> None:
        self.interrupted = False
        self._log = log
        self._source = str(log) if isinstance(log, Path) else STANDARD_INPUT
        self._run_has_ended = False

    def conversations(self, on_error: OnError) -> Iterator[tuple[Transcript, Iterator[Event]]]:
        """Each one's start, and its events. Asking for an event waits until it is written."""
        lines = self._lines()
        blank, first = next(((n, line) for n, line in enumerate(lines) if line.strip()), (0, b""))
        lines = chain([b"\n"] * blank, [first], lines)
        if is_transcript(first):
            header, events = parse_transcript(lines, self._source)
            yield Transcript(source=self._source, header=header), self._noting_the_end(events)
            return
        log = GrowingLog(self._source, lines)
        try:
            if not first:
                raise InputError(f"{self._source}: ended before its first line.")
            reader = reader_for(log)
        except InputError:
            if self.interrupted:  # Before any record that shows the format.
                return
            raise
        for source, conversation in with_sources(self._source, reader.read(log)):
            try:
                header, events = assemble(source, conversation, live=True)
                yield Transcript(source=source, header=header), events
            except InputError as error:
                on_error(error)

    def _noting_the_end(self, events: Iterator[Event]) -> Iterator[Event]:
        for event in events:
            self._run_has_ended = isinstance(event, Ended)  # A resumed run goes on past one.
            yield event

    def _lines(self) -> Iterator[bytes]:
        try:
            if not isinstance(self._log, Path):
                yield from iter(partial(self._read_line, self._log), b"")
                return
            path = self._log / TRANSCRIPT_FILE if existing(self._log).is_dir() else self._log
            with path.open("rb") as file:
                streamed = iter(partial(self._read_line, file), b"")
                yield from self._polled(path, file) if path.is_file() else streamed
        except KeyboardInterrupt:
            self.interrupted = True
        except OSError as error:
            raise InputError(f"{error.filename}: cannot be followed: {error.strerror}.") from error

    def _polled(self, path: Path, file: BinaryIO) -> Iterator[bytes]:
        start = 0  # Of the line that is awaited.
        while True:
            piece = self._read_line(file)
            if piece.endswith(b"\n"):
                # A resumed run takes back a torn line, so earlier pieces are not trusted.
                file.seek(start)
                line = self._read_line(file)
                start = file.tell()
                yield line
            elif self._run_has_ended:
                return
            else:
                try:
                    time.sleep(POLL_SECONDS)
                except KeyboardInterrupt:
                    self.interrupted = True
                    file.seek(start)
                    yield self._read_line(file)  # It may lack only its line end.
                    return
                now = path.stat()
                if now.st_size < start or not os.path.samestat(now, os.fstat(file.fileno())):
                    raise InputError(
                        f"{path}: was rewritten. Only a log that grows can be followed."
                    )
                if now.st_size < file.tell():
                    file.seek(start)

    def _read_line(self, file: BinaryIO) -> bytes:
        line = file.readline(MAX_LOG_BYTES + 1)
        refuse_too_large(self._source, len(line))
        return line
