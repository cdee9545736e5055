"""What a study asks for: its pairs, tasks, seeds, variants and servers."""

import os
from collections import Counter
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    StrictInt,
    ValidationError,
    model_validator,
)

from ...graph.context import Context, parse_context
from ...graph.settings import ModelChoice
from ...tools.errors import InputError, explain, suggestion
from ...tools.models.address import server_url, without_password
from ...tools.models.names import name_of
from ...tools.projects.exercises import is_exercise
from ...tools.tasks import Task, builtin_tasks, load_task
from ...tools.text import read_toml
from .cell import Cell, is_served, task_label
from .projects import ProjectEntry

_SET_BY = {"designer": "pairs", "programmer": "pairs", "model": "pairs", "seed": "seeds"}
_Count = Annotated[StrictInt, Field(ge=1)]


def _named(model: ModelChoice) -> ModelChoice:
    if model is None:
        raise ValueError("a model's name is empty")
    return model


class Pair(BaseModel, frozen=True, extra="forbid"):
    designer: Annotated[ModelChoice, AfterValidator(_named)]
    programmer: Annotated[ModelChoice, AfterValidator(_named)]

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, pair: Any) -> Any:
        if isinstance(pair, dict | Pair):
            return pair
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise ValueError('write a pair as ["DESIGNER", "PROGRAMMER"]')
        return {"designer": pair[0], "programmer": pair[1]}

    def __str__(self) -> str:
        return f"{name_of(self.designer or '')} : {name_of(self.programmer or '')}"


class Server(BaseModel, frozen=True, extra="forbid"):
    """An Ollama server. With no `address` it is the usual one; with no `models`, it offers all."""

    address: Annotated[str, AfterValidator(server_url)] | None = None
    models: list[str] | None = None
    concurrency: _Count = 1
    max_loaded: _Count = 2  # The least that lets a pair take turns without reloading.
    gpus: Annotated[StrictInt, Field(ge=0)] = 0  # Asked of Ray, for a node's own server.

    def __str__(self) -> str:
        return without_password(self.address) if self.address else "the default server"


def _task(task: Any) -> Any:
    if isinstance(task, str | Path) and is_exercise(task):
        task = {"project": task}
    if isinstance(task, dict) and "project" in task:
        return ProjectEntry.model_validate(task).load()
    return task if isinstance(task, dict | list | int | float) else load_task(task)


class Study(BaseModel, frozen=True, extra="forbid"):
    """Every pair runs every task with every seed under every variant.

    `settings` and each variant hold keys of the run's context; a variant's take precedence.
    """

    name: str = "study"
    pairs: list[Pair] = Field(min_length=1)
    tasks: list[Annotated[Task, BeforeValidator(_task)]] = Field(min_length=1)
    seeds: list[StrictInt] = Field(default=[1], min_length=1)
    settings: dict[str, Any] = {}
    variants: dict[str, dict[str, Any]] = Field(default={"default": {}}, min_length=1)
    servers: list[Server] = Field(default=[Server()], min_length=1)

    def names(self, key: str) -> list[str]:
        return list(map(task_label if key == "tasks" else str, getattr(self, key)))

    def cells(self) -> list[Cell]:
        contexts = {name: _context(self.settings, each) for name, each in self.variants.items()}
        axes = product(self.pairs, self.seeds, self.tasks, contexts.items())
        return [
            Cell(task, variant, context.model_copy(update=dict(pair) | {"seed": seed}))
            for pair, seed, task, (variant, context) in axes
        ]

    @model_validator(mode="before")
    @classmethod
    def _no_stray_setting(cls, fields: Any) -> Any:
        for key in fields if isinstance(fields, dict) else ():
            if key in Context.model_fields and key not in _SET_BY:
                raise ValueError(f"{key}: belongs under [settings] or in a variant.")
        return fields

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        for key in ("pairs", "tasks", "seeds", "servers"):
            name, count = Counter(self.names(key)).most_common(1)[0]
            if count > 1:
                raise ValueError(f"{key}: '{name}' is there twice")
        variants = {f"variants.{name}": each for name, each in self.variants.items()}
        for place, settings in ({"settings": {}} | variants).items():
            try:
                _context(self.settings, settings)
            except InputError as error:
                raise ValueError(f"{place}: {error}") from error
        if all(server.models is not None for server in self.servers):
            listed = [model for server in self.servers for model in server.models or ()]
            for model in (model for cell in self.cells() for model in cell.models.values()):
                if is_served(model) and model not in listed:
                    raise ValueError(f"servers: none lists '{model}'.{suggestion(model, listed)}")
        return self


def _context(base: dict[str, Any], variant: dict[str, Any]) -> Context:
    settings = base | variant
    for key, value in settings.items():
        if key in _SET_BY:
            raise InputError(f"{key}: comes from `{_SET_BY[key]}`, at the top of the study.")
        if key in Study.model_fields:
            raise InputError(f"{key}: belongs at the top of the study, above every [table].")
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            settings[key] = base[key] | value
    return parse_context(settings)


def load_study(path: str | Path) -> Study:
    """Read a TOML file. The paths of its tasks are relative to it."""
    path = Path(path)
    fields = read_toml(path)
    if isinstance(tasks := fields.get("tasks"), list):
        builtin = [task.name for task in builtin_tasks()]
        fields["tasks"] = [each if each in builtin else _beside(path, each) for each in tasks]
    try:
        return Study.model_validate({"name": path.stem} | fields)
    except ValidationError as error:
        keys = [key for kind in (Study, Pair, Server, ProjectEntry) for key in kind.model_fields]
        raise InputError(f"{path}: {explain(error, keys)}") from error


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
