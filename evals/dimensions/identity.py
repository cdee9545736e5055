"""Who talked about what: the columns that say which conversation a row describes."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from ...tools.errors import InputError, validating
from ...tools.text import clip, read_utf8
from ...tools.transcripts import Transcript
from ...tools.transcripts.run_folder import SETTINGS_FILE
from ...tools.versions import refuse_newer
from .row import Row

CELL_FILE = "cell.json"

# The study's authors name a file after its Designer, then its Programmer.
_STUDY_NAME = re.compile(r"(?:programmer|designer)_conversation_([^_]+)_([^_]+)", re.IGNORECASE)


def identity(transcript: Transcript) -> Row:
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
    # One of a file's several conversations is `FILE#ID`, and an id may hold slashes and dots.
    file, _, part = str(path).partition("#")
    log_name = path.stem if path.exists() or not part else f"{Path(file).stem}#{part}"
    with validating(f"{path}: its settings cannot be used"):
        return Row(
            source=transcript.source,
            pair=f"{designer} : {programmer}" if designer and programmer else log_name,
            designer=designer,
            programmer=programmer,
            task=cell.get("task") or task,
            variant=cell.get("variant") or header.protocol,
            protocol=header.protocol,
            seed=cell.get("seed", settings.get("seed")),
            status=transcript.ended and transcript.ended.status,
        )


def fingerprint(transcript: Transcript) -> str:
    """Equal for copies of one conversation. Two runs of ours may say the same, and both count."""
    row, digest = identity(transcript), hashlib.sha256()
    if row.protocol:
        digest.update(ascii((row.model_dump(exclude={"source"}), transcript.header)).encode())
    digest.update(ascii(transcript.header.task).encode())
    for each in transcript.messages:
        digest.update(ascii((each.role, each.content, each.tool_calls, each.elapsed)).encode())
    return digest.hexdigest()


def stored_object(file: Path) -> dict[str, Any]:
    """The JSON object in a file of ours, less its version; empty if there is no such file."""
    text = read_utf8(file) if file.is_file() else "{}"
    try:
        stored = dict(json.loads(text))
    except (TypeError, ValueError) as error:
        raise InputError(f"{file}: not a JSON object.") from error
    refuse_newer(file, stored.pop("version", 1))
    return stored
