"""Hashes what the user asked of a run, so that an upgrade of pairwatch repeats no run.

`version_1.json` is what pairwatch 0.1.0 hashed besides: its defaults, prompts, built-in tasks and
players. Every stored key depends on that file, so it is never edited.
"""

import hashlib
import inspect
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ...tools.tasks import Task, builtin_tasks, players
from ...tools.text import read_text, read_utf8
from .projects import ProjectTask

_VERSION_1 = json.loads(read_utf8(Path(__file__).with_name("version_1.json")))
_DESCRIPTIONS = ("summary", "level")  # No model sees them.


def run_hash(labels: Mapping[str, Any], task: Task, chosen: Mapping[str, Any]) -> str:
    """Of the run's place in the study, its task, and the settings that the user chose."""
    return _hash(labels, _task(task), flat(chosen))


def version_1_hash(labels: Mapping[str, Any], task: Task, chosen: Mapping[str, Any]) -> str:
    """The hash that pairwatch 0.1.0 gave to the same request."""
    settings = _VERSION_1["settings"] | dict(chosen)
    settings["thresholds"] = _VERSION_1["settings"]["thresholds"] | settings["thresholds"]
    return _hash(labels, _task(task), settings, _VERSION_1["prompts"])


def flat(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings with each table spread out, as `thresholds.window` and so on."""
    spread: dict[str, Any] = {}
    for key, value in settings.items():
        is_table = isinstance(value, dict)
        spread |= {f"{key}.{k}": v for k, v in value.items()} if is_table else {key: value}
    return spread


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def _task(task: Task) -> Any:
    """A built-in task stays the same task, whatever becomes of its tests."""
    if isinstance(task, ProjectTask):
        return task.identity
    if not any(task is builtin for builtin in builtin_tasks()):
        return _fields(task)
    if not (first := _VERSION_1["tasks"].get(task.name)):
        return task.name
    tests = (t | {"play": _builtin_code(t["play"])} if "play" in t else t for t in first["tests"])
    return first | {"tests": list(tests)}


def _fields(part: BaseModel) -> dict[str, Any]:
    """A task, test or step in its first shape. A later field counts only if it is put to use."""
    shapes = (_VERSION_1["fields"].get(kind.__name__) for kind in type(part).__mro__)
    fields = dict(next(filter(None, shapes), {}))
    for name in part.model_fields_set.difference(_DESCRIPTIONS):
        value = getattr(part, name)
        if callable(value):
            fields[name] = _code(value)
        elif name in ("tests", "steps"):
            fields[name] = [_fields(each) for each in value]
        else:
            fields |= part.model_dump(
                mode="json", include={name}, exclude_defaults=name not in fields
            )
    return fields


def _code(play: Callable[..., object]) -> list[str]:
    """A player's name and its file's text. Its path is left out, so that a study can move."""
    name, module = getattr(play, "__qualname__", type(play).__name__), inspect.getmodule(play)
    if module and module.__name__.startswith(players.__name__):
        return _builtin_code(f"{module.__name__}:{name}")
    file = Path(getattr(module, "__file__", None) or "")
    return [name, read_text(file) if file.is_file() else ""]


def _builtin_code(reference: str) -> list[str]:
    module, _, name = reference.partition(":")
    return [name, _VERSION_1["players"].get(module, module)]
