"""What the monitor reports."""

from typing import Literal, get_args

from pydantic import BaseModel

# The most severe first.
Kind = Literal[
    "degenerate", "swap", "drift", "regression", "echo", "repetition", "stagnation", "role"
]
KINDS: tuple[Kind, ...] = get_args(Kind)
Action = Literal["continue", "reprompt", "stop"]


class Finding(BaseModel, frozen=True):
    """One episode: `at` is where the monitor first knew, `until` its latest message."""

    kind: Kind
    role: str
    at: int
    until: int
    evidence: str


class Verdict(BaseModel, frozen=True):
    """The monitor's reading of one message.

    `findings` are the episodes that this message opens or extends, the gravest first, or for a
    stop its cause, of which `reason` gives the evidence. `advice` is a re-prompt for the agent at
    fault. `unsure` asks for a judge's opinion.
    """

    findings: list[Finding] = []
    action: Action = "continue"
    advice: str = ""
    unsure: bool = False
    reason: str = ""
