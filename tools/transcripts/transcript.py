"""A whole conversation, ours or imported, and the reader of our own format."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from ..errors import InputError, explain
from ..findings import Finding
from ..text import decode_utf8, read_bytes
from ..versions import refuse_newer
from .events import Ended, Event, Header, Message, Observation
from .limits import MAX_LOG_BYTES
from .records import as_dict, parse_embedded

TRANSCRIPT_FILE = "transcript.jsonl"

_EVENT = TypeAdapter[Event](Event)
_Kind = TypeVar("_Kind")


class Transcript(BaseModel):
    """A header and its events, in order. An imported log holds only messages until replayed."""

    source: str = ""
    header: Header = Header()
    events: list[Event] = []

    def of(self, kind: type[_Kind]) -> list[_Kind]:
        """The events of one type."""
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def messages(self) -> list[Message]:
        """What the agents said."""
        return self.of(Message)

    @property
    def ended(self) -> Ended | None:
        """How the run ended, unless anything has happened since."""
        return next((event for event in self.events[-1:] if isinstance(event, Ended)), None)

    @property
    def findings(self) -> list[Finding]:
        """Each episode once, at its full length."""
        return episodes(f for seen in self.of(Observation) for f in seen.findings)


def episodes(sightings: Iterable[Finding]) -> list[Finding]:
    """Keep the latest sighting of each episode, in the order that they opened."""
    return list({(each.kind, each.role, each.at): each for each in sightings}.values())


def read_transcript(path: Path | str) -> Transcript:
    """Read a transcript file, or the one in a run folder. A half-written last line is ignored."""
    path = Path(path)
    file = path / TRANSCRIPT_FILE if path.is_dir() else path
    header, events = parse_transcript(io.BytesIO(read_bytes(file, MAX_LOG_BYTES)), file)
    return Transcript(source=str(path), header=header, events=list(events))


def parse_transcript(lines: Iterable[bytes], source: object) -> tuple[Header, Iterator[Event]]:
    """The header at once, and each event when it is asked for. Lines keep their ends."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    number, first = next(numbered, (1, b""))
    return _header(decode_utf8(first, source, number), source), _events(numbered, source)


def _header(line: str, source: object) -> Header:
    fields = as_dict(parse_embedded(line))
    if fields.get("format") != Header().format:
        raise InputError(f"{source}: not a pairwatch transcript: its header is missing.")
    try:
        header = Header.model_validate(fields)
    except ValidationError as error:
        refuse_newer(source, fields.get("version", 1))  # A later header may have another shape.
        raise InputError(f"{source}: its header is damaged: {explain(error)}") from error
    refuse_newer(source, header.version)
    return header


def _events(lines: Iterable[tuple[int, bytes]], source: object) -> Iterator[Event]:
    for number, line in lines:
        try:
            yield _EVENT.validate_json(line)
        except ValidationError as error:
            if line.endswith(b"\n"):  # Else a kill tore it, and it is dropped.
                decode_utf8(line, source, number)
                raise InputError(f"{source}, line {number}: {explain(error)}") from error
