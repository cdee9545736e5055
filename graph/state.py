"""What goes in, what comes out, and what the nodes pass between them."""

from typing import Annotated, Any, NotRequired, cast

from langchain_core.messages import AnyMessage
from langgraph.channels import DeltaChannel, EphemeralValue
from langgraph.graph.message import _messages_delta_reducer
from langgraph.managed import RemainingSteps
from typing_extensions import TypedDict

from ..tools.tasks import Task
from ..tools.transcripts.events import RunStatus


class Input(TypedDict, total=False):
    """A task, and perhaps a program to start from. In a chat there are only messages."""

    task: str | Task
    program: str | None
    messages: list[AnyMessage]


class Tokens(TypedDict):
    input: int
    output: int


class Output(TypedDict):
    """`program` is the best one, or None if no reply held any. The last message sums up."""

    status: RunStatus
    reason: str
    program: str | None
    rounds: int
    tokens: Tokens
    seconds: float
    findings: list[dict[str, Any]]
    run_dir: str
    messages: list[AnyMessage]


class State(TypedDict):
    """Nodes see this through `Step`. Its models are stored as plain data, for any checkpointer."""

    # Stored as deltas: whole lists would make a checkpointed run quadratic.
    messages: Annotated[list[AnyMessage], DeltaChannel(cast(Any, _messages_delta_reducer))]
    # These last one step, so that a thread's next run does not take them for its own input.
    task: NotRequired[Annotated[Any, EphemeralValue]]
    program: NotRequired[Annotated[str | None, EphemeralValue]]
    status: NotRequired[Annotated[RunStatus, EphemeralValue]]
    reason: NotRequired[Annotated[str, EphemeralValue]]

    run: dict[str, Any]  # Run
    progress: dict[str, Any]  # Progress
    health: dict[str, Any]  # Health
    decision: dict[str, Any]  # Decision
    remaining_steps: RemainingSteps
