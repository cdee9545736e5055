"""What a study asks for: its pairs, tasks, seeds, variants and servers."""

import os
from collections import Counter
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, Self

import pydantic
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StrictInt, ValidationInfo

from ...graph.settings import ModelChoice
from ...tools.errors import InputError, suggestion, validating
from ...tools.models.address import server_url, without_password
from ...tools.models.names import name_of
from ...tools.projects.exercises import is_exercise
from ...tools.tasks import Task, builtin_tasks, load_task
from ...tools.text import read_toml
from .cell import Cell, is_served, task_label
from .projects import FOR_PROJECTS, ProjectEntry
from .variants import SET_BY, SETTINGS, Settings, Sweep, among, read_table, swept, variant

MOST_RUNS = 1_000_000
_Count = Annotated[StrictInt, Field(ge=1)]


def _named(model: ModelChoice) -> ModelChoice:
    if model is None:
        raise ValueError("a model's name is empty")
    return model


class Pair(BaseModel, frozen=True, extra="forbid"):
    designer: Annotated[ModelChoice, AfterValidator(_named)]
    programmer: Annotated[ModelChoice, AfterValidator(_named)]

    @pydantic.model_validator(mode="before")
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


def _task(task: Any, info: ValidationInfo) -> Any:
    if isinstance(task, str | Path) and is_exercise(task):
        task = {"project": Path(task).absolute()}
    if isinstance(task, dict) and "project" in task:
        usual = among(info.data.get("settings", {}), FOR_PROJECTS)
        return ProjectEntry.model_validate(usual | read_table(task, info)).load()
    return task if isinstance(task, dict | list | int | float) else load_task(task)


def _seeds(seeds: Any) -> Any:
    return list(range(1, seeds + 1)) if type(seeds) is int and seeds <= MOST_RUNS else seeds


class Study(BaseModel, frozen=True, extra="forbid"):
    """Every pair runs every task with every seed under every variant and point of the sweep."""

    name: str = "study"
    settings: Settings = {}
    variants: dict[str, Settings] = Field(default={"default": {}}, min_length=1)
    sweep: Sweep = {}
    models: list[Annotated[ModelChoice, AfterValidator(_named)]] = []
    pairs: list[Pair] = Field(default=[], validate_default=True)
    tasks: list[Annotated[Task, BeforeValidator(_task)]] = Field(min_length=1)
    seeds: Annotated[list[StrictInt], BeforeValidator(_seeds)] = Field(default=[1], min_length=1)
    servers: list[Server] = Field(default=[Server()], min_length=1)

    @property
    def all_variants(self) -> dict[str, dict[str, Any]]:
        return swept(self.variants, self.sweep)

    def names(self, key: str) -> list[str]:
        return list(map(task_label if key == "tasks" else str, getattr(self, key)))

    def cells(self) -> list[Cell]:
        variants = self.all_variants.items()
        made = {name: variant(self.settings, own, self.tasks) for name, own in variants}
        axes = product(self.pairs, self.seeds, range(len(self.tasks)), made.items())
        return [
            Cell(v.tasks[n], name, v.context.model_copy(update=dict(pair, seed=seed)), v.options)
            for pair, seed, n, (name, v) in axes
        ]

    @pydantic.model_validator(mode="before")
    @classmethod
    def _no_stray_setting(cls, fields: Any) -> Any:
        for key in fields if isinstance(fields, dict) else ():
            if key in SETTINGS and key not in SET_BY:
                raise ValueError(f"{key}: belongs under [settings] or in a variant.")
        return fields

    @pydantic.field_validator("pairs")
    @classmethod
    def _with_those_of_models(cls, pairs: list[Pair], info: ValidationInfo) -> list[Pair]:
        models = info.data.get("models", [])
        if not (pairs or models):
            raise ValueError("give `pairs`, or `models` for all their pairs")
        return [*pairs, *(Pair.model_validate(two) for two in product(models, repeat=2))]

    @pydantic.model_validator(mode="after")
    def _can_run(self) -> Self:
        sizes = map(len, (self.pairs, self.tasks, self.seeds, self.variants, *self.sweep.values()))
        if (runs := prod(sizes)) > MOST_RUNS:
            raise ValueError(f"{runs:,} runs are more than the limit of {MOST_RUNS:,}")
        for key in ("pairs", "tasks", "seeds", "servers"):
            name, count = Counter(self.names(key)).most_common(1)[0]
            if count > 1:
                raise ValueError(f"{key}: '{name}' is there twice")
        places: list[tuple[str, dict[str, Any]]] = [("settings", {})]
        places += [(f"variants.{name}", each) for name, each in self.variants.items()]
        places += [("sweep", each) for each in self.all_variants.values() if self.sweep]
        for place, settings in places:
            try:
                if stray := (self.settings | settings).keys() & Study.model_fields:
                    raise InputError(
                        f"{min(stray)}: belongs at the top of the study, above every [table]."
                    )
                variant(self.settings, settings, self.tasks)
            except InputError as error:
                raise ValueError(f"{place}: {error}") from error
        if all(server.models is not None for server in self.servers):
            listed = [model for server in self.servers for model in server.models or ()]
            for model in (model for cell in self.cells() for model in cell.models.values()):
                if is_served(model) and model not in listed:
                    raise ValueError(f"servers: none lists '{model}'.{suggestion(model, listed)}")
        return self


def load_study(path: str | Path) -> Study:
    """Read a TOML file. The paths in it are relative to it."""
    path = Path(path)
    fields = read_toml(path)
    if isinstance(tasks := fields.get("tasks"), list):
        builtin = [task.name for task in builtin_tasks()]
        fields["tasks"] = [each if each in builtin else _beside(path, each) for each in tasks]
    keys = [key for kind in (Study, Pair, Server, ProjectEntry) for key in kind.model_fields]
    with validating(path, keys):
        return Study.model_validate({"name": path.stem} | fields, context=path.parent)


def _beside(file: Path, task: Any) -> Any:
    """A path from the study's folder; a sentence or a misspelt name stays as it is."""
    if not isinstance(task, str) or not task.strip():
        return task
    path = file.parent / os.path.expanduser(task.replace("\\", "/"))  # noqa: PTH111
    # What exists only in the working folder is a mistake too: the study would depend on it.
    is_path = task.endswith(".toml") or (len(task.split()) == 1 and set(task) & set("/\\"))
    return path if is_path or os.path.exists(path) or os.path.exists(task) else task  # noqa: PTH110
