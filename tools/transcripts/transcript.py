"""A whole conversation, ours or imported, and the reader of our own format."""

import io
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from ..errors import InputError, explain, validating
from ..findings import Finding
from ..text import decode_utf8, read_bytes, read_utf8
from ..versions import FORMAT_VERSION, refuse_newer
from .events import Ended, Event, Header, Message, Observation
from .limits import MAX_LOG_BYTES
from .records import as_dict, note_torn, parse_embedded
from .upgrade import setup_in, upgraded_event, upgraded_settings

TRANSCRIPT_FILE = "transcript.jsonl"
SETTINGS_FILE = "settings.json"

_EVENT = TypeAdapter[Event](Event)
_Kind = TypeVar("_Kind")


class Transcript(BaseModel):
    """A header and its events, in order. An imported log holds only messages until replayed."""

    source: str = ""
    header: Header = Header()
    events: list[Event] = []
    succeeded: bool | None = None  # As someone else's log states it.

    def of(self, kind: type[_Kind]) -> list[_Kind]:
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def messages(self) -> list[Message]:
        return self.of(Message)

    @property
    def ended(self) -> Ended | None:
        """How the run ended, unless anything has happened since."""
        return next((event for event in self.events[-1:] if isinstance(event, Ended)), None)

    @property
    def findings(self) -> list[Finding]:
        """Each episode once, at its full length."""
        sightings = (each for seen in self.of(Observation) for each in seen.findings)
        return list({(each.kind, each.role, each.at): each for each in sightings}.values())


def read_transcript(path: Path | str) -> Transcript:
    """Read a transcript file, or the one in a run folder. A half-written last line is ignored."""
    path = Path(path)
    file = path / TRANSCRIPT_FILE if path.is_dir() else path
    header, events = parse_transcript(io.BytesIO(read_bytes(file, MAX_LOG_BYTES)), file)
    return Transcript(source=str(path), header=header, events=list(events))


def parse_transcript(lines: Iterable[bytes], source: object) -> tuple[Header, Iterator[Event]]:
    """The header at once, and each event when it is asked for. Lines keep their ends."""
    split = (line for piece in lines for line in piece.splitlines(keepends=True))
    numbered = ((number, line) for number, line in enumerate(split, 1) if line.strip())
    number, first = next(numbered, (1, b""))
    header, path = _header(decode_utf8(first, source, number), source), Path(str(source))
    folder = path if path.is_dir() else path.parent
    if header.protocol and not header.setup:
        with suppress(InputError):  # The transcript was copied out of its folder.
            header.setup = setup_in(read_settings(folder))
    return header, _events(numbered, source, folder if header.version < FORMAT_VERSION else None)


def read_settings(folder: Path) -> dict[str, Any]:
    file = folder / SETTINGS_FILE
    if not file.is_file():
        raise InputError(f"{folder}: not a run folder: it has no {SETTINGS_FILE}.")
    try:
        settings = json.loads(read_utf8(file, MAX_LOG_BYTES))
        refuse_newer(file, settings["version"])
        return upgraded_settings(settings, folder)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{file}: not the settings of a run.") from error


def _header(line: str, source: object) -> Header:
    fields = as_dict(parse_embedded(line))
    if fields.get("format") != Header().format:
        raise InputError(f"{source}: not a pairwatch transcript: its header is missing.")
    refuse_newer(source, fields.get("version", 1))  # A later header may have another shape.
    with validating(f"{source}: its header is damaged"):
        return Header.model_validate(fields)


def _events(
    lines: Iterable[tuple[int, bytes]], source: object, old_run: Path | None
) -> Iterator[Event]:
    for number, line in lines:
        upgraded = line
        with suppress(AttributeError, KeyError, TypeError, ValueError):  # Validation will name it.
            upgraded = json.dumps(upgraded_event(json.loads(line), old_run)) if old_run else line
        try:
            yield _EVENT.validate_json(upgraded)
        except ValidationError as error:
            if line.endswith((b"\n", b"\r")):
                decode_utf8(line, source, number)
                raise InputError(f"{source}, line {number}: {explain(error)}") from error
            note_torn(source, number)
