"""Who talked about what: the columns that say which conversation a row describes."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ...tools.errors import InputError, explain
from ...tools.text import clip, read_utf8
from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Ended, Message, RunStatus
from ...tools.transcripts.run_folder import SETTINGS_FILE
from ...tools.versions import refuse_newer

CELL_FILE = "cell.json"

# The study's authors name a file after its Designer, then its Programmer.
_STUDY_NAME = re.compile(r"(?:programmer|designer)_conversation_([^_]+)_([^_]+)", re.IGNORECASE)
_PUBLISHER = re.compile(r"\bhf:[\w.-]+/")


class Identity(BaseModel):
    """`pair` is `designer:programmer`, or the file's name where the models are not known."""

    source: str
    pair: str
    designer: str
    programmer: str
    task: str
    variant: str
    protocol: str
    seed: int | None
    status: RunStatus | None


def identity(transcript: Transcript) -> Identity:
    """Trust a study's cell first, then the run's settings, the messages, and the file's name."""
    path, header = Path(transcript.source), transcript.header
    settings, cell = stored_object(path / SETTINGS_FILE), stored_object(path / CELL_FILE)
    named = _STUDY_NAME.match(path.stem)
    designer, programmer = (
        cell.get(role)
        or settings.get(role)
        or next((each.model for each in transcript.messages if each.role == role), "")
        or settings.get("model")
        or (named[group] if named else "")
        for group, role in enumerate(("designer", "programmer"), 1)
    )
    task = header.task_name if header.task_name not in ("", "task") else clip(header.task, 60)
    try:
        return Identity(
            source=transcript.source,
            pair=f"{designer} : {programmer}" if designer and programmer else _log_name(path),
            designer=designer,
            programmer=programmer,
            task=cell.get("task") or task,
            variant=cell.get("variant") or header.protocol,
            protocol=header.protocol,
            seed=cell.get("seed", settings.get("seed")),
            status=ended.status if (ended := ending(transcript)) else None,
        )
    except ValidationError as error:
        raise InputError(f"{path}: its settings cannot be used: {explain(error)}") from error


def _log_name(path: Path) -> str:
    """One of a file's several conversations is `FILE#ID`, and an id may hold slashes and dots."""
    file, _, conversation = str(path).partition("#")
    return path.stem if path.exists() or not conversation else f"{Path(file).stem}#{conversation}"


def ending(transcript: Transcript) -> Ended | None:
    """How the run ended, unless it was resumed and has not ended again."""
    last = next((e for e in reversed(transcript.events) if isinstance(e, Ended | Message)), None)
    return last if isinstance(last, Ended) else None


def shortener(rows: Sequence[Identity]) -> Callable[[str], str]:
    """Drops `hf:ORG/` from the name of a model or a pair, unless two models would look alike."""
    models = {model for row in rows for model in (row.designer, row.programmer)}
    is_safe = len({_PUBLISHER.sub("", model) for model in models}) == len(models)
    return lambda name: _PUBLISHER.sub("", name) if is_safe else name


def stored_object(file: Path) -> dict[str, Any]:
    """The JSON object in a file of ours, less its version; empty if there is no such file."""
    text = read_utf8(file) if file.is_file() else "{}"
    try:
        stored = dict(json.loads(text))
    except (TypeError, ValueError) as error:
        raise InputError(f"{file}: not a JSON object.") from error
    refuse_newer(file, stored.pop("version", 1))
    return stored
