"""A node's typed view of the run."""

import time
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.runtime import get_runtime

from ..tools.errors import SetupError
from ..tools.models.model import CONTEXT_SIZE, Model, Sampling
from ..tools.progress import Progress
from ..tools.runners.runner import Runner
from ..tools.transcripts import read_transcript
from ..tools.transcripts.events import Attempt, Event, Judgement, Message
from ..tools.transcripts.run_folder import RunFolder
from ..tools.versions import FORMAT_VERSION
from .context import Context, Role, parse_context
from .host import Host
from .policy import Decision, conclude, is_done, next_turn
from .run import SMALL_BELOW, Run
from .state import State


class Visit:
    """A node changes these attributes, and `update` hands the changes to LangGraph."""

    def __init__(self, state: State, host: Host) -> None:
        runtime = get_runtime(Context)
        self.host, self.state, self.emit = host, state, runtime.stream_writer
        self.said: list[BaseMessage] = []
        self.output: dict[str, Any] = {}
        self.run = Run.from_state(state)
        # A run that is resumed after a question need not be given its context again.
        self.context = runtime.context or parse_context(self.run.settings)
        self.decision = Decision.model_validate(state["decision"])
        unstored = {"prompts": self.context.templates, "embeddings": host.embeddings}
        if self.run.version == FORMAT_VERSION:
            unstored["task"] = self.run.task.statement
            self.progress = Progress.model_validate(state["progress"] | unstored)
        else:
            self._migrate(unstored)
        self._origin = time.monotonic() - self.progress.seconds

    def _migrate(self, unstored: dict[str, Any]) -> None:
        """An older checkpoint is rebuilt from its transcript, as a resumed run is."""
        self.progress = Progress.of(read_transcript(self.folder.path), **unstored)
        self.run.version, self.output["request"] = FORMAT_VERSION, self.run.stored_once()
        if self.decision.action in ("designer", "programmer") and not self.progress.untested:
            self.decision = next_turn(self.run, self.progress, self.context)

    @property
    def history(self) -> list[BaseMessage]:
        """What the agents have said in this run."""
        count = self.progress.messages
        return [*self.state["messages"][-count:]] if count else []

    @property
    def elapsed(self) -> float:
        """Seconds that the run has worked. Waiting for a person, or being down, does not count."""
        return round(time.monotonic() - self._origin, 3)

    @property
    def seconds_left(self) -> float | None:
        """None if time has no budget. The extra millisecond keeps rounding from leaving some."""
        limit = self.context.max_seconds
        return None if limit is None else max(0.0, limit - self.elapsed) + 0.001

    @property
    def folder(self) -> RunFolder:
        """The run's folder; a copy of it if this is a fork from an earlier checkpoint."""
        folder = RunFolder(Path(self.run.folder)).at_size(self.run.size)
        self.run.folder = str(folder.path)
        return folder

    @property
    def runner(self) -> Runner:
        """What builds and runs this run's programs."""
        return self.host.runner(self.run.folder)

    def record(self, event: Event) -> None:
        """Take account of an event, append it to the transcript and stream it."""
        if isinstance(event, Message | Judgement) and event.usage and event.usage.cached:
            self._origin -= event.usage.seconds
        event.elapsed = self.elapsed
        self.progress.apply(event)
        folder = self.folder
        self.run.size = folder.append(event)
        if isinstance(event, Attempt) and event is self.progress.best and not self.run.baseline:
            folder.write("program.c", event.program or "")
        self.emit(event.model_dump(mode="json"))

    def part(self, role: str) -> str:
        """The setting that names the role's model now."""
        escalated = self.progress.escalated and self.context.escalate_to and role != "judge"
        return "escalate_to" if escalated else role

    def model(self, role: Role) -> Model:
        """Who plays the role now, with what the run has learnt of it in any role."""
        part, settings = self.part(role), self.run.settings
        model = self.host.model(part, self.context.choice(part) or settings[part])
        for other, quirks in self.progress.quirks.items():
            played = self.part(other)
            is_namesake = settings.get(played) == model.name and not model.instance
            if played == part or (
                is_namesake and self.host.server(played) == self.host.server(part)
            ):
                model.quirks.update(quirks)
        return model

    def replace_model(self, name: str, other: str) -> None:
        """Give `other` every part of the default model `name`, here and in the run's folder."""
        stored = self.folder.read_settings()
        for part in self.context.parts:
            if not self.context.choice(part) and self.run.settings[part] == name:
                model = self.host.find_model(part, other)
                self.run.settings[part] = stored[part] = other
                self.output["request"] = self.run.stored_once()
                stored["models"][part] |= {"name": other, "digest": model.digest}
                if model.billions and model.billions < SMALL_BELOW:
                    self.run.small.append(part)
        self.folder.write_settings(stored)

    def sampling(self, role: Role, prompt: str, model: Model) -> Sampling:
        """The role's settings, with a seed for this call, and more room after a reply ran out."""
        # The nth draft has the same seed under every protocol, which makes them comparable.
        count = self.progress.uses.get(prompt, 0)
        seed = zlib.crc32(f"{self.run.settings['seed']} {prompt} {count}".encode()) >> 1
        sampling = self.context.sampling(role, seed)
        if (endpoint := model.endpoint) and endpoint.context:
            # Such a server is not sent the setting, which can then only ask for less.
            chosen = sampling.context_size if sampling.context_size != CONTEXT_SIZE else 2**20
            sampling = replace(sampling, context_size=min(endpoint.context, chosen))
        limit = self.context.max_tokens
        sampling = sampling.within(None if limit is None else limit - self.progress.output_tokens)
        return sampling.grown(2 * self.progress.overruns.get(role, 0))

    def fail(self, error: Exception) -> None:
        """Send the run to its end, with its best program."""
        reason = str(error)
        if isinstance(error, OSError):
            reason = f"{error.filename or self.run.folder}: {error.strerror or error}."
        # Testing a program further is optional, and so is no reason to lose its pass.
        is_optional = self.context.rules.ends_on_a_pass and is_done(self.progress)
        if is_optional and isinstance(error, SetupError):
            self.decision = conclude(self.progress, "exhausted", "")
            self.decision.reason += f" It could not be tested further: {reason}"
        else:
            self.decision = conclude(self.progress, "error", reason)

    def update(self) -> dict[str, Any]:
        """The parts of the state that have changed."""
        self.progress.seconds = self.elapsed
        parts = {
            "run": self.run.stored_each_step(),
            "progress": self.progress.as_data(),
            "decision": self.decision.model_dump(mode="json"),
        }
        changed = {key: value for key, value in parts.items() if value != self.state.get(key)}
        return changed | self.output | ({"messages": self.said} if self.said else {})
