"""Scores a study's runs from their folders, and says how they were made."""

import json
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...tools.errors import InputError
from ...tools.text import write_atomically
from ...tools.transcripts import read_transcript
from ...tools.transcripts.events import Ended
from ...tools.transcripts.logs import STUDY_FILE
from ...tools.transcripts.run_folder import SETTINGS_FILE
from ...tools.versions import FORMAT_VERSION
from ..dimensions import Row, score
from ..dimensions.identity import CELL_FILE, stored_object
from ..dimensions.row import ROW_FORMATS, write_rows
from .folder import StudyFolder, versions_of
from .study import Study

log = logging.getLogger("pairwatch")


class StudyRow(Row):
    reason: str
    designer_digest: str
    programmer_digest: str
    judge_digest: str
    escalate_to_digest: str
    server_version: str
    compiler: str
    pairwatch: str


def score_study(folder: str | Path) -> list[StudyRow]:
    """Score every run in a study's folder again, and rewrite its results. Needs no model."""
    found = StudyFolder(folder)
    if not (found.path / STUDY_FILE).exists():
        raise InputError(f"{found.path}: no study has run there.")
    with found.locked():
        return write_results(found)


def begin_results(study: Study, folder: StudyFolder) -> None:
    """Describe the study, and take away results that are about to go out of date."""
    lists = {key: ", ".join(study.names(key)) for key in ("pairs", "tasks", "seeds")}
    settings = {"settings": study.settings, "variants": study.all_variants}
    _describe(folder, name=study.name, **lists, **settings)
    for suffix in ROW_FORMATS:
        (folder.path / f"results{suffix}").unlink(missing_ok=True)


def write_results(folder: StudyFolder) -> list[StudyRow]:
    rows: list[StudyRow] = []
    digests: dict[str, set[str]] = {}
    for run in sorted(file.parent for file in folder.runs.glob(f"*/{CELL_FILE}")):
        try:
            settings = stored_object(run / SETTINGS_FILE)
            rows.append(_row(run, settings))
        except InputError as error:
            log.warning("%s The run is left out.", error)
            continue
        for model in settings.get("models", {}).values():
            digests.setdefault(model["name"], set()).add(model["digest"])
    for name in (name for name, seen in digests.items() if len(seen) > 1):
        log.warning("The runs used different models under the name %s: see the digests.", name)
    for suffix in ROW_FORMATS:
        write_rows(rows, folder.path / f"results{suffix}")
    made_with = {
        "digests": {name: _each(seen) for name, seen in digests.items()},
        "server_version": _each(each for row in rows for each in row.server_version.split(", ")),
        "compiler": _each(row.compiler for row in rows),
        "pairwatch": _each(each for row in rows for each in row.pairwatch.split(", ")),
    }
    _describe(folder, **stored_object(folder.path / STUDY_FILE) | made_with)
    return rows


def _describe(folder: StudyFolder, **description: object) -> None:
    """An object in the settings may be a model, whose fields may hold a key: it gets its type."""
    stored = {"version": FORMAT_VERSION, **description}
    text = json.dumps(
        stored, indent=2, default=lambda v: str(v) if isinstance(v, Path) else type(v).__name__
    )
    write_atomically({folder.path / STUDY_FILE: text + "\n"})


def _row(run: Path, settings: dict[str, Any]) -> StudyRow:
    transcript, models = read_transcript(run), settings.get("models", {})
    digests = (key for key in StudyRow.model_fields if key.endswith("_digest"))
    return StudyRow(
        **dict(score(transcript)),
        **{key: models.get(key.removesuffix("_digest"), {}).get("digest", "") for key in digests},
        reason="".join(ended.reason for ended in transcript.of(Ended)[-1:]),
        server_version=_each(model.get("server_version", "") for model in models.values()),
        compiler=settings.get("compiler", ""),
        pairwatch=_each(versions_of(run)),
    )


def _each(values: Iterable[str]) -> str:
    return ", ".join(sorted(set(values) - {""}))
