"""A study's folder: which runs it holds, and how far each has come."""

import json
import logging
import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal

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

    def locked(self) -> AbstractContextManager[None]:
        """Keeps other processes out."""
        self.path.mkdir(parents=True, exist_ok=True)
        return RunFolder(self.path).locked()

    def write(self, name: str, text: str) -> None:
        """Replace a file in one step."""
        RunFolder(self.path).write(name, text)

    def stage(self, cell: Cell) -> Stage:
        """How far the run has come, wherever it is kept."""
        places = (self.runs / cell.key, self.aside / cell.key)
        if not (run := next(filter(Path.exists, places), None)):
            return "new"
        try:
            RunFolder(run).read_settings()
            ended = read_transcript(run).ended
        except InputError as error:
            log.warning("%s The run counts as missing.", error)
            return "damaged"
        return "unfinished" if not ended else "failed" if ended.status == "error" else "done"

    def others(self, cells: Sequence[Cell]) -> list[Path]:
        """The runs that the study no longer asks for."""
        keys = {cell.key for cell in cells}
        return [run for run in sorted(self.runs.glob("[!.]*")) if run.name not in keys]

    def arrange(self, cells: Sequence[Cell], damaged: Sequence[Cell]) -> None:
        """Leave in `runs/` what can serve these cells, and nothing else."""
        self.runs.mkdir(exist_ok=True)
        for run in self.others(cells):
            self._set_aside(run, run.name)
        for cell in cells:
            if (self.aside / cell.key).exists() and not (self.runs / cell.key).exists():
                (self.aside / cell.key).rename(self.runs / cell.key)
        for cell in damaged:
            self._set_aside(self.runs / cell.key, f"{cell.key}.damaged")

    def open(self, cell: Cell) -> Path:
        """The run's folder. A new one appears whole, ready to be resumed from its start."""
        path, drafts = self.runs / cell.key, self.path / f".{cell.key}"
        if not path.exists():
            run = RunFolder.create(drafts, cell.task, cell.context.protocol)
            request = {"task": cell.task.model_dump(mode="json"), "given": None, "change": ""}
            run.write_settings(cell.context.model_dump(mode="json") | request)
            run.write(CELL_FILE, json.dumps(cell.labels, indent=2))
            run.path.rename(path)
            shutil.rmtree(drafts)
        return path

    def _set_aside(self, run: Path, name: str) -> None:
        self.aside.mkdir(exist_ok=True)
        while (self.aside / name).exists():
            name += "+"
        run.rename(self.aside / name)
