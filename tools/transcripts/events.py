"""The transcript format: a header line, then one event a line, only ever appended."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, Field, computed_field

from ..findings import Action, Finding
from ..replies import counted_part
from ..results import PROGRAM_FILE, CheckResult, Place
from ..stopwatch import Phase
from ..text import clip, one_line, quote
from ..versions import FORMAT_VERSION
from ..workspace.workspace import Changes

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

RunStatus = Literal["solved", "unverified", "stopped", "exhausted", "error"]
# `done` is the model's own end; `length` is its reply limit; pairwatch cuts for the others.
Ending = Literal["done", "length", "program_complete", "loop", "designer_code", "enough", "time"]
Remedy = Literal["reprompt", "restart", "escalate", "ask"]
Goal = Literal[  # What a reply is for.
    "draft",  # A program on a blank page.
    "repair",  # An edit of the code that is shown.
    "rewrite",  # A part written again, unseen.
    "proofread",  # Changes to single lines, each to be tried alone.
    "chat",  # An edit of the last program in a conversation.
    "note",  # The Designer's words.
    "tests",  # Its cases, for a task with none.
    "reference",  # Its own solution, in Python.
    "inputs",  # Its generator of inputs.
    "reproduce",  # Its test for a bug report.
    "look",  # A tool call, or its result.
]


class _Event(BaseModel):
    elapsed: float = 0.0  # Seconds of the run so far.


class Setup(_Event):
    """What a run is judged under. It stands in the header, and again if a resume changes it."""

    type: Literal["setup"] = "setup"
    thresholds: dict[str, Any] = {}
    verifies: bool = True  # The tests are the user's own.
    change: bool = False  # A chat asked for a change to the given program.
    wants_change: bool = False  # The given program needs work even if it passes.

    @classmethod
    def of(
        cls, thresholds: dict[str, Any], verifies: bool, has_given: bool, change: str
    ) -> "Setup":
        """Without tests, whoever brings a program wants something done to it."""
        wants_change = has_given and (bool(change) or not verifies)
        return cls(
            thresholds=thresholds, verifies=verifies, change=bool(change), wants_change=wants_change
        )


class Header(BaseModel):
    """The first line. `task` is the statement."""

    format: Literal["pairwatch-transcript"] = "pairwatch-transcript"
    version: int = FORMAT_VERSION
    task: str = ""
    task_name: str = ""
    protocol: str = ""
    started: str = ""
    setup: Setup | None = None


class Usage(BaseModel):
    """What one model call cost. `estimated` is set where the server gave no counts."""

    input_tokens: int = 0
    output_tokens: int = 0
    thinking_tokens: int = 0  # They are among the output tokens.
    estimated: bool = False
    seconds: float = 0.0
    cached: bool = False  # The reply came from a cache, and this is what it cost when made.


class Guess(BaseModel, frozen=True):
    """A small change, at an offset of a file. If it `is_written`, a model itself has typed it."""

    file: str
    start: int
    old: str
    new: str
    is_written: bool
    weight: float = 0  # The greater, the sooner it is tried.


class Message(_Event):
    """What an agent said. `number` counts from 1; in a workbook it is the sheet row."""

    type: Literal["message"] = "message"
    number: int
    role: str  # The speaker: `designer`, `programmer`, or any name in other people's logs.
    content: str
    model: str = ""
    prompt: str = ""  # The name of the template that asked for it.
    goal: Goal | None = None
    ended: Ending = "done"
    usage: Usage | None = None
    limit: str = ""  # What would have to be raised, if the reply ran out of room.
    quirks: list[str] = []  # What calls have shown so far of the model and its server.
    dropped: int = 0  # Earlier messages that did not fit in the context.
    # The model's part of `content`, if pairwatch gave the rest.
    wrote: tuple[int, int] | None = None
    guesses: list[Guess] = []  # What to try after a proofreading, the likeliest first.
    tool_calls: list[dict[str, Any]] = []  # LangChain's shape: name, args, id.
    tool_call_id: str = ""  # Set on a tool's result.
    failed: bool = False  # The log marks this result as an error.

    @property
    def purpose(self) -> Goal:
        """The goal, also of a message in someone else's log, which records none."""
        return self.goal or ("chat" if self.role == "programmer" else "note")

    @property
    def size(self) -> int:
        """In characters, with the arguments of its calls."""
        arguments = (each for call in self.tool_calls for each in call["args"].values())
        return len(self.content) + sum(len(str(each)) for each in arguments)

    @property
    def is_cut_off(self) -> bool:
        """Whether it was ended with something still unsaid."""
        return self.ended in ("length", "loop", "time")

    @property
    def answer(self) -> str:
        """The content, unless it is only a thought that was cut short."""
        return counted_part(self.content, self.ended == "done")

    def as_langchain(self, id: str | None = None) -> "BaseMessage":
        """The message as the monitor and a graph's state take it."""
        from langchain_core.messages import AIMessage, ToolMessage  # Readers need not load these.

        if self.tool_call_id:
            status = "error" if self.failed else "success"
            return ToolMessage(
                self.content, name=self.role, tool_call_id=self.tool_call_id, status=status
            )
        usage = self.usage or Usage()
        counts = usage.model_dump(include={"input_tokens", "output_tokens"})
        about = {"model": self.model, "ended": self.ended, "estimated": usage.estimated}
        return AIMessage(
            self.content,
            id=id,
            name=self.role,
            tool_calls=self.tool_calls,
            response_metadata=about | {"goal": self.purpose},
            usage_metadata=counts | {"total_tokens": usage.input_tokens + usage.output_tokens},
        )


def call_line(call: dict[str, Any]) -> str:
    """A tool call on one line, such as `read src/list.c 10 40`."""
    arguments = call.get("args") or {}
    values = arguments.values() if isinstance(arguments, dict) else [arguments]
    words = " ".join(str(each) for each in (call.get("name"), *values) if each is not None)
    return one_line(clip(words, 200))


class Attempt(_Event):
    """Tested files: from message `at`, from a mechanical fix of them, or given (`at` is 0)."""

    type: Literal["attempt"] = "attempt"
    at: int
    files: Changes | None  # None if the reply held no code, or none that could be applied.
    diff: str = ""  # The same changes to a project, for people to read.
    result: CheckResult
    fixes: list[str] = []  # What pairwatch itself has changed.
    handed_in: bool = False  # By the user, while the run was paused.
    unplaced: str = ""  # Why the reply's edit could not be applied.
    suspects: list[Place] = []  # The lines that its failure points at.
    suggestion: str = ""  # An edit that passes the example, but that no other test could confirm.
    alternative: str = ""  # Another guess that passes too, so that the tests prove neither.
    is_blind: bool = False  # It is one of many tried, and nothing but the tests speaks for it.
    tried: int = 0  # Of its message's guesses. The others wait for the next proofreading.

    @computed_field
    @property
    def program(self) -> str | None:
        """The text of a single program. A project's attempt has a diff instead."""
        return None if self.diff else (self.files or {}).get(PROGRAM_FILE)

    @property
    def may_be_luck(self) -> bool:
        """Of very many changes, one may pass weak tests and yet be wrong."""
        return self.is_blind or bool(self.alternative)


class Reference(_Event):
    """Whether the Designer's solution in message `at` passes the user's tests."""

    type: Literal["reference"] = "reference"
    at: int
    passes: bool
    python: str = ""  # As it was run, if it passes and is in that language.


class Reproduction(_Event):
    """The Designer's test for a bug report, in message `at`, and how the project fares in it."""

    type: Literal["reproduction"] = "reproduction"
    at: int
    files: Changes = {}
    result: CheckResult


class Dispute(BaseModel):
    """An input on which `witnesses` independent solutions print `expected`, and a program fails."""

    input: str
    expected: str
    printed: str | None  # None if it crashes or does not finish, which `report` then describes.
    report: str = ""
    witnesses: int = 0
    is_variation: bool = False  # Of an example, so that it may break a rule of the task.

    @property
    def stands(self) -> bool:
        """Whether it is more than one solution's word against another's, on a valid input."""
        return (self.printed is None or self.witnesses > 1) and not self.is_variation

    @property
    def summary(self) -> str:
        given = (
            f"on the input {quote(self.input)}{', which may be invalid' * self.is_variation}, it"
        )
        if self.printed is None:
            return f"{given} fails: {one_line(self.report) or 'it crashes.'}"
        are_several = self.witnesses > 1
        others = f"{self.witnesses} independent solutions" if are_several else "another solution"
        return f"{given} prints {quote(self.printed)} and {others} {quote(self.expected)}."


class Comparison(_Event):
    """The program of message `at`, on further inputs and beside independent solutions."""

    type: Literal["comparison"] = "comparison"
    at: int
    references: int  # The solutions. All pass the user's tests.
    agreeing: int  # Those that print the same as the program on every input.
    inputs: int
    dispute: Dispute | None = None


class Observation(_Event):
    """The episodes that message `at` opened or extended."""

    type: Literal["observation"] = "observation"
    at: int
    findings: list[Finding]
    action: Action | None = None  # The monitor's verdict, if it was recorded.
    reason: str = ""  # For a stop.


class Judgement(_Event):
    """The model judge's opinion of message `at`. `verdict` is None if it failed to give one."""

    type: Literal["judgement"] = "judgement"
    at: int
    verdict: str | None  # `healthy`, or a kind of finding.
    reason: str
    model: str = ""
    usage: Usage = Usage()


class Intervention(_Event):
    """What was done about `cause` (a kind of finding) after message `at`."""

    type: Literal["intervention"] = "intervention"
    at: int
    action: Remedy
    role: str
    cause: str
    advice: str = ""


class Outcome(_Event):
    """Whether the intervention made after message `at` helped."""

    type: Literal["outcome"] = "outcome"
    at: int
    helped: bool


class Ended(_Event):
    type: Literal["ended"] = "ended"
    status: RunStatus
    reason: str
    cut_short: bool = False  # A program would do, but a budget or a fault cost it further turns.
    # Both since the run was started or resumed. The tokens are those of early drafts.
    spent: dict[Phase, float] = {}
    unused_tokens: int = 0


_Work = Message | Attempt | Reference | Reproduction | Comparison
_Watching = Observation | Judgement | Intervention | Outcome
Event = Annotated[_Work | _Watching | Setup | Ended, Field(discriminator="type")]
