"""Reads a study file."""

import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...tools.errors import InputError, explain
from ...tools.tasks import builtin_tasks
from ...tools.text import read_text
from .study import Pair, Server, Study

_KEYS = [key for model in (Study, Pair, Server) for key in model.model_fields]


def load_study(path: str | Path) -> Study:
    """Read a TOML file. The paths of its tasks are relative to it."""
    path = Path(path)
    try:
        fields = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not a study file in TOML: {error}") from error
    if isinstance(tasks := fields.get("tasks"), list):
        builtin = [task.name for task in builtin_tasks()]
        fields["tasks"] = [each if each in builtin else _beside(path, each) for each in tasks]
    try:
        return Study.model_validate({"name": path.stem} | fields)
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error, _KEYS)}") from error


def _beside(file: Path, task: Any) -> Any:
    """A path from the study's folder; a sentence or a misspelt name stays as it is."""
    if isinstance(task, dict) and isinstance(task.get("project"), str):
        return task | {"project": file.parent / Path(task["project"]).expanduser()}
    if not isinstance(task, str) or not task.strip():
        return task
    path = file.parent / os.path.expanduser(task.replace("\\", "/"))  # noqa: PTH111
    # What exists only in the working folder is a mistake too: the study would depend on it.
    is_path = task.endswith(".toml") or (len(task.split()) == 1 and set(task) & set("/\\"))
    return path if is_path or os.path.exists(path) or os.path.exists(task) else task  # noqa: PTH110
