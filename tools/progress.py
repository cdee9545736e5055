"""Where a conversation stands: one fold of its events, for runs, resume, replay and scores."""

from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from .errors import InputError
from .findings import Finding, Verdict
from .health.monitor import Monitor
from .health.thresholds import Thresholds
from .results import SMOKE_TEST
from .transcripts.events import (
    Attempt,
    Comparison,
    Dispute,
    Ended,
    Event,
    Intervention,
    Judgement,
    Message,
    Observation,
    Outcome,
    Setup,
    Usage,
)
from .transcripts.run_folder import RunFolder
from .transcripts.transcript import Transcript


class Ladder(BaseModel):
    """What has been spent since the last gain."""

    reprompts: dict[str, int] = {}
    restarts: int = 0
    futile_repairs: int = 0  # Of any draft.


class Progress(BaseModel):
    """Give it each event with `apply`. It is plain data, so a checkpoint can hold it."""

    # The monitor's surroundings, which no checkpoint needs to repeat. Scores need no monitor.
    task: str = Field(default="", exclude=True)
    prompts: dict[str, str] = Field(default={}, exclude=True)
    embeddings: Any = Field(default=None, exclude=True)
    watched: bool = Field(default=True, exclude=True)
    setup: Setup = Setup()

    last: Message | None = None
    given: list[str] = []  # The program that the user brought, and each mechanical fix of it.
    latest: Attempt | None = None
    base: Attempt | None = None  # What the next repair starts from: the best since the last draft.
    best: Attempt | None = None
    gained_at: int = 0
    futile_repairs: int = 0  # Of the base.
    note: str | None = None  # The Designer's reply about the base, once it has been asked.
    proposal: str | None = None  # Its reply with tests.
    references: list[str] = []  # Its replies with a solution of its own.
    inputs: str | None = None  # Its reply with awkward inputs.
    comparison: Comparison | None = None
    compared: int = 0  # The message after which that was made.
    accepted: bool = False  # The run has ended once with a program that will do.

    memory: dict[str, Any] = {}
    verdict: Verdict = Verdict()  # On message `read`.
    read: int = 0
    judged: int = 0
    reported: list[Finding] = []  # Of the last message.
    episodes: dict[str, Finding] = {}

    pending: list[Intervention] = []  # Made, and their outcomes not yet known.
    ladder: Ladder = Ladder()
    escalated: bool = False
    guidance: str = ""  # From a person.

    uses: dict[str, int] = {}  # Replies so far, by the name of their prompt.
    rounds: int = 0
    draft_tokens: int = 0  # What the last draft took.
    overruns: dict[str, int] = {}  # By role: the tokens of its longest reply that ran out of room.
    shortages: dict[str, str] = {}  # By role: why its last reply did, in words for the user.
    quirks: dict[str, list[str]] = {}  # By role.
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0

    @classmethod
    def of(cls, transcript: Transcript, **surroundings: Any) -> "Progress":
        """Where the transcript ends."""
        progress = cls(task=transcript.header.task, setup=setup_of(transcript), **surroundings)
        for event in transcript.events:
            progress.apply(event)
        return progress

    def as_data(self) -> dict[str, Any]:
        """For a checkpoint. Every step stores one, so what has its default is left out."""
        data = self.model_dump(mode="json", exclude={"memory"}, exclude_defaults=True)
        return data | {"memory": self._memory()}

    def apply(self, event: Event) -> None:
        """Take account of the next event."""
        self.seconds = max(self.seconds, event.elapsed)
        if self.follows_the_verdict(event):
            self.observe()
        match event:
            case Message():
                self._hear(event)
            case Attempt():
                self._weigh(event)
            case Comparison():
                self._compare(event)
            case Ended():
                self.accepted |= event.status in ("solved", "unverified")
            case Observation():
                self.reported = event.findings
                self.episodes |= {f"{f.kind} {f.role} {f.at}": f for f in event.findings}
            case Judgement():
                self._spend(event.usage)
                self.judged = event.at
                if event.verdict and self.watched:
                    self.verdict = self._monitor.weigh(event.verdict, event.reason)
            case Intervention():
                self._climb(event)
            case Outcome():
                self.pending = [each for each in self.pending if each.at != event.at]
            case Setup():
                self.memory, self.setup = self._memory(), event
                vars(self).pop("_monitor", None)
            case _:
                pass

    def follows_the_verdict(self, event: Event) -> bool:
        """The monitor reads a message after its tests and fixes. A resume may come in between."""
        if event.type == "ended":
            return event.status != "error"
        return event.type not in ("attempt", "setup") and not (
            event.type == "intervention" and self.untested
        )

    def observe(self) -> Observation | None:
        """Have the monitor read the last message, once. Returns any findings not yet recorded."""
        last, latest = self.last, self.latest
        if last and self.watched and self.read != last.number:
            result = latest.result if latest and latest.at == last.number else None
            self.verdict = self._monitor.observe(last.as_langchain(), result=result, at=last.number)
            self.read = last.number
        if self.verdict.findings in ([], self.reported):
            return None
        verdict = self.verdict
        return Observation(
            at=self.read, findings=verdict.findings, action=verdict.action, reason=verdict.reason
        )

    @property
    def messages(self) -> int:
        """The number of the last one."""
        return self.last.number if self.last else 0

    @property
    def findings(self) -> list[Finding]:
        """Every episode that has been recorded, in order."""
        return sorted(self.episodes.values(), key=lambda each: each.at)

    @property
    def untested(self) -> bool:
        """Whether the Programmer's last reply has yet to be checked."""
        is_reply = self.last is not None and self.last.role == "programmer"
        return is_reply and (self.latest is None or self.latest.at < self.messages)

    @property
    def intervention(self) -> Intervention | None:
        """What has been done about the last message, if anything."""
        return next((each for each in self.pending[-1:] if each.at == self.messages), None)

    @property
    def looks_right(self) -> bool:
        """Whether the base will do, or fails nothing that a model may be shown."""
        if self.base is None or self.base.result.doubt:
            return False
        shown = [test.verdict for test in self.base.result.tests if not test.hidden]
        return self.answers(self.base) or set(shown) == {"passed"}

    @property
    def uncompared(self) -> bool:
        """Whether the base, or the Designer's material to check it with, is new."""
        last, base = self.last, self.base
        if not (last and base and self.looks_right and self.references):
            return False
        is_news = base.at == last.number or last.purpose in ("reference", "inputs")
        return is_news and self.compared < last.number

    def dispute(self, attempt: Attempt | None) -> Dispute | None:
        """The input, if any, on which the attempt crashes or parts from the references."""
        found = self.comparison
        return found.dispute if found and attempt and found.at == attempt.at else None

    def works(self, attempt: Attempt) -> bool:
        """Whether it passes the user's tests or, if there are none, builds and runs."""
        result = attempt.result
        if self.setup.verifies or result.trusted:
            return result.trusted
        # A model's tests may be wrong, or starve a game of input; none excuses a crash.
        crashed = any(test.verdict in ("crash", "sanitizer") for test in result.tests)
        return SMOKE_TEST in result.passed_names and not crashed

    def awaits_change(self, attempt: Attempt) -> bool:
        """Whether this is still the given program, of which a change was asked."""
        return self.setup.wants_change and (attempt.program or "").strip() in self.given

    def answers(self, attempt: Attempt) -> bool:
        """Whether the attempt would do as the run's result."""
        return self.works(attempt) and not self.awaits_change(attempt)

    @cached_property
    def _monitor(self) -> Monitor:
        limits = Thresholds.model_validate(self.setup.thresholds)
        options = {"embeddings": self.embeddings, "prompts": self.prompts, "state": self.memory}
        return Monitor(self.task, thresholds=limits, **options)

    def _memory(self) -> dict[str, Any]:
        return self._monitor.state if "_monitor" in vars(self) else self.memory

    def _spend(self, usage: Usage) -> None:
        self.input_tokens += usage.input_tokens
        self.output_tokens += usage.output_tokens

    def _hear(self, message: Message) -> None:
        self.last, self.verdict, self.reported = message, Verdict(), []
        self.uses[message.prompt] = self.uses.get(message.prompt, 0) + 1
        usage, goal = message.usage or Usage(), message.purpose
        self._spend(usage)
        self._size_up(message, usage.output_tokens)
        if goal == "tests":
            self.proposal = message.answer
        elif goal == "reference":
            self.references.append(message.answer)
        elif goal == "inputs":
            self.inputs = message.answer
        elif goal == "note":
            # Of a reply that is all thinking, only the conclusion is advice.
            said = message.answer
            self.note = said if said == message.content else said.strip().rpartition("\n\n")[2]
        elif goal == "draft":
            self.rounds += 1
            self.base, self.futile_repairs, self.draft_tokens = None, 0, usage.output_tokens
        else:
            self.rounds += 1
            self.futile_repairs += 1
            self.ladder.futile_repairs += 1

    def _size_up(self, message: Message, tokens: int) -> None:
        role = message.role
        if message.quirks:
            self.quirks[role] = message.quirks
        self.shortages.pop(role, None)
        if message.limit:
            self.overruns[role] = max(self.overruns.get(role, 0), tokens)
            self.shortages[role] = (
                f"The {role.title()}'s last reply ran out of room after {tokens} tokens. "
                f"Raise {message.limit}."
            )

    def _weigh(self, attempt: Attempt) -> None:
        self.latest = attempt
        self.note = self.note if attempt.unplaced else None
        if attempt.program is None:
            return
        if attempt.at == 0:
            self.base = self.best = attempt
            self.given.append(attempt.program.strip())
            if self.watched and not attempt.program:  # A project, as yet unchanged.
                self._monitor.start_from(attempt.result)
            return

        def standing(each: Attempt) -> tuple[bool, tuple[int, ...]]:
            return self.answers(each), each.result.fine_rank

        if self.best is None or standing(attempt) > standing(self.best):
            self.best, self.gained_at, self.ladder = attempt, attempt.at, Ladder()
        base, goal = self.base, self.last and self.last.purpose
        replaces_given = base and self.awaits_change(base)
        if replaces_given and self.awaits_change(attempt):
            return
        if base is None or replaces_given or standing(attempt) > standing(base):
            self.base, self.futile_repairs = attempt, 0
            self.ladder.futile_repairs *= goal == "draft"
        elif standing(attempt) == standing(base) or goal == "chat":
            self.base = attempt

    def _compare(self, comparison: Comparison) -> None:
        """A second passing program replaces the first only if it settles the dispute."""
        self.compared, base = self.messages, self.base
        if base and self.dispute(self.best) and self.best and base.at != self.best.at:
            if comparison.dispute and self.answers(self.best):
                self.base = self.best
                return
            self.best = base if self.answers(base) else self.best
        self.comparison = comparison

    def _climb(self, intervention: Intervention) -> None:
        self.pending.append(intervention)
        action, ladder = intervention.action, self.ladder
        if action == "reprompt":
            ladder.reprompts[intervention.role] = ladder.reprompts.get(intervention.role, 0) + 1
            if intervention.cause == "regression":
                self.base = self.best  # The advice is to go back to it.
            return
        if self.watched:
            self._monitor.restart(same_agents=action == "restart")
        self.note, self.futile_repairs = None, 0
        if action == "restart":
            ladder.restarts += 1
            # Someone who brings a program wants it mended, not replaced.
            self.base = self.best if self.given else None
            return
        self.base, self.ladder = self.best, Ladder()
        if action == "escalate":
            self.escalated, self.quirks = True, {}
        self.guidance = intervention.advice or self.guidance


def setup_of(transcript: Transcript) -> Setup:
    """What a run began under. Studies, and format version 1, have it only in `settings.json`."""
    header, source = transcript.header, Path(transcript.source)
    if header.setup or not header.protocol:
        return header.setup or Setup()
    try:
        stored = RunFolder(source if source.is_dir() else source.parent).read_settings()
    except InputError:
        return Setup()  # The transcript was copied out of its folder.
    task, given = stored.get("task") or {}, stored.get("given")
    verifies = not task or (bool(task.get("tests")) and not task.get("proposed"))
    return Setup.of(stored.get("thresholds", {}), verifies, given, stored.get("change", ""))
