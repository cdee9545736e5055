"""A project as its owner names it: a folder, a test command, and what may be edited."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from ..errors import InputError, validating
from ..text import read_text
from . import exercises
from .git import repository_prefix
from .usual_command import usual_command

# For a full build and all the tests.
_SECONDS = 120.0
_MOST_READ = 2**20
# The only ones of the user's variables that a build gets. They tell where dependencies are.
_BUILD_VARIABLES = (
    *("CFLAGS", "CPPFLAGS", "CXXFLAGS", "LDFLAGS", "LDLIBS", "LIBS", "CPATH", "C_INCLUDE_PATH"),
    *("LIBRARY_PATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH"),
)


class Project(BaseModel, frozen=True, extra="forbid"):
    """`edit` holds globs. With none, the C files that are not tests may be edited."""

    folder: str
    test: str
    edit: tuple[str, ...] = ()
    test_seconds: float = _SECONDS
    is_exercise: bool = False
    allow: tuple[str, ...] = ()  # Further folders that the command may read.
    read: tuple[tuple[str, str], ...] = ()  # The name and text of each file that is always shown.
    if_failing: bool = False  # If the tests pass, there is nothing to do.
    variables: tuple[tuple[str, str], ...] = ()
    prefix: str = Field(default_factory=lambda own: repository_prefix(Path(own.get("folder", ""))))

    @property
    def path(self) -> Path:
        """The user's own folder, which only `apply_changes` writes to."""
        return Path(self.folder)


def stored_project(settings: dict[str, Any]) -> Project | None:
    """The project that a run is of, if any. Its command is trusted as the run's folder is."""
    with validating("The run's project cannot be read"):
        return Project.model_validate(settings["project"]) if settings.get("project") else None


def open_project(
    folder: str | Path,
    test: str | None = None,
    edit: Sequence[str] | str = (),
    test_seconds: float | None = None,
    allow: Sequence[str | Path] | str | Path = (),
    read: Sequence[str | Path] = (),
    if_failing: bool = False,
) -> Project:
    """With no `test`, the command is that of an Exercism exercise, or the usual one."""
    path = Path(os.path.realpath(Path(folder).expanduser()))
    if not os.path.isdir(path):  # noqa: PTH112
        fault = "a project is a folder, not a file" if path.exists() else "there is no such folder"
        raise InputError(f"{folder}: {fault}.")
    is_exercise = exercises.is_exercise(path)
    test = (test or "").strip() or (exercises.COMMAND if is_exercise else usual_command(path))
    if not test:
        raise InputError(f'{folder}: give the command that tests it, as in --test "make check".')
    if test_seconds is not None and not 0 < test_seconds <= 24 * 3600:
        raise InputError("--test-seconds must be more than 0, and at most a day.")
    return Project(
        folder=str(path),
        test=test,
        edit=(edit,) if isinstance(edit, str) else tuple(edit),
        test_seconds=test_seconds or (exercises.SECONDS if is_exercise else _SECONDS),
        is_exercise=is_exercise,
        allow=tuple(map(_allowed, [allow] if isinstance(allow, str | Path) else allow)),
        read=tuple((str(name), _text(path, name)) for name in read),
        if_failing=if_failing,
        variables=tuple(each for each in os.environ.items() if each[0] in _BUILD_VARIABLES),
    )


def _text(project: Path, name: str | Path) -> str:
    return read_text(project / name if (project / name).exists() else Path(name), _MOST_READ)


def _allowed(folder: str | Path) -> str:
    path = os.path.realpath(Path(folder).expanduser())
    if not str(folder) or not os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"--allow {folder}: there is no such folder.")
    private = Path.home(), Path(tempfile.gettempdir())
    if any(each.resolve().is_relative_to(path) for each in private):
        raise InputError(
            f"--allow {folder}: a model's code could read your home or temporary folder. "
            "Name the folder that holds the dependency."
        )
    return path
