"""A study's folder: which runs it holds, and how far each has come."""

import json
import logging
import shutil
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from ...tools.errors import InputError
from ...tools.transcripts import read_transcript
from ...tools.transcripts.logs import STUDY_FILE
from ...tools.transcripts.run_folder import RunFolder
from ..dimensions.identity import CELL_FILE, stored_object
from .cell import Cell
from .reuse import Match, matches

log = logging.getLogger("pairwatch")

Stage = Literal["done", "to start", "to resume", "to try again", "to replace"]


class StudyFolder:
    """`runs/` holds the runs of the study as it is now. No other is deleted: it is set aside."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().absolute()
        self.runs, self.aside = self.path / "runs", self.path / "set-aside"
        in_use = self.path.is_file() or any(self.path.glob("[!.]*"))
        if in_use and not (self.path / STUDY_FILE).exists():
            raise InputError(f"{self.path}: is neither a study's folder nor an empty one.")
        stored_object(self.path / STUDY_FILE)  # A later pairwatch's study is left as it is.
        self._matches: dict[Cell, Match] = {}
        self._paths: dict[Cell, Path] = {}

    def locked(self) -> AbstractContextManager[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        return RunFolder(self.path).locked()

    def stages(self, cells: Sequence[Cell]) -> dict[Cell, Stage]:
        """Find each cell's run, wherever it is kept, and how far it has come. Changes nothing."""
        stored = (*sorted(self.runs.glob("[!.]*")), *sorted(self.aside.glob("[!.]*")))
        self._matches = matches(cells, stored)
        return {c: _stage(self._matches[c]) if c in self._matches else "to start" for c in cells}

    def others(self) -> set[Path]:
        return set(self.runs.glob("[!.]*")) - {each.run for each in self._matches.values()}

    def arrange(self, stages: Mapping[Cell, Stage]) -> None:
        """Leave in `runs/` what can serve these cells, and nothing else."""
        self.runs.mkdir(exist_ok=True)
        for run in self.others():
            self._set_aside(run, run.name)
        for cell, match in self._matches.items():
            if stages[cell] == "to replace":
                self._set_aside(match.run, f"{match.run.name}.damaged")
                continue
            # A run that is kept as it is has no need of the larger budget, and keeps its name.
            goes_on = match.has_more_budget and stages[cell] != "done"
            is_changed = match.is_renamed or match.has_new_thresholds or goes_on
            self._paths[cell] = path = self.runs / (cell.key if is_changed else match.run.name)
            match.run.rename(path)  # First, so that the same command finishes this after a kill.
            if match.has_new_thresholds:
                replace(match, run=path).rescore()
            if is_changed:
                # A budget that was dropped still counts, should the run not be resumed at once.
                about = {"chosen": cell.chosen, "changed": sorted(match.changes)}
                _write_cell(path, cell.labels | about, versions_of(path))

    def open(self, cell: Cell) -> Path:
        """The run's folder. A new one appears whole, ready to be resumed from its start."""
        path, drafts = self._paths.get(cell, self.runs / cell.key), self.path / f".{cell.key}"
        if not path.exists():
            run = RunFolder.create(drafts, cell.context.model_dump(mode="json") | cell.stored_task)
            _write_cell(run.path, cell.labels | {"chosen": cell.chosen}, [version("pairwatch")])
            run.path.rename(path)
            shutil.rmtree(drafts)
        elif version("pairwatch") not in stored_object(path / CELL_FILE).get("pairwatch", ()):
            earlier = versions_of(path) if read_transcript(path).messages else []
            _write_cell(path, stored_object(path / CELL_FILE), [*earlier, version("pairwatch")])
        return path

    def _set_aside(self, run: Path, name: str) -> None:
        self.aside.mkdir(exist_ok=True)
        while (self.aside / name).exists():
            name += "+"
        run.rename(self.aside / name)


def _stage(match: Match) -> Stage:
    run = match.run
    try:
        RunFolder(run).read_settings()
        stored_object(run / CELL_FILE)
        ended = read_transcript(run).ended
    except InputError as error:
        log.warning("%s The run counts as missing.", error)
        return "to replace"
    if ended and ended.status == "error":
        return "to try again"
    # A protocol that goes on after a pass ends only with its budget.
    goes_on = not match.cell.context.rules.ends_on_a_pass
    was_cut = ended and (ended.status == "exhausted" or ended.cut_short or goes_on)
    return "to resume" if not ended or (was_cut and match.has_more_budget) else "done"


def versions_of(run: Path) -> list[str]:
    """Every version of pairwatch that has worked on the run. Its settings name only the last."""
    last = RunFolder(run).read_settings().get("pairwatch", "")
    return sorted({*stored_object(run / CELL_FILE).get("pairwatch", ()), last} - {""})


def _write_cell(run: Path, cell: dict[str, Any], versions: list[str]) -> None:
    RunFolder(run).write(CELL_FILE, json.dumps(cell | {"pairwatch": sorted({*versions})}, indent=2))
