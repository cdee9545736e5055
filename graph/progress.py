"""Where a run stands. It follows from the transcript's events alone, so it can be rebuilt."""

from pydantic import BaseModel

from ..tools.c.checker import SMOKE_TEST
from ..tools.health.findings import Finding
from ..tools.tasks import Case, Task
from ..tools.tasks.proposals import read_proposals
from ..tools.transcripts.events import (
    Attempt,
    Event,
    Intervention,
    Judgement,
    Message,
    Observation,
    Outcome,
    Usage,
)
from ..tools.transcripts.transcript import episodes
from .notes import designer_note
from .run import Run


def works(attempt: Attempt, run: Run) -> bool:
    """Whether it passes the user's tests or, if there are none, builds and runs."""
    result = attempt.result
    if run.task.verifies:
        return result.status == "passed"
    # A model's tests may expect the wrong output, or starve a game of input; none excuses a crash.
    crashed = any(test.verdict in ("crash", "sanitizer") for test in result.tests)
    return SMOKE_TEST in result.passed_names and not crashed


class Ladder(BaseModel):
    """The rungs used since the last gain."""

    reprompts: dict[str, int] = {}
    restarts: int = 0
    futile_repairs: int = 0  # Of any draft.


class Progress(BaseModel):
    """`base` is the program that the next repair starts from: the best since the last restart."""

    last: Message | None = None
    given: Attempt | None = None  # After any mechanical fix.
    latest: Attempt | None = None
    base: Attempt | None = None
    best: Attempt | None = None
    gained_at: int = 0
    futile_repairs: int = 0
    note: str | None = None  # The Designer's word on `base`; None until it has been asked.
    proposals: list[Case] = []

    findings: list[Finding] = []
    judgement: Judgement | None = None
    pending: list[Intervention] = []  # Made, and their outcomes not yet known.
    ladder: Ladder = Ladder()
    escalated: bool = False
    guidance: str = ""  # From a person.

    uses: dict[str, int] = {}  # Replies so far, by the name of their prompt.
    rounds: int = 0
    draft_tokens: int = 0  # What the last draft took.
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0

    @property
    def messages(self) -> int:
        """How many there have been."""
        return self.last.number if self.last else 0

    @property
    def reprompt(self) -> Intervention | None:
        """The re-prompt that the next message answers, if any."""
        made = self.pending[-1] if self.pending else None
        return made if made and made.action == "reprompt" and made.at == self.messages else None

    def task(self, run: Run) -> Task:
        """The run's task, with any tests that the Designer proposed."""
        if not self.proposals:
            return run.task
        return Task(**dict(run.task) | {"tests": self.proposals, "proposed": True})

    def answers(self, attempt: Attempt | None, run: Run) -> bool:
        """Whether the attempt would do as the run's result."""
        return attempt is not None and works(attempt, run) and not self.awaits_change(attempt, run)

    def awaits_change(self, attempt: Attempt, run: Run) -> bool:
        """Whether this is still the given program, of which a change was asked."""
        unchanged = {
            (each or "").strip() for each in (run.given, self.given and self.given.program)
        }
        return run.wants_change and (attempt.program or "").strip() in unchanged

    def apply(self, event: Event, run: Run) -> None:
        """Take account of the next event."""
        self.seconds = max(self.seconds, event.elapsed)
        match event:
            case Message():
                self._hear(event)
            case Attempt():
                self._weigh(event, run)
            case Observation():
                self.findings = episodes([*self.findings, *event.findings])
            case Judgement():
                self.judgement = event
                self._spend(event.usage)
            case Intervention():
                self._climb(event, run)
            case Outcome():
                self.pending = [each for each in self.pending if each.at != event.at]
            case _:
                pass

    def _spend(self, usage: Usage) -> None:
        self.input_tokens += usage.input_tokens
        self.output_tokens += usage.output_tokens

    def _hear(self, message: Message) -> None:
        self.last = message
        self.uses[message.prompt] = self.uses.get(message.prompt, 0) + 1
        self._spend(message.usage or Usage())
        if message.role == "programmer":
            self.rounds += 1
            self.futile_repairs += 1
            self.ladder.futile_repairs += message.prompt != "draft"
            if message.prompt == "draft" and message.usage:
                self.draft_tokens = message.usage.output_tokens
        elif message.prompt == "propose":
            self.proposals = read_proposals(message.content)
        else:
            self.note = designer_note(message.content)

    def _weigh(self, attempt: Attempt, run: Run) -> None:
        self.latest, self.note = attempt, None
        if attempt.program is None:
            return
        if attempt.at == 0:
            self.given = self.base = self.best = attempt
            return

        def standing(each: Attempt) -> tuple[bool, tuple[int, int]]:
            return self.answers(each, run), each.result.rank

        if self.best is None or standing(attempt) > standing(self.best):
            self.best, self.gained_at, self.ladder = attempt, attempt.at, Ladder()
        base = self.base
        replaces_given = base and self.awaits_change(base, run)
        if replaces_given and self.awaits_change(attempt, run):
            return
        if base is None or replaces_given or standing(attempt) > standing(base):
            self.base, self.futile_repairs = attempt, 0
            if self.last and self.last.prompt != "draft":
                self.ladder.futile_repairs = 0
        elif standing(attempt) == standing(base):
            self.base = attempt

    def _climb(self, intervention: Intervention, run: Run) -> None:
        self.pending.append(intervention)
        if intervention.action == "reprompt":
            reprompts = self.ladder.reprompts
            reprompts[intervention.role] = reprompts.get(intervention.role, 0) + 1
            repeats = (intervention.role, intervention.cause) == ("programmer", "repetition")
            if repeats and not run.given and self.last and self.last.prompt != "rewrite":
                self.base = None  # Shown its program again, it would copy it again.
            return
        self.note, self.futile_repairs = None, 0
        if intervention.action == "restart":
            self.ladder.restarts += 1
            # Someone who brings a program wants it mended, not replaced.
            self.base = self.best if run.given else None
            return
        self.base, self.ladder = self.best, Ladder()
        if intervention.action == "escalate":
            self.escalated = True
        else:
            self.guidance = intervention.advice or self.guidance
