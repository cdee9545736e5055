"""A project as its owner names it: a folder, a test command, and what may be edited."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from ..errors import InputError, explain
from . import exercises

# For a full build and all the tests.
_SECONDS = 120.0


class Project(BaseModel):
    """`edit` holds globs. With none, the C files that are not tests may be edited."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    folder: str
    test: str
    edit: tuple[str, ...] = ()
    test_seconds: float = _SECONDS
    is_exercise: bool = False

    @property
    def path(self) -> Path:
        """The user's own folder, which only `apply_changes` writes to."""
        return Path(self.folder)


def stored_project(settings: dict[str, Any]) -> Project | None:
    """The project that a run is of, if any. Its command is trusted as the run's folder is."""
    try:
        return Project.model_validate(settings["project"]) if settings.get("project") else None
    except ValidationError as error:
        raise InputError(f"The run's project cannot be read: {explain(error)}") from error


def open_project(
    folder: str | Path,
    test: str | None = None,
    edit: Sequence[str] | str = (),
    test_seconds: float | None = None,
) -> Project:
    """An Exercism exercise is recognised, and needs no `test`."""
    path = Path(os.path.realpath(Path(folder).expanduser()))
    if not os.path.isdir(path):  # noqa: PTH112
        fault = "a project is a folder, not a file" if path.exists() else "there is no such folder"
        raise InputError(f"{folder}: {fault}.")
    is_exercise = exercises.is_exercise(path)
    if not (test or "").strip() and not is_exercise:
        raise InputError(f'{folder}: give the command that tests it, as in --test "make check".')
    if test_seconds is not None and not 0 < test_seconds <= 24 * 3600:
        raise InputError("--test-seconds must be more than 0, and at most a day.")
    return Project(
        folder=str(path),
        test=(test or "").strip() or exercises.COMMAND,
        edit=(edit,) if isinstance(edit, str) else tuple(edit),
        test_seconds=test_seconds or (exercises.SECONDS if is_exercise else _SECONDS),
        is_exercise=is_exercise,
    )
