"""A run, as its folder holds it. A checkpoint only points there, and so stays small."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from ..tools.models.ahead import Ahead
from ..tools.models.model import Model
from ..tools.progress import Progress
from ..tools.stopwatch import Phase, Stopwatch
from ..tools.targets.target import Target
from ..tools.tasks import Task
from ..tools.tasks.proposals import read_proposals
from ..tools.transcripts.events import Event, Setup
from ..tools.transcripts.run_folder import RunFolder
from ..tools.versions import FORMAT_VERSION
from .settings import Settings

# In billions of parameters. SmolLM2-1.7B returned the programs that it was shown all but unchanged.
SMALL_BELOW = 3


class Bookmark(BaseModel):
    """The state's `run`. A served graph's caller can rewrite it, so the folder checks its `key`."""

    version: int = 1  # Of the whole checkpoint.
    folder: str
    key: str = ""
    size: int = 0  # Of the transcript, in bytes, as this line of checkpoints knows it.
    seconds: float = 0.0
    small: list[str] = []
    spent: dict[Phase, float] = {}  # Since the run was started or resumed.


@dataclass
class Run:
    """`stored` is its `settings.json`: the context, the request, and the tools that it found."""

    folder: RunFolder
    stored: dict[str, Any]
    target: Target
    progress: Progress
    size: int
    small: list[str]  # The roles whose models are known to be small.
    ahead: Ahead = field(default_factory=Ahead)
    stopwatch: Stopwatch = field(default_factory=lambda: Stopwatch({}))

    @property
    def task(self) -> Task:
        """With any tests that the Designer proposed."""
        if not (tests := read_proposals(self.progress.proposal or "")):
            return self.target.task
        return Task(**dict(self.target.task) | {"tests": tests, "proposed": True})

    def record(self, event: Event) -> None:
        self.progress.apply(event)
        self.size = self.folder.append(event)

    def part(self, role: str, settings: Settings) -> str:
        """The setting that names the role's model now."""
        escalated = self.progress.escalated and settings.escalate_to and role != "judge"
        return "escalate_to" if escalated else role

    def about_model(self, role: str, settings: Settings) -> dict[str, Any]:
        """What has been noted of the model that plays the role now."""
        return self.stored.get("models", {}).get(self.part(role, settings), {})

    def note_model(self, part: str, model: Model) -> None:
        about: dict[str, Any] = {"name": model.name, "digest": model.digest}
        about |= {"server": model.address} if model.address else {}
        if server := model.server:
            about["server_version"] = " with ".join(filter(None, (server.version(), model.engine)))
        about |= {"engine": model.engine} if model.engine else {}
        about |= {"billions": model.billions} if model.billions else {}
        if model.endpoint and model.endpoint.context:
            about["context"] = model.endpoint.context
        self.stored[part], self.stored["models"][part] = model.name, about
        if model.billions and model.billions < SMALL_BELOW:
            self.small.append(part)

    def setup(self, settings: Settings) -> Setup:
        """What the transcript has to know, to be read as it was live."""
        target, thresholds = self.target, settings.thresholds.model_dump(mode="json")
        return Setup.of(thresholds, target.verifies, target.given is not None, target.change)

    def bookmark(self, key: str, seconds: float) -> dict[str, Any]:
        place = {"folder": str(self.folder.path), "size": self.size, "small": self.small}
        place["spent"] = self.stopwatch.spent
        return Bookmark(version=FORMAT_VERSION, key=key, seconds=seconds, **place).model_dump()
