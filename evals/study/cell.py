"""One run of a study, and the name that ties its folder to what the user asked of it.

A user's own task counts with its statement, limits, tests and players' source files, and a built-in
task by its name. Writing out a value that a run already had changes nothing.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeGuard

from langchain_core.language_models import BaseChatModel

from ...graph.context import Context
from ...tools.models.names import name_of
from ...tools.models.providers import provider_of
from ...tools.tasks import Task
from ...tools.text import clip
from .keys import flat, run_hash, version_1_hash
from .projects import ProjectTask


def is_served(model: str | BaseChatModel) -> TypeGuard[str]:
    """Whether an Ollama server has to load the model."""
    return isinstance(model, str) and not provider_of(model)


def task_label(task: Task) -> str:
    """The task's name, or its statement if it has none."""
    return task.statement if task.name == "task" else task.name


@dataclass(frozen=True)
class Cell:
    """The context holds the pair, the seed and the variant's settings."""

    task: Task
    variant: str
    context: Context

    def __str__(self) -> str:
        line = "{designer} : {programmer}, {task}, {variant}, seed {seed}"
        return line.format(**self.labels | {"task": clip(task_label(self.task), 40)})

    @property
    def labels(self) -> dict[str, Any]:
        """Where in the study the run stands."""
        return {
            "designer": name_of(self.context.designer or ""),
            "programmer": name_of(self.context.programmer or ""),
            "task": task_label(self.task),
            "seed": self.context.seed,
            "variant": self.variant,
        }

    @property
    def stored_task(self) -> dict[str, Any]:
        """What a run's settings hold of the task."""
        stored = {"task": self.task.model_dump(mode="json")}
        if isinstance(self.task, ProjectTask):
            stored["project"] = self.task.project.model_dump(mode="json")
        return stored

    @cached_property
    def models(self) -> dict[str, str | BaseChatModel]:
        """The model of each role that may be called."""
        return {part: m for part in self.context.parts if (m := self.context.choice(part))}

    @cached_property
    def chosen(self) -> dict[str, Any]:
        """The settings that the user gave. The rest are defaults, which an upgrade may change."""
        return self.context.model_dump(mode="json", exclude_unset=True)

    @cached_property
    def stem(self) -> str:
        """The labels, as they begin a folder's name."""
        words = (str(label).rpartition("/")[2] for label in self.labels.values())
        return "_".join(re.sub(r"[^a-z0-9.]+", "-", w.lower())[:24].strip("-.") for w in words)

    @cached_property
    def key(self) -> str:
        """The name of a new folder for this run."""
        return f"{self.stem}_{run_hash(self.labels, self.task, self.chosen)}"

    @property
    def version_1_key(self) -> str:
        """The name that pairwatch 0.1.0 gave to this run's folder."""
        return f"{self.stem}_{version_1_hash(self.labels, self.task, self.chosen)}"

    def is_met_by(self, key: str, chosen: dict[str, Any], settings: dict[str, Any]) -> bool:
        """Whether a stored run differs only in which of its settings were left to the default."""
        if key != f"{self.stem}_{run_hash(self.labels, self.task, chosen)}":
            return False
        then, now = flat(settings) | flat(chosen), flat(self.context.model_dump(mode="json"))
        named = flat(chosen) | flat(self.chosen)
        return all(name in then and name in now and then[name] == now[name] for name in named)
