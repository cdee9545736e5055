"""One visit to a node: its typed view of the run, and the wrapper that makes a function a node."""

import asyncio
import hashlib
import inspect
import secrets
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.config import get_config
from langgraph.runtime import get_runtime

from ..tools.errors import InputError, PairwatchError
from ..tools.models.background import run_blocking
from ..tools.models.model import CONTEXT_SIZE, Model, Sampling
from ..tools.stopwatch import Phase, Stopwatch
from ..tools.transcripts import read_transcript
from ..tools.transcripts.events import Event, Judgement, Message
from ..tools.transcripts.run_folder import RunFolder
from ..tools.versions import FORMAT_VERSION, refuse_newer
from .context import Context, Role
from .host import Host
from .policy import Decision, fail, next_turn
from .run import Bookmark
from .state import State

_Update = dict[str, Any]
_LEAST_SECONDS = 0.001  # Added to what is left, so that rounding leaves none over.
# A model's call is reading until its first token comes.
_PHASES: dict[str, Phase] = {
    **dict.fromkeys(("designer", "programmer", "judge"), "reading"),
    **dict.fromkeys(("tools", "check", "fix", "compare"), "testing"),
}


class Visit:
    """A node changes these attributes, and `update` hands the changes to LangGraph."""

    def __init__(self, state: State, host: Host) -> None:
        runtime, bookmark = get_runtime(Context), own_bookmark(state)
        self.host, self.state, self.emit = host, state, runtime.stream_writer
        self.said: list[BaseMessage] = []
        self.output: _Update = {}
        folder = RunFolder(bookmark.folder).at_size(bookmark.size)
        self.context = host.context(runtime.context, folder)
        self.run = host.run(folder, self.context)
        self.run.small, self.progress = bookmark.small, self.run.progress
        self.run.stopwatch = Stopwatch(bookmark.spent)
        self.decision = Decision.model_validate(state["decision"])
        self._key, self._is_cancelled = bookmark.key, False
        self._origin = time.monotonic() - max(bookmark.seconds, self.progress.seconds)
        if bookmark.version < FORMAT_VERSION:
            self._key = secrets.token_hex(16)
            folder.admit(thread_id(), self._key)
            if self.decision.action in ("designer", "programmer") and not self.progress.untested:
                self.decision = next_turn(self.run, self.context)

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
        """None if time has no budget."""
        limit = self.context.max_seconds
        return None if limit is None else max(0.0, limit - self.elapsed) + _LEAST_SECONDS

    @property
    def may_fix(self) -> bool:
        """Whether pairwatch may try changes of its own."""
        return self.context.rules.fixes if self.context.fixes is None else self.context.fixes

    def record(self, event: Event) -> None:
        """Take account of an event, append it to the transcript and stream it."""
        if self._is_cancelled:  # A thread cannot be ended, and the run may have gone on without it.
            raise asyncio.CancelledError
        if isinstance(event, Message | Judgement) and event.usage and event.usage.cached:
            self._origin -= event.usage.seconds
        event.elapsed = self.elapsed
        self.run.record(event)
        self.emit(event.model_dump(mode="json"))

    def model(self, role: Role) -> Model:
        """Who plays the role now, with what the run has learnt of it in any role."""
        part, settings = self.run.part(role, self.context), self.run.stored
        seat = self.host.seat(part, self.context)
        model = self.host.model(seat, self.context.choice(part) or settings[part])
        for other, quirks in self.progress.quirks.items():
            played = self.run.part(other, self.context)
            is_namesake = settings.get(played) == model.name and not model.instance
            has_its_server = self.host.server(played) == self.host.server(seat)
            if played == part or (is_namesake and has_its_server):
                model.quirks.update(quirks)
        return model

    def replace_model(self, name: str, other: str) -> None:
        """Give `other` every part of the default model `name`, here and in the run's folder."""
        stored = self.run.stored
        for part in self.context.parts:
            if not self.context.choice(part) and stored[part] == name:
                self.run.note_model(
                    part, self.host.find_model(self.host.seat(part, self.context), other)
                )
        self.run.folder.write_settings(stored)

    def sampling(self, role: Role, prompt: str, model: Model, later: int = 0) -> Sampling:
        """The role's settings, with a seed for this call, and more room after a reply ran out."""
        # The nth draft has the same seed under every protocol, which makes them comparable.
        count = self.progress.uses.get(prompt, 0) + later
        seed = zlib.crc32(f"{self.run.stored['seed']} {prompt} {count}".encode()) >> 1
        sampling = self.context.sampling(role, seed)
        if (endpoint := model.endpoint) and endpoint.context:
            # Such a server is not sent the setting, which can then only ask for less.
            chosen = sampling.context_size if sampling.context_size != CONTEXT_SIZE else 2**20
            sampling = replace(sampling, context_size=min(endpoint.context, chosen))
        limit = self.context.max_tokens
        sampling = sampling.within(None if limit is None else limit - self.progress.output_tokens)
        return sampling.grown(2 * self.progress.overruns.get(role, 0))

    @contextmanager
    def working(self, phase: Phase | None) -> Iterator[None]:
        """An error of ours sends the run to its end. Ctrl-C or a pause ends its early requests."""
        try:
            with self.run.stopwatch.timing(phase):
                yield
        except (PairwatchError, OSError) as error:
            self._fail(error)
        except BaseException:
            self._is_cancelled = True
            self.run.ahead.cancel()
            raise

    def _fail(self, error: Exception) -> None:
        """Send the run to its end, with its best program."""
        reason = str(error)
        if isinstance(error, OSError):
            reason = f"{error.filename or self.run.folder.path}: {error.strerror or error}."
        self.decision = fail(self.run, self.context, error, reason)

    def update(self) -> dict[str, Any]:
        parts: _Update = {"run": self.run.bookmark(self._key, self.elapsed)}
        if (folder := str(self.run.folder.path)) != self.state["run"]["folder"]:  # A fork.
            parts["run_dir"] = folder
        if (decision := self.decision.model_dump(mode="json")) != self.state["decision"]:
            parts["decision"] = decision
        return parts | self.output | ({"messages": self.said} if self.said else {})


# Not a RunnableLambda, which would trace each step a second time, at a fifth of a step's cost.
class Node(Runnable[State, _Update]):
    """Serves both `invoke` and `ainvoke`, whether or not `work` is async."""

    def __init__(self, name: str, work: Callable[[Visit], Any], host: Host) -> None:
        self.name, self._work, self._host = name, work, host
        self._phase: Phase | None = _PHASES.get(name)

    def invoke(self, input: State, config: RunnableConfig | None = None, **_: Any) -> _Update:
        visit = Visit(input, self._host)
        with visit.working(self._phase):
            if inspect.iscoroutine(pending := self._work(visit)):
                run_blocking(pending)
        return visit.update()

    async def ainvoke(
        self, input: State, config: RunnableConfig | None = None, **_: Any
    ) -> _Update:
        """Async work stays in this task, so that cancelling the run closes the model's stream."""
        visit = await asyncio.to_thread(Visit, input, self._host)
        with visit.working(self._phase):
            is_async = inspect.iscoroutinefunction(self._work)
            await (self._work(visit) if is_async else asyncio.to_thread(self._work, visit))
        return visit.update()


def thread_id() -> str:
    return str(get_config().get("configurable", {}).get("thread_id", ""))


def delivery_mark(host: Host, program: str) -> Path | None:
    """Under a parent graph, the file that notes for which task this node gave this program."""
    place = get_config().get("configurable", {}).get("checkpoint_ns", "")
    nodes = [part.partition(":")[0] for part in place.split("|")[:-1]]
    name = hashlib.sha256(ascii([thread_id(), nodes, program]).encode()).hexdigest()
    return host.runs_folder / ".delivered" / name if nodes else None


def own_bookmark(state: State) -> Bookmark:
    """The state's `run`, unless an update of the state has pointed it at someone else's."""
    refuse_newer("The checkpoint", state["run"].get("version", 1))
    bookmark = Bookmark.model_validate(state["run"])
    folder = RunFolder(bookmark.folder)
    if folder.admits(thread_id(), bookmark.key):
        return bookmark
    # An older checkpoint has no key, and shows that the run is its own by knowing what was said.
    with suppress(InputError):
        transcript = read_transcript(folder.path)
        known = {message.text for message in state.get("messages", [])}
        is_old = max(bookmark.version, transcript.header.version) < FORMAT_VERSION
        if is_old and all(each.content in known for each in transcript.messages[:1]):
            return bookmark
    raise InputError(
        "The state's `run` does not name a run folder of this thread: it has been removed, or "
        "another thread began it. Start the task again."
    )
