"""Where a conversation stands: one fold of its events, for runs, resume, replay and scores."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..prompts import prompt_names
from .findings import Finding, Verdict
from .health.monitor import Monitor
from .health.thresholds import Thresholds
from .results import REPRODUCTION, SMOKE_TEST
from .stopwatch import Phase
from .transcripts import events
from .transcripts.events import Attempt, Event, Intervention, Message, Observation, Setup, Usage
from .transcripts.transcript import Transcript
from .workspace.workspace import Changes


@dataclass
class SinceGain:
    reprompts: dict[str, int] = field(default_factory=dict)
    restarts: int = 0
    futile_repairs: int = 0  # Of any draft.


class Progress:
    """Give it each event with `apply`. Scores need no monitor, and so are not `watched`."""

    def __init__(
        self,
        task: str = "",
        setup: Setup | None = None,
        prompts: dict[str, str] | None = None,
        embeddings: Any = None,
        watched: bool = True,
    ) -> None:
        self.task, self.setup, self.watched = task, setup or Setup(), watched
        self.prompts, self.embeddings = prompts or {}, embeddings

        self.last: Message | None = None
        self.given: list[Changes] = []  # What the user brought, and each mechanical fix of it.
        self.first: Attempt | None = None  # The same, as it was tested.
        self.latest: Attempt | None = None
        self.base: Attempt | None = None  # For a repair: the best since the last draft.
        self.best: Attempt | None = None
        self.gained_at = 0
        self.futile_repairs = self.proofreadings = 0  # Of the base, and in all.
        self.note: str | None = None  # The Designer's reply about the base, once it has been asked.
        self.proposal: str | None = None  # Its reply with tests.
        self.references: dict[int, str] = {}  # Its replies with a solution of its own, by message.
        self.has_cut_reference = False
        self.tested_reference = 0  # The message of the last.
        self.to_translate: events.Reference | None = None  # The last that passes, in Python.
        self.sources: dict[int, int] = {}  # For each draft that translates one, its message.
        self.inputs: str | None = None  # Its reply with a generator.
        self.comparisons: dict[
            int, events.Comparison
        ] = {}  # The last of each program, by its message.
        self.compared = -1  # The message after which the base's was made.
        self.rivals: dict[int, Attempt] = {}  # Of each draft, the best program that passes.
        self.drafts: list[int] = []  # The messages that began afresh.
        self._origins: dict[int, int] = {}  # For each message, the draft that it goes back to.
        self.failing: list[str] = []  # Inputs that have broken a program.
        self.doubted_in: int | None = None  # The round in which the best was first disputed.
        self.reproductions: list[events.Reproduction] = []
        self.steps: list[Message] = []  # The tool calls of the turn under way, and their results.
        self.speaker = ""  # The agent who spoke last.
        self.restarted_at = 0
        self.ending: events.RunStatus | None = None  # Unless anything has happened since.
        self.accepted = False  # The run has ended once with a program that will do.

        self.verdict = Verdict()  # On message `read`.
        self.read = self.judged = 0
        self.reported: list[Finding] = []  # Of the last message.
        self.episodes: dict[str, Finding] = {}
        self._memory: dict[str, Any] = {}

        self.pending: list[Intervention] = []  # Made, and their outcomes not yet known.
        self.since_gain = SinceGain()
        self.escalated = False
        self.guidance = ""  # From a person.

        self.uses: dict[str, int] = {}  # Replies so far, by the name of their prompt.
        self.rounds = self.input_tokens = self.output_tokens = 0
        self.seconds, self.unused_tokens = 0.0, 0
        self.spent: dict[Phase, float] = {}  # Seconds, up to the last ending.
        self.draft_tokens = 0  # What the last draft took.
        # By role: the tokens of its longest reply that ran out of room, why its last reply did, and
        # what calls have shown of its model.
        self.overruns: dict[str, int] = {}
        self.shortages: dict[str, str] = {}
        self.quirks: dict[str, list[str]] = {}

    @classmethod
    def of(cls, transcript: Transcript, **surroundings: Any) -> "Progress":
        """Where the transcript ends."""
        progress = cls(transcript.header.task, transcript.header.setup, **surroundings)
        for event in transcript.events:
            progress.apply(event)
        return progress

    def apply(self, event: Event) -> None:
        self.seconds, self.ending = max(self.seconds, event.elapsed), None
        if self.follows_the_verdict(event):
            self.observe()
        match event:
            case Message():
                self._add_message(event)
            case Attempt():
                self._add_attempt(event)
            case events.Reference():
                self.tested_reference = event.at
                self.to_translate = event if event.python else self.to_translate
            case events.Reproduction():
                self.reproductions.append(event)
                if self.reproduction and self.base:  # Its failure is what there is to repair.
                    self.base = self.base.model_copy(update={"result": event.result})
            case events.Comparison():
                self._add_comparison(event)
            case events.Ended():
                self.ending = event.status
                self.accepted |= event.status in ("solved", "unverified") and not event.cut_short
                self.unused_tokens += event.unused_tokens
                for phase, seconds in event.spent.items():
                    self.spent[phase] = round(self.spent.get(phase, 0) + seconds, 3)
            case Observation():
                self.reported = event.findings
                self.episodes |= {f"{f.kind} {f.role} {f.at}": f for f in event.findings}
            case events.Judgement():
                self._spend(event.usage)
                self.judged = event.at
                if event.verdict and self.watched:
                    self.verdict = self._monitor.weigh(event.verdict, event.reason)
            case Intervention():
                self._add_intervention(event)
            case events.Outcome():
                self.pending = [each for each in self.pending if each.at != event.at]
            case Setup():
                self.setup, earlier = event, vars(self).pop("_monitor", None)
                self._memory = earlier.state if earlier else self._memory

    def follows_the_verdict(self, event: Event) -> bool:
        """The monitor reads a message after its tests and fixes. A resume may come in between."""
        if event.type == "ended":
            return event.status != "error"
        is_early = event.type == "intervention" and self.untested
        return event.type not in ("attempt", "setup") and not is_early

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
        if self.last is None or self.steps:
            return False
        if self.last.purpose == "reference":
            return self.tested_reference < self.messages
        if self.last.purpose == "reproduce":
            return all(each.at < self.messages for each in self.reproductions)
        return self.speaker == "programmer" and (not self.latest or self.latest.at < self.messages)

    @property
    def unanswered(self) -> list[dict[str, Any]]:
        """The tool calls that have no result yet. Some models give every call the same id."""
        calls = [call for each in self.steps for call in each.tool_calls]
        return calls[sum(bool(each.tool_call_id) for each in self.steps) :]

    @property
    def reproduction(self) -> events.Reproduction | None:
        """The Designer's test, if it has written one that fails on the code as it was given."""
        return next((each for each in self.reproductions if each.result.status == "failed"), None)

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
        if not (self.base and self.looks_right) or self.compared >= self.messages:
            return False
        is_material = self.last is not None and self.last.purpose in ("reference", "inputs")
        return is_material or self.base.at == self.messages

    def comparison(self, attempt: Attempt | None) -> events.Comparison | None:
        return attempt and self.comparisons.get(attempt.at)

    def dispute(self, attempt: Attempt | None) -> events.Dispute | None:
        """The input, if any, on which the attempt crashes or parts from independent solutions."""
        found = self.comparison(attempt)
        return found.dispute if found else None

    def witnesses(self, attempt: Attempt) -> list[Attempt]:
        """The best rival from each other draft. A repair or a translation is not independent."""
        passing = [*self.rivals.values(), *filter(self.answers, filter(None, [self.base]))]
        by_draft = {self._origin(each): each for each in reversed(passing)}
        by_draft.pop(self._origin(attempt), None)
        return [each for each in by_draft.values() if not self.source(each)]

    def source(self, attempt: Attempt) -> int | None:
        """The message with the reference that the attempt's draft translates, if it does."""
        return self.sources.get(self._origin(attempt))

    def works(self, attempt: Attempt) -> bool:
        """Whether it passes the user's tests or, if there are none, builds and runs."""
        result = attempt.result
        if self.setup.verifies or result.trusted:
            return result.trusted
        # A model's tests may be wrong, or starve a game of input; none excuses a crash.
        crashed = any(test.verdict in ("crash", "sanitizer") for test in result.tests)
        failed = [test.name for test in result.tests if test.verdict != "passed"]
        return failed == [REPRODUCTION] or (SMOKE_TEST in result.passed_names and not crashed)

    def awaits_change(self, attempt: Attempt) -> bool:
        """Whether this is still the given program, of which a change was asked."""
        return self.setup.wants_change and _bare(attempt.files or {}) in self.given

    def answers(self, attempt: Attempt) -> bool:
        """Whether the attempt would do as the run's result."""
        return self.works(attempt) and not self.awaits_change(attempt)

    def would_build_on(self, attempt: Attempt) -> bool:
        """Whether the attempt would become the base of the next repair."""
        if self.base is None or not attempt.at:
            return True
        if attempt.handed_in:
            return self.answers(attempt) or not self.answers(self.base)
        if self.awaits_change(self.base):
            return not self.awaits_change(attempt)
        new, old = self._standing(attempt), self._standing(self.base)
        is_chat = self.last is not None and self.last.purpose == "chat"
        return is_chat or new > old or (new == old and not self._is_idle(attempt))

    @cached_property
    def _monitor(self) -> Monitor:
        limits = Thresholds.model_validate(self.setup.thresholds)
        advice = {name: text for name, text in self.prompts.items() if name in prompt_names()}
        options = {"embeddings": self.embeddings, "prompts": advice, "state": self._memory}
        return Monitor(self.task, thresholds=limits, **options)

    def _origin(self, attempt: Attempt | None) -> int:
        return self._origins.get(attempt.at, 0) if attempt else 0

    def _spend(self, usage: Usage) -> None:
        self.input_tokens += usage.input_tokens
        self.output_tokens += usage.output_tokens

    def _add_message(self, message: Message) -> None:
        self.last, self.verdict, self.reported = message, Verdict(), []
        self.uses[message.prompt] = self.uses.get(message.prompt, 0) + 1
        usage, goal = message.usage or Usage(), message.purpose
        origin = message.number if goal == "draft" else self._origin(self.base)
        self._origins[message.number] = origin
        self._spend(usage)
        self._note_limits(message, usage.output_tokens)
        if not message.tool_call_id:
            is_same_turn = goal == "look" and message.role == self.speaker
            self.steps, self.speaker = self.steps if is_same_turn else [], message.role
        if goal == "look":
            self.steps.append(message)
        elif goal == "reproduce":
            pass
        elif goal == "tests":
            self.proposal = message.answer
        elif goal == "reference":
            self.references[message.number] = message.answer
            self.has_cut_reference |= message.is_cut_off
        elif goal == "inputs":
            self.inputs = message.answer
        elif goal == "note":
            # Of a reply that is all thinking, only the conclusion is advice.
            said = message.answer
            self.note = said if said == message.content else said.strip().rpartition("\n\n")[2]
        elif goal == "proofread":
            self.rounds, self.proofreadings = self.rounds + 1, self.proofreadings + 1
        elif goal == "draft":
            self.rounds += 1
            self.drafts.append(message.number)
            if message.prompt == "translate" and self.to_translate:
                self.sources[message.number] = self.to_translate.at
            self.base, self.futile_repairs, self.draft_tokens = None, 0, usage.output_tokens
        else:
            self.rounds += 1
            self.futile_repairs += 1
            self.since_gain.futile_repairs += 1

    def _note_limits(self, message: Message, tokens: int) -> None:
        role = message.role
        if message.quirks:
            self.quirks[role] = message.quirks
        self.shortages.pop(role, None)
        if message.limit:
            self.overruns[role] = max(self.overruns.get(role, 0), tokens)
            cause = f"The {role.title()}'s last reply ran out of room after {tokens} tokens."
            self.shortages[role] = f"{cause} Raise {message.limit}."

    def _add_attempt(self, attempt: Attempt) -> None:
        if attempt.handed_in:
            self.futile_repairs = self.since_gain.futile_repairs = 0
        self.latest = attempt
        may_replace = not attempt.handed_in or self.answers(attempt)
        if may_replace and self.comparisons.pop(attempt.at, None):  # It has been fixed since.
            self.compared = -1
            self.rivals.pop(attempt.at, None)
            self.best = attempt if self.best and self.best.at == attempt.at else self.best
        # An edit that did not fit, or broke the build of given code, says nothing of the advice.
        of_given = self.base if self.given else None
        broke = of_given and attempt.result.rank < min(of_given.result.rank, (2, 0))
        if not (attempt.unplaced or (broke and self.futile_repairs % 2)):
            self.note = None
        if attempt.files is None:
            return
        if attempt.at == 0:
            self.base = self.best = attempt
            self.first = self.first or attempt
            self.given.append(_bare(attempt.files))
            if self.watched and not attempt.files:  # A project, as yet unchanged.
                self._monitor.start_from(attempt.result)
            return

        if self.best is None or self._standing(attempt) > self._standing(self.best):
            self.best, self.gained_at, self.since_gain = attempt, attempt.at, SinceGain()
        if self.would_build_on(attempt):
            base, self.base = self.base, attempt
            is_first = not base or self.awaits_change(base)
            if is_first or (base and self._standing(attempt) > self._standing(base)):
                self.futile_repairs = 0
                if self.last and self.last.purpose != "draft":
                    self.since_gain.futile_repairs = 0

    def _standing(self, attempt: Attempt) -> tuple[bool, tuple[int, ...]]:
        return self.answers(attempt), attempt.result.fine_rank

    def _is_idle(self, attempt: Attempt) -> bool:
        """An edit of the user's own code is kept only if the tests get further with it."""
        if not (self.given and self.base) or self.answers(attempt):
            return False
        old, new = self.base.result, attempt.result
        if new.status == "failed" and old.places and new.places:
            before, after = old.places[0], new.places[0]
            return after.file == before.file and after.line <= before.line
        return new.feedback == old.feedback

    def _add_comparison(self, comparison: events.Comparison) -> None:
        """The base's comes last. The best is then an undisputed one from the largest group."""
        self.comparisons[comparison.at], base = comparison, self.base
        dispute = comparison.dispute
        if dispute and not dispute.is_variation and dispute.input not in self.failing:
            self.failing.append(dispute.input)
        if not base or base.at != comparison.at:
            return
        self.compared = self.messages
        if not self.answers(base):
            return

        def standing(each: Attempt) -> tuple[object, ...]:
            found = self.comparisons[each.at]
            trust = 0 if not found.dispute else -2 if found.dispute.stands else -1
            return each.result.fine_rank, trust, found.agreeing, found.inputs, -each.at

        ranked = sorted([*self.rivals.values(), base], key=standing, reverse=True)
        by_draft = {self._origin(each): each for each in reversed(ranked)}
        self.rivals = {each.at: each for each in by_draft.values()}
        self.base = self.best = ranked[0]
        if self.doubted_in is None and self.dispute(self.best):
            self.doubted_in = self.rounds

    def _add_intervention(self, intervention: Intervention) -> None:
        self.pending.append(intervention)
        action, spent = intervention.action, self.since_gain
        if action == "reprompt":
            spent.reprompts[intervention.role] = spent.reprompts.get(intervention.role, 0) + 1
            if intervention.cause == "regression":
                self.base = self.best  # The advice is to go back to it.
            return
        if self.watched:
            self._monitor.restart(same_agents=action == "restart")
        self.note, self.futile_repairs, self.steps = None, 0, []
        if action == "restart":
            spent.restarts, self.restarted_at = spent.restarts + 1, self.messages
            # Someone who brings a program wants it mended, not replaced.
            self.base = self.best if self.given else None
            return
        is_handed_in = self.base and self.base.handed_in and self.base.at == self.messages
        self.base, self.since_gain = self.base if is_handed_in else self.best, SinceGain()
        if action == "escalate":
            self.escalated, self.quirks = True, {}
        self.guidance = intervention.advice or self.guidance


def _bare(files: Changes) -> Changes:
    """Without what a fence, or a model's retyping, changes at a file's ends."""
    return {name: text and text.strip() for name, text in files.items()}
