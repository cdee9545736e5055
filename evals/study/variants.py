"""A study's settings: their sweep, and what those of one variant make of a run."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from langchain_core.runnables import Runnable
from pydantic import AfterValidator, BaseModel, BeforeValidator, ValidationInfo

from ...graph.context import Context, parse_context
from ...tools.errors import InputError, validating
from ...tools.models.names import name_of
from ...tools.prompt_folder import read_prompts
from ...tools.tasks import Task, load_task
from .cell import flat
from .projects import FOR_PROJECTS, ProjectEntry, ProjectTask

SET_BY = {key: "`pairs`, at the top of the study" for key in ("designer", "programmer", "model")}
SET_BY |= {"seed": "`seeds`, at the top of the study", "out": "the flag --out"}


class _Flags(BaseModel):
    """What `run` takes besides the context and a project's keys."""

    cflags: str | None = None
    match: str | None = None
    sandbox: str | None = None
    compiler: str | None = None


SETTINGS = {*Context.model_fields, *_Flags.model_fields, *FOR_PROJECTS}


class Variant(NamedTuple):
    context: Context
    tasks: list[Task]
    options: dict[str, str]  # For `build_graph`.


def variant(base: dict[str, Any], own: dict[str, Any], tasks: Sequence[Task]) -> Variant:
    settings = _merged(base, own)
    for key in settings.keys() & SET_BY:
        raise InputError(f"{key}: comes from {SET_BY[key]}.")
    others = {*_Flags.model_fields, *FOR_PROJECTS}
    context = parse_context({key: value for key, value in settings.items() if key not in others})
    with validating():
        flags = _Flags.model_validate(settings)
        changed = [_changed(task, flags, among(own, FOR_PROJECTS)) for task in tasks]
    return Variant(context, changed, among(settings, ("sandbox", "compiler")))


def swept(variants: Mapping[str, dict[str, Any]], sweep: "Sweep") -> dict[str, dict[str, Any]]:
    """Each variant at each combination of the sweep's values, which its name then gives."""
    made: dict[str, dict[str, Any]] = {}
    axes = (values.items() for values in sweep.values())
    for (name, settings), *points in product(variants.items(), *axes):
        words = [] if sweep and name == "default" else [name]
        for key, (label, value) in zip(sweep, points, strict=True):
            table, _, inner = key.partition(".")
            settings = _merged(settings, {table: {inner: value} if inner else value})
            words.append(f"{key}={label}")
        made[", ".join(words)] = settings
    return made


def among(settings: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    return {key: settings[key] for key in keys if key in settings}


def _changed(task: Task, flags: _Flags, for_projects: dict[str, Any]) -> Task:
    if not isinstance(task, ProjectTask):
        return load_task(task, cflags=flags.cflags, match=flags.match)
    return ProjectEntry(**dict(task.entry) | for_projects).load() if for_projects else task


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """Tables such as `thresholds` are merged key by key."""
    tables = [k for k in over if isinstance(over[k], dict) and isinstance(base.get(k), dict)]
    return base | over | {key: base[key] | over[key] for key in tables}


def read_table(settings: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
    """As in pairwatch.toml, a key may have dashes. Paths start from the study's folder."""

    def beside(path: object) -> Any:
        if not isinstance(path, str | Path) or not str(path).strip():
            return None  # Which validation then refuses.
        return (info.context or Path()) / Path(str(path).replace("\\", "/")).expanduser()

    settings = {key.replace("-", "_"): value for key, value in settings.items()}
    if folder := beside(settings.get("prompts")):
        settings["prompts"] = read_prompts(folder)
    if "project" in settings:
        settings["project"] = beside(settings["project"])
    for key in settings.keys() & {"allow", "read"}:
        named = settings[key] if isinstance(settings[key], list | tuple) else [settings[key]]
        settings[key] = [*map(beside, named)] if key == "allow" else named
    return settings


def _labelled(sweep: Any, info: ValidationInfo) -> Any:
    if not isinstance(sweep, dict):
        return sweep
    made: dict[str, dict[str, Any]] = {}
    for key, values in flat(sweep).items():
        if not isinstance(values, list | tuple) or not values:
            raise ValueError(f"{key}: give a list of the values to try")
        labels = (name_of(each) if isinstance(each, Runnable) else str(each) for each in values)
        read = [read_table({key: value}, info).popitem() for value in values]
        made[read[0][0]] = {label: value for label, (_, value) in zip(labels, read, strict=True)}
        if len(made[read[0][0]]) < len(values):
            raise ValueError(f"{key}: a value is there twice")
    return made


Settings = Annotated[dict[str, Any], AfterValidator(read_table)]
# For each key, its values by their labels.
Sweep = Annotated[dict[str, dict[str, Any]], BeforeValidator(_labelled)]
