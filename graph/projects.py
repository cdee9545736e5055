"""How a run on a project begins and ends. In between, it takes the same path as a task."""

import logging
import shutil
from pathlib import Path
from typing import Any

from ..tools.errors import InputError
from ..tools.progress import Progress
from ..tools.projects.applying import apply_changes
from ..tools.projects.baseline import Baseline
from ..tools.projects.copying import copy_project, digest, regular_files
from ..tools.projects.exercises import instructions
from ..tools.projects.snapshot import DIFF_FILE, snapshot_of
from ..tools.results import CheckResult
from ..tools.text import decode
from ..tools.transcripts import read_transcript
from ..tools.transcripts.run_folder import SNAPSHOT_FOLDER, RunFolder
from .host import Host
from .resuming import stored_project
from .run import Run

log = logging.getLogger("pairwatch")


def open_copy(run: Run, host: Host) -> None:
    """Copies the project into the run's folder and tests it, as far as that is still to do."""
    project, copy = host.project, Path(run.folder, SNAPSHOT_FOLDER)
    assert project
    if not copy.exists():
        draft = copy.with_name(f".{SNAPSHOT_FOLDER}.new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        copy_project(project, draft)
        # A run may have moved to another machine without its copy.
        if run.baseline and run.baseline.digest != digest(draft, regular_files(draft)):
            raise InputError(f"{project.folder} has changed since the run began.")
        draft.rename(copy)
    if run.baseline:
        return
    run.given = run.given or ""
    log.info("Running `%s` in a copy of %s.", project.test, project.folder)
    run.baseline = host.bench(run.folder).first_run(run.given)
    asks_no_more = project.is_exercise and run.task.statement == instructions(project.path)
    if run.baseline.passes and not asks_no_more:
        run.change = run.change or run.task.statement


def write_changes(run: Run, folder: RunFolder, diff: str) -> None:
    """Keeps the best attempt where `git apply` can take it."""
    assert run.baseline
    if diff:
        folder.write(DIFF_FILE, snapshot_of(run.folder, run.baseline).for_git(diff))


def changes(run: Run, diff: str) -> dict[str, Any]:
    """What a project's result has in place of a program."""
    if not run.baseline:
        return {"program": None, "diff": "", "files": {}}
    snapshot = snapshot_of(run.folder, run.baseline)
    files = {name: decode(data, name) for name, data in snapshot.saved(diff).items()}
    return {"program": None, "diff": snapshot.for_git(diff), "files": files}


def apply_run(run_folder: str) -> list[str]:
    """Writes a run's best attempt to the project itself. Returns the names of the changed files."""
    project, stored = stored_project(run_folder), RunFolder(run_folder).read_settings()
    best = Progress.of(read_transcript(run_folder), watched=False).best
    assert project and best
    snapshot = snapshot_of(run_folder, Baseline.model_validate(stored["baseline"]))
    return apply_changes(project, snapshot, best.program or "")


def success_reason(status: str, diff: str, result: CheckResult) -> str:
    """Why a run is solved or unverified, where the usual words would speak of a program."""
    if status == "unverified":
        return (
            "The tests pass, as they did before the change, so they cannot show that it is right."
        )
    return f"{result.summary}, {'with these changes' if diff else 'with no change'}."
