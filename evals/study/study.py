"""What a study asks for: its pairs, tasks, seeds, variants and servers."""

from collections import Counter
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictInt, model_validator

from ...graph.context import Context, parse_context
from ...graph.settings import ModelChoice
from ...graph.strategies import project_strategy
from ...tools.errors import InputError, suggestion
from ...tools.models.address import server_url, without_password
from ...tools.models.names import name_of
from ...tools.projects.exercises import is_exercise
from ...tools.tasks import Task, load_task
from .cell import Cell, is_served, task_label
from .projects import ProjectTask, load_project_task

_SET_BY = {"designer": "pairs", "programmer": "pairs", "model": "pairs", "seed": "seeds"}
_Count = Annotated[StrictInt, Field(ge=1)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Pair(_Table):
    """A table with both keys, or a list with the Designer first."""

    designer: ModelChoice
    programmer: ModelChoice

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, pair: Any) -> Any:
        if isinstance(pair, dict | Pair):
            return pair
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise ValueError('write a pair as ["DESIGNER", "PROGRAMMER"]')
        return {"designer": pair[0], "programmer": pair[1]}

    @model_validator(mode="after")
    def _both_are_named(self) -> Self:
        if self.designer is None or self.programmer is None:
            raise ValueError("a model's name is empty")
        return self

    def __str__(self) -> str:
        return f"{name_of(self.designer or '')} : {name_of(self.programmer or '')}"


def _url(address: Any) -> Any:
    return server_url(address) if isinstance(address, str) else address


class Server(_Table):
    """An Ollama server. With no `address` it is the usual one; with no `models`, it offers all."""

    address: Annotated[str | None, BeforeValidator(_url)] = None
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
        return load_project_task(task)
    return task if isinstance(task, dict | list | int | float) else load_task(task)


class Study(_Table):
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

    def cells(self) -> list[Cell]:
        """One for each run."""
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
        _refuse_duplicates("pairs", map(str, self.pairs))
        _refuse_duplicates("tasks", map(task_label, self.tasks))
        _refuse_duplicates("seeds", map(str, self.seeds))
        _refuse_duplicates("servers", map(str, self.servers))
        variants = {f"variants.{name}": each for name, each in self.variants.items()}
        for place, settings in ({"settings": {}} | variants).items():
            try:
                protocol = _context(self.settings, settings).protocol
                if any(isinstance(task, ProjectTask) for task in self.tasks):
                    project_strategy(protocol)
            except InputError as error:
                raise ValueError(f"{place}: {error}") from error
        if all(server.models is not None for server in self.servers):
            listed = [model for server in self.servers for model in server.models or ()]
            for model in (model for cell in self.cells() for model in cell.models.values()):
                if is_served(model) and model not in listed:
                    raise ValueError(f"servers: none lists '{model}'.{suggestion(model, listed)}")
        return self


def _context(base: dict[str, Any], variant: dict[str, Any]) -> Context:
    """Tables such as `thresholds` are merged key by key."""
    settings = base | variant
    for key, value in settings.items():
        if key in _SET_BY:
            raise InputError(f"{key}: comes from `{_SET_BY[key]}`, at the top of the study.")
        if key in Study.model_fields:
            raise InputError(f"{key}: belongs at the top of the study, above every [table].")
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            settings[key] = base[key] | value
    return parse_context(settings)


def _refuse_duplicates(key: str, names: Iterable[str]) -> None:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{key}: '{name}' is there twice")
