"""What whoever starts the process decides. A run's input and context cannot change any of it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel

from ..tools.errors import SetupError
from ..tools.home import cache_folder
from ..tools.models.names import Model, resolve
from ..tools.projects.bench import Bench
from ..tools.projects.project import Project
from ..tools.runners.choosing import find_runner
from ..tools.runners.native import find_toolchain
from ..tools.runners.runner import Runner
from ..tools.transcripts.run_folder import SNAPSHOT_FOLDER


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
    _benches: dict[str, Bench] = field(default_factory=dict)
    _runners: dict[str, Runner] = field(default_factory=dict)
    _found: dict[tuple[str, str], Model] = field(default_factory=dict)

    @property
    def runs_folder(self) -> Path:
        """Where run folders are made. Unless it is asked for, that is never inside the project."""
        named = self.out or os.environ.get("PAIRWATCH_RUNS")
        if not named and self.project and Path.cwd().is_relative_to(self.project.path):
            return cache_folder("runs")
        return Path(named or "runs").expanduser().absolute()

    def bench(self, run_folder: str) -> Bench:
        """Where that run's project is built, from one round to the next."""
        if not self.project:
            raise SetupError("This run is of a project, and the graph was built without one.")
        if run_folder not in self._benches:
            original = Path(run_folder, SNAPSHOT_FOLDER)
            native = find_toolchain(self.sandbox, self.compiler)
            self._benches[run_folder] = Bench(self.project, original, native)
        return self._benches[run_folder]

    def release(self, run_folder: str) -> None:
        """Removes what that run has built."""
        self._runners.pop(run_folder, None)
        if bench := self._benches.pop(run_folder, None):
            bench.close()

    def toolchain(self) -> Runner:
        """The compiler, in a sandbox that has passed its self-test. A project's is native."""
        return (find_toolchain if self.project else find_runner)(self.sandbox, self.compiler)

    def runner(self, run_folder: str) -> Runner:
        """The toolchain, found once a run: falling back on WebAssembly is slow."""
        if run_folder not in self._runners:
            self._runners[run_folder] = self.toolchain()
        return self._runners[run_folder]

    def server(self, role: str) -> str | None:
        """The address of the role's own Ollama server, if it has one."""
        return self.servers.get(role) or os.environ.get(f"PAIRWATCH_{role.upper()}_HOST")

    def model(self, role: str, choice: str | BaseChatModel) -> Model:
        """As last found, so that a server's hiccup falls on a call, which is tried again."""
        known = self._found.get((role, choice)) if isinstance(choice, str) else None
        if known and not (known.server and known.server.has_died):
            return known
        return self.find_model(role, choice)

    def find_model(self, role: str, choice: str | BaseChatModel) -> Model:
        """The chosen model, on the role's server."""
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


def _allowed(given: bool | None, variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true", "yes") if given is None else given
