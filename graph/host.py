"""What whoever starts the process decides. A run's input and context cannot change any of it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.runnables import Runnable

from ..tools.errors import InputError, suggestion
from ..tools.home import cache_folder
from ..tools.models.names import Model, resolve
from ..tools.progress import Progress
from ..tools.projects.project import Project
from ..tools.projects.testing import Baseline
from ..tools.runners.choosing import find_runner
from ..tools.runners.native import find_toolchain
from ..tools.runners.runner import Runner
from ..tools.targets.program import ProgramTarget
from ..tools.targets.project import ProjectTarget
from ..tools.targets.target import Target
from ..tools.tasks.loading import task_from_data
from ..tools.transcripts import read_transcript
from ..tools.transcripts.run_folder import RunFolder
from .context import PARTS, Context, chosen_in, own_context, stored_context
from .run import Run

_MOST_OPEN_RUNS = 256


@dataclass(frozen=True)
class Host:
    """The arguments of `build_graph`. Each one left as None is read from the environment."""

    out: str | Path | None = None
    sandbox: str | None = None
    compiler: str | None = None
    servers: Mapping[str, str] = field(default_factory=dict)
    allow_downloads: bool | None = None
    allow_api: bool | None = None
    embeddings: Embeddings | None = None
    resume: str | Path | None = None
    replies: str | Path | None = None
    project: Project | None = None
    defaults: Context | None = None
    _runs: dict[Path, Run] = field(default_factory=dict)
    _found: dict[tuple[str, str], Model] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for role in self.servers:
            if role not in PARTS:
                raise InputError(f"servers: there is no role '{role}'.{suggestion(role, PARTS)}")

    @property
    def runs_folder(self) -> Path:
        """Where run folders are made. Unless it is asked for, that is never inside the project."""
        named = self.out or os.environ.get("PAIRWATCH_RUNS")
        if not named and self.project and Path.cwd().is_relative_to(self.project.path):
            return cache_folder("runs")
        return Path(named or "runs").expanduser().absolute()

    def context(self, given: object, folder: RunFolder | None = None) -> Context:
        """The call's settings over the graph's defaults, and both over those of a resumed run.

        After a pause, what the run was given at its start lies just under each of the two.
        """
        layers = [self.defaults, own := own_context(given)]
        if folder and len(chosen_in(own)) < len(Context.model_fields):
            run = self._runs.get(folder.path)
            stored = run.stored if run else folder.read_settings()
            named = chosen_in(self.defaults) | chosen_in(own)
            lowest = stored if self.resume else stored.get("defaults", () if named else stored)
            if not self.resume and (keys := {*stored.get("own", [])} - chosen_in(own)):
                # A model that was an object is stored by name, and the defaults may have it.
                usual = self.defaults.model_dump(mode="json") if self.defaults else {}
                kept = {key: stored[key] for key in keys if stored[key] != usual.get(key)}
                layers.insert(1, stored_context(kept))
            if keys := {*lowest} - named:
                layers.insert(0, stored_context({key: stored[key] for key in keys}))
        return reduce(_overlaid, [*filter(None, layers)] or [Context()])

    def run(self, folder: RunFolder, context: Context) -> Run:
        """As it was left by the last node, or else as its folder has it."""
        run = self._runs.get(folder.path)
        if run and run.size == folder.size and run.progress.prompts == context.templates:
            return run
        return self.open(folder, context)

    def open(self, folder: RunFolder, context: Context) -> Run:
        """The transcript is the record, and all else is rebuilt from it."""
        # A run that has paused, or was cancelled, may never reach its end.
        for stale in (*list(self._runs.values())[:-_MOST_OPEN_RUNS], self._runs.get(folder.path)):
            if stale:
                self.release(stale)
        stored, transcript = folder.read_settings(), read_transcript(folder.path)
        progress = Progress.of(transcript, prompts=context.templates, embeddings=self.embeddings)
        run = Run(folder, stored, self._target(folder, stored), progress, folder.size, [])
        self._runs[folder.path] = run
        return run

    def release(self, run: Run) -> None:
        self._runs.pop(run.folder.path, None)
        run.ahead.cancel()
        run.target.close()

    def toolchain(self) -> Runner:
        """For a single program."""
        return find_runner(self.sandbox, self.compiler)

    def _target(self, folder: RunFolder, stored: dict[str, Any]) -> Target:
        request = task_from_data(stored["task"]), stored.get("given"), stored.get("change", "")
        if not stored.get("project"):
            return ProgramTarget(*request, self.toolchain)
        if not self.project:
            raise InputError("This run is of a project, and the graph was built without one.")
        native = partial(find_toolchain, self.sandbox, self.compiler)
        baseline = Baseline.model_validate(stored["baseline"]) if stored.get("baseline") else None
        return ProjectTarget(*request, native, self.project, folder, baseline)

    def server(self, role: str) -> str | None:
        """The address of the role's own Ollama server, if it has one."""
        return self.servers.get(role) or os.environ.get(f"PAIRWATCH_{role.upper()}_HOST")

    def seat(self, part: str, context: Context) -> str:
        """The role whose server a part uses. A judge with none goes where its model runs anyway."""
        agents = [
            r for r in ("designer", "programmer") if context.choice(r) == context.choice(part)
        ]
        is_guest = part == "judge" and not self.server(part) and all(map(self.server, agents))
        return agents[0] if is_guest and agents else part

    def model(self, role: str, choice: str | Runnable) -> Model:
        """As last found, so that a server's hiccup falls on a call, which is tried again."""
        known = self._found.get((role, choice)) if isinstance(choice, str) else None
        if known and not (known.server and known.server.has_died):
            return known
        return self.find_model(role, choice)

    def find_model(self, role: str, choice: str | Runnable) -> Model:
        model = resolve(
            choice,
            self.server(role),
            allow_downloads=_allowed(self.allow_downloads, "PAIRWATCH_ALLOW_DOWNLOADS"),
            allow_files=bool(self.allow_downloads),  # No variable opens files to a served graph.
            allow_api=_allowed(self.allow_api, "PAIRWATCH_ALLOW_API"),
        )
        model = replace(model, replies=Path(self.replies)) if self.replies else model
        if isinstance(choice, str):
            self._found[role, choice] = model
        return model


def _overlaid(base: Context, over: Context) -> Context:
    chosen = {key: getattr(over, key) for key in over.model_fields_set}
    # A model for every role outranks the earlier models for each.
    roles = dict.fromkeys(("designer", "programmer", "judge")) if over.model else {}
    return base.model_copy(update=roles | chosen)


def _allowed(given: bool | None, variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true", "yes") if given is None else given
