"""The transcript format: a header line, then one event a line, only ever appended."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from ..c.results import CheckResult
from ..health.findings import Finding
from ..versions import FORMAT_VERSION

RunStatus = Literal["solved", "unverified", "stopped", "exhausted", "error"]
# `done` is the model's own end; `length` is its reply limit; pairwatch cuts for the others.
Ending = Literal["done", "length", "program_complete", "loop", "designer_code", "enough", "time"]
Remedy = Literal["reprompt", "restart", "escalate", "ask"]


class Header(BaseModel):
    """The first line. `task` is the statement."""

    format: Literal["pairwatch-transcript"] = "pairwatch-transcript"
    version: int = FORMAT_VERSION
    task: str = ""
    task_name: str = ""
    protocol: str = ""
    started: str = ""


class Usage(BaseModel):
    """What one model call cost. `estimated` is set where the server gave no counts."""

    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    seconds: float = 0.0
    cached: bool = False  # The reply came from a cache, and this is what it cost when made.


class _Event(BaseModel):
    elapsed: float = 0.0  # Seconds of the run so far.


class Message(_Event):
    """What an agent said. `number` counts from 1; in a workbook it is the sheet row."""

    type: Literal["message"] = "message"
    number: int
    role: str  # The speaker: `designer`, `programmer`, or any name in other people's logs.
    content: str
    model: str = ""
    prompt: str = ""  # The name of the template that asked for it.
    ended: Ending = "done"
    usage: Usage | None = None
    dropped: int = 0  # Earlier messages that did not fit in the context.
    # The model's part of `content`, if pairwatch gave the rest.
    wrote: tuple[int, int] | None = None
    tool_calls: list[dict[str, Any]] = []  # LangChain's shape: name, args, id.
    tool_call_id: str = ""  # Set on a tool's result.
    failed: bool = False  # The log marks this result as an error.


class Attempt(_Event):
    """A tested program: from message `at`, from a mechanical fix of it, or given (`at` is 0)."""

    type: Literal["attempt"] = "attempt"
    at: int
    program: str | None
    result: CheckResult
    fixes: list[str] = []


class Observation(_Event):
    """The episodes that message `at` opened or extended."""

    type: Literal["observation"] = "observation"
    at: int
    findings: list[Finding]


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
    """The end of a run."""

    type: Literal["ended"] = "ended"
    status: RunStatus
    reason: str


Event = Annotated[
    Message | Attempt | Observation | Judgement | Intervention | Outcome | Ended,
    Field(discriminator="type"),
]
