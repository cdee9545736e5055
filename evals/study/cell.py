"""One run of a study, and the name that ties its folder to everything that decides it."""

import hashlib
import inspect
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeGuard

from langchain_core.language_models import BaseChatModel

from ...graph.context import Context
from ...prompts import default_prompt, prompt_names
from ...tools.models.names import name_of
from ...tools.tasks import Player, Task
from ...tools.text import clip, read_text


def is_served(model: str | BaseChatModel) -> TypeGuard[str]:
    """Whether an Ollama server has to load the model."""
    return isinstance(model, str) and not model.startswith("openai:")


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

    @cached_property
    def models(self) -> dict[str, str | BaseChatModel]:
        """The model of each role that may be called."""
        return {part: m for part in self.context.parts if (m := self.context.choice(part))}

    @cached_property
    def key(self) -> str:
        """The folder's name. Its hash covers the task, and every setting and prompt in force."""
        task = self.task.model_dump(mode="json", exclude={"summary", "level"})
        for stored, test in zip(task["tests"], self.task.tests, strict=True):
            if isinstance(test, Player):
                stored["play"] = _code(test.play)
        prompts = {name: default_prompt(name) for name in prompt_names()}
        decisive = [self.labels, task, self.context.model_dump(mode="json"), prompts]
        digest = hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()
        words = (str(label).rpartition("/")[2] for label in self.labels.values())
        parts = (re.sub(r"[^a-z0-9.]+", "-", word.lower())[:24].strip("-.") for word in words)
        return "_".join([*parts, digest[:12]])


def _code(play: Callable[..., None]) -> list[str]:
    """A player's name and its file's text. Its path is left out, so that a study can move."""
    file = Path(getattr(inspect.getmodule(play), "__file__", None) or "")
    name = getattr(play, "__qualname__", type(play).__name__)
    return [name, read_text(file) if file.is_file() else ""]
