"""One run of a study, and the name that ties its folder to what the user asked of it.

The name is a hash, in which a user's own task counts with its statement, limits, tests and players'
source files, and a built-in task by its name. So an upgrade of pairwatch repeats no run.
`version_1.json` is what pairwatch 0.1.0 hashed besides: its defaults, prompts, built-in tasks and
players. Every stored name depends on that file, so it is never edited.
"""

import hashlib
import inspect
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeGuard

from langchain_core.runnables import Runnable
from pydantic import BaseModel

from ...graph.context import Context
from ...tools.models.chat import provider_of
from ...tools.models.names import name_of
from ...tools.tasks import Task, builtin_tasks, players
from ...tools.text import clip, read_text, read_utf8
from .projects import ProjectTask

_VERSION_1 = json.loads(read_utf8(Path(__file__).with_name("version_1.json")))
_DESCRIPTIONS = ("summary", "level")  # No model sees them.


def is_served(model: str | Runnable) -> TypeGuard[str]:
    """Whether an Ollama server has to load the model."""
    return isinstance(model, str) and not provider_of(model)


def task_label(task: Task) -> str:
    return task.statement if task.name == "task" else task.name


@dataclass(frozen=True, eq=False)
class Cell:
    """The context holds the pair, the seed and the variant's settings."""

    task: Task
    variant: str
    context: Context
    options: dict[str, str]  # Its `sandbox` and `compiler`, if the study names them.

    def __str__(self) -> str:
        line = "{designer} : {programmer}, {task}, {variant}, seed {seed}"
        return line.format(**self.labels | {"task": clip(task_label(self.task), 40)})

    @property
    def labels(self) -> dict[str, Any]:
        return {
            "designer": name_of(self.context.designer or ""),
            "programmer": name_of(self.context.programmer or ""),
            "task": task_label(self.task),
            "seed": self.context.seed,
            "variant": self.variant,
        }

    @property
    def stored_task(self) -> dict[str, Any]:
        stored = {"task": self.task.model_dump(mode="json")}
        if isinstance(self.task, ProjectTask):
            stored["project"] = self.task.project.model_dump(mode="json")
        return stored

    @cached_property
    def models(self) -> dict[str, str | Runnable]:
        return {part: m for part in self.context.parts if (m := self.context.choice(part))}

    @cached_property
    def chosen(self) -> dict[str, Any]:
        """The settings that the user gave. The rest are defaults, which an upgrade may change."""
        chosen = self.context.model_dump(mode="json", exclude_unset=True) | self.options
        if isinstance(self.task, ProjectTask) and (seconds := self.task.entry.test_seconds):
            chosen["project"] = {"test_seconds": seconds}
        return chosen

    @cached_property
    def key(self) -> str:
        """The name of a new folder for this run."""
        return self.name(self.variant, self.chosen)

    def name(self, variant: str, chosen: Mapping[str, Any]) -> str:
        """Of the folder for this pair, task and seed, under that variant and those settings."""
        return self._hashed(variant, flat(chosen))

    def version_1_name(self, variant: str, chosen: Mapping[str, Any]) -> str:
        usual = _VERSION_1["settings"]
        thresholds = usual["thresholds"] | chosen.get("thresholds", {})
        settings = usual | dict(chosen) | {"thresholds": thresholds}
        return self._hashed(variant, settings, _VERSION_1["prompts"])

    def _hashed(self, variant: str, *settings: object) -> str:
        labels = self.labels | {"variant": variant}
        words = (str(label).rpartition("/")[2].lower() for label in labels.values())
        stem = "_".join(re.sub(r"[^a-z0-9.]+", "-", word)[:24].strip("-.") for word in words)
        asked = json.dumps([labels, _task(self.task), *settings], sort_keys=True)
        return f"{stem}_{hashlib.sha256(asked.encode()).hexdigest()[:12]}"


def chosen_in_version_1(settings: Mapping[str, Any]) -> dict[str, Any]:
    """It did not store the user's choices, so they are taken to be what is not its default."""
    usual = flat(_VERSION_1["settings"])
    return {key: value for key, value in flat(settings).items() if usual.get(key, value) != value}


def flat(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings with each table spread out, as `thresholds.window` and so on."""
    spread: dict[str, Any] = {}
    for key, value in settings.items():
        is_table = isinstance(value, dict)
        spread |= {f"{key}.{k}": v for k, v in value.items()} if is_table else {key: value}
    return spread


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
            is_new = name not in fields
            fields |= part.model_dump(mode="json", include={name}, exclude_defaults=is_new)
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
