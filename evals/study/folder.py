"""A study's folder: which runs it holds, and how far each has come."""

import json
import logging
import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from ...tools.errors import InputError
from ...tools.transcripts import read_transcript
from ...tools.transcripts.logs import STUDY_FILE
from ...tools.transcripts.run_folder import RunFolder
from ..dimensions.identity import CELL_FILE, stored_object
from .cell import Cell

log = logging.getLogger("pairwatch")

Stage = Literal["new", "unfinished", "failed", "damaged", "done"]


class StudyFolder:
    """`runs/` holds the runs of the study as it is now. No other is deleted: it is set aside."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().absolute()
        self.runs, self.aside = self.path / "runs", self.path / "set-aside"
        in_use = self.path.is_file() or any(self.path.glob("[!.]*"))
        if in_use and not (self.path / STUDY_FILE).exists():
            raise InputError(f"{self.path}: is neither a study's folder nor an empty one.")
        stored_object(self.path / STUDY_FILE)  # A later pairwatch's study is left as it is.
        self._names: dict[str, str] = {}

    def locked(self) -> AbstractContextManager[None]:
        """Keeps other processes out."""
        self.path.mkdir(parents=True, exist_ok=True)
        return RunFolder(self.path).locked()

    def write(self, name: str, text: str) -> None:
        """Replace a file in one step."""
        RunFolder(self.path).write(name, text)

    def stage(self, cell: Cell) -> Stage:
        """How far the run has come, wherever it is kept."""
        if not (run := self._stored(cell)):
            return "new"
        self._names[cell.key] = run.name
        try:
            RunFolder(run).read_settings()
            stored_object(run / CELL_FILE)
            ended = read_transcript(run).ended
        except InputError as error:
            log.warning("%s The run counts as missing.", error)
            return "damaged"
        return "unfinished" if not ended else "failed" if ended.status == "error" else "done"

    def others(self, cells: Sequence[Cell]) -> list[Path]:
        """The runs that the study no longer asks for."""
        names = set(map(self._name, cells))
        return [run for run in sorted(self.runs.glob("[!.]*")) if run.name not in names]

    def arrange(self, cells: Sequence[Cell], damaged: Sequence[Cell]) -> None:
        """Leave in `runs/` what can serve these cells, and nothing else."""
        self.runs.mkdir(exist_ok=True)
        for run in self.others(cells):
            self._set_aside(run, run.name)
        for name in map(self._name, cells):
            if (self.aside / name).exists() and not (self.runs / name).exists():
                (self.aside / name).rename(self.runs / name)
        for cell in damaged:
            name = self._names.pop(cell.key)
            self._set_aside(self.runs / name, f"{name}.damaged")

    def open(self, cell: Cell) -> Path:
        """The run's folder. A new one appears whole, ready to be resumed from its start."""
        path, drafts = self.runs / self._name(cell), self.path / f".{cell.key}"
        if not path.exists():
            run = RunFolder.create(drafts, cell.task, cell.context.protocol)
            request = cell.stored_task | {"given": None, "change": ""}
            run.write_settings(cell.context.model_dump(mode="json") | request)
            _write_cell(run.path, cell.labels | {"chosen": cell.chosen}, [])
            run.path.rename(path)
            shutil.rmtree(drafts)
        elif version("pairwatch") not in stored_object(path / CELL_FILE).get("pairwatch", ()):
            earlier = versions_of(path) if read_transcript(path).messages else []
            _write_cell(path, stored_object(path / CELL_FILE), earlier)
        return path

    def _name(self, cell: Cell) -> str:
        """A run that `stage` has found keeps the name that it has."""
        return self._names.get(cell.key, cell.key)

    def _stored(self, cell: Cell) -> Path | None:
        alike = self._by_stem.get(cell.stem, [])
        for name in (cell.key, cell.version_1_key) if alike else ():
            if run := next((run for run in alike if run.name == name), None):
                return run
        for run in alike:
            with suppress(InputError):
                chosen = stored_object(run / CELL_FILE).get("chosen")
                if chosen and cell.is_met_by(run.name, chosen, RunFolder(run).read_settings()):
                    return run
        return None

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for run in (*sorted(self.runs.glob("[!.]*")), *sorted(self.aside.glob("[!.]*"))):
            found.setdefault(run.name.rpartition("_")[0], []).append(run)
        return found

    def _set_aside(self, run: Path, name: str) -> None:
        self.aside.mkdir(exist_ok=True)
        while (self.aside / name).exists():
            name += "+"
        run.rename(self.aside / name)


def versions_of(run: Path) -> list[str]:
    """Every version of pairwatch that has worked on the run. Its settings name only the last."""
    last = RunFolder(run).read_settings().get("pairwatch", "")
    return sorted({*stored_object(run / CELL_FILE).get("pairwatch", ()), last} - {""})


def _write_cell(run: Path, cell: dict[str, Any], earlier: list[str]) -> None:
    versions = {"pairwatch": sorted({*earlier, version("pairwatch")})}
    RunFolder(run).write(CELL_FILE, json.dumps(cell | versions, indent=2))
