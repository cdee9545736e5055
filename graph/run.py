"""What is fixed when a run starts."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

from ..tools.errors import InputError
from ..tools.progress import Progress
from ..tools.projects.baseline import Baseline
from ..tools.results import CheckResult
from ..tools.tasks import Task
from ..tools.tasks.loading import task_from_data
from ..tools.tasks.proposals import read_proposals
from ..tools.transcripts.events import Setup
from ..tools.transcripts.run_folder import RunFolder
from ..tools.versions import FORMAT_VERSION, refuse_newer
from .settings import Settings

# In billions of parameters. SmolLM2-1.7B returned the programs that it was shown all but unchanged.
SMALL_BELOW = 3

_REQUEST = {"task", "given", "change", "baseline"}


class Run(BaseModel):
    """`change` is a chat's request to alter the `given` program; the task's statement has it."""

    version: int = FORMAT_VERSION  # Of the whole checkpoint.
    task: Task
    given: str | None = None
    change: str = ""
    baseline: Baseline | None = None  # Set for a project, whose "programs" are diffs against it.
    settings: dict[str, Any] = {}  # The context, with the seed and the models' names filled in.
    small: list[str] = []  # The roles whose models are known to be small.
    folder: str = ""
    size: int = 0  # Of the transcript, in bytes, as this line of checkpoints knows it.

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> "Run":
        """The run as a checkpoint holds it. In format version 1, `run` holds the request too."""
        stored = state.get("request", {}) | state["run"]
        refuse_newer("The checkpoint", stored.get("version", 1))
        run = cls.model_validate(stored | {"task": _parsed_task(json.dumps(stored["task"]))})
        if run.task.cflags or run.baseline:
            run._refuse_edits(RunFolder(run.folder).read_settings())
        return run

    def _refuse_edits(self, stored: dict[str, Any]) -> None:
        """The caller of a served graph can update its state, but cannot write its run folder."""
        if self.task.cflags != stored["task"].get("cflags", ""):
            raise InputError("The task's cflags cannot be changed in the graph's state.")
        editable = (stored.get("baseline") or {}).get("editable")
        if self.baseline and self.baseline.editable != editable:
            raise InputError("A project's editable files cannot be changed in the graph's state.")

    def request(self) -> dict[str, Any]:
        """What was asked for. It may be large."""
        return self.model_dump(mode="json", include=_REQUEST)

    def stored_once(self) -> dict[str, Any]:
        """The state's `request`, which no later checkpoint repeats."""
        return self.request() | {"settings": self.settings}

    def stored_each_step(self) -> dict[str, Any]:
        """The state's `run`."""
        return self.model_dump(mode="json", exclude=_REQUEST | {"settings"})

    def setup(self, settings: Settings) -> Setup:
        """What the transcript has to know, to be read as it was live."""
        thresholds = settings.thresholds.model_dump(mode="json")
        verifies = self.task.verifies
        if self.baseline:
            verifies = not (self.baseline.passes and self.change)
        return Setup.of(thresholds, verifies, self.given, self.change)

    def starting_point(self, progress: Progress, afresh: bool) -> tuple[str, CheckResult]:
        """The diff of a project that the next reply builds on, and how that fared."""
        assert self.baseline
        # An exercise is written again from its stubs. A project goes back to its last gain.
        fresh = None if self.baseline.is_exercise else progress.best
        base = progress.base
        is_idle = base and fresh and base.result.feedback == fresh.result.feedback
        start = fresh if afresh or is_idle or not base else base
        if start:
            return start.program or "", start.result
        return self.given or "", self.baseline.result

    def tested_task(self, progress: Progress) -> Task:
        """The task, with any tests that the Designer proposed."""
        if not (tests := read_proposals(progress.proposal or "")):
            return self.task
        return Task(**dict(self.task) | {"tests": tests, "proposed": True})


@lru_cache(maxsize=8)  # Every node reads the task, which is slow to validate.
def _parsed_task(text: str) -> Task:
    return task_from_data(json.loads(text))
