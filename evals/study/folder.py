"""A study's folder: which runs it holds, and how far each has come."""

import json
import logging
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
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
        self._found: dict[Cell, Path] = {}

    def locked(self) -> AbstractContextManager[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        return RunFolder(self.path).locked()

    def stages(self, cells: Sequence[Cell]) -> dict[Cell, Stage]:
        """Find each cell's run, wherever it is kept, and how far it has come. Changes nothing."""
        by_stem: defaultdict[str, list[Path]] = defaultdict(list)
        for run in (*sorted(self.runs.glob("[!.]*")), *sorted(self.aside.glob("[!.]*"))):
            by_stem[run.name.rpartition("_")[0]].append(run)
        self._found = {cell: run for cell in cells if (run := _serving(cell, by_stem[cell.stem]))}
        return {c: _stage(self._found[c]) if c in self._found else "to start" for c in cells}

    def others(self) -> set[Path]:
        return set(self.runs.glob("[!.]*")) - set(self._found.values())

    def arrange(self, stages: Mapping[Cell, Stage]) -> None:
        """Leave in `runs/` what can serve these cells, and nothing else."""
        self.runs.mkdir(exist_ok=True)
        for run in self.others():
            self._set_aside(run, run.name)
        for cell, run in list(self._found.items()):
            if stages[cell] == "to replace":
                self._set_aside(self._found.pop(cell), f"{run.name}.damaged")
            else:
                self._found[cell] = run.rename(self.runs / run.name)

    def open(self, cell: Cell) -> Path:
        """The run's folder. A new one appears whole, ready to be resumed from its start."""
        path, drafts = self._found.get(cell, self.runs / cell.key), self.path / f".{cell.key}"
        if not path.exists():
            run = RunFolder.create(drafts, cell.context.model_dump(mode="json") | cell.stored_task)
            _write_cell(run.path, cell.labels | {"chosen": cell.chosen}, [])
            run.path.rename(path)
            shutil.rmtree(drafts)
        elif version("pairwatch") not in stored_object(path / CELL_FILE).get("pairwatch", ()):
            earlier = versions_of(path) if read_transcript(path).messages else []
            _write_cell(path, stored_object(path / CELL_FILE), earlier)
        return path

    def _set_aside(self, run: Path, name: str) -> None:
        self.aside.mkdir(exist_ok=True)
        while (self.aside / name).exists():
            name += "+"
        run.rename(self.aside / name)


def _serving(cell: Cell, alike: list[Path]) -> Path | None:
    """A run that has the cell's name serves it, even if its files cannot be read."""
    if named := [
        run for name in (cell.key, cell.version_1_key) for run in alike if run.name == name
    ]:
        return named[0]
    for run in alike:
        with suppress(InputError):
            chosen = stored_object(run / CELL_FILE).get("chosen")
            if chosen and cell.is_met_by(run.name, chosen, RunFolder(run).read_settings()):
                return run
    return None


def _stage(run: Path) -> Stage:
    try:
        RunFolder(run).read_settings()
        stored_object(run / CELL_FILE)
        ended = read_transcript(run).ended
    except InputError as error:
        log.warning("%s The run counts as missing.", error)
        return "to replace"
    return "to resume" if not ended else "to try again" if ended.status == "error" else "done"


def versions_of(run: Path) -> list[str]:
    """Every version of pairwatch that has worked on the run. Its settings name only the last."""
    last = RunFolder(run).read_settings().get("pairwatch", "")
    return sorted({*stored_object(run / CELL_FILE).get("pairwatch", ()), last} - {""})


def _write_cell(run: Path, cell: dict[str, Any], earlier: list[str]) -> None:
    versions = {"pairwatch": sorted({*earlier, version("pairwatch")})}
    RunFolder(run).write(CELL_FILE, json.dumps(cell | versions, indent=2))
