"""What goes in, what comes out, and what the nodes pass between them."""

from collections.abc import Sequence
from typing import Annotated, Any, NotRequired
from uuid import NAMESPACE_OID, uuid5

from langchain_core.messages import AnyMessage, convert_to_messages
from langgraph.channels import DeltaChannel, EphemeralValue
from langgraph.graph import add_messages
from langgraph.managed import RemainingSteps
from typing_extensions import TypedDict

from ..tools.tasks import Task
from ..tools.transcripts.events import RunStatus


def _added(messages: Any, writes: Sequence[Any]) -> Any:
    """A form sends null or "" for no messages."""
    for write in filter(None, writes):
        new = convert_to_messages(write if isinstance(write, list) else [write])
        for number, message in enumerate(new, len(messages)):
            # Not a random id: the writes are folded again each time that a checkpoint is read.
            message.id = message.id or str(uuid5(NAMESPACE_OID, f"{number} {message.content!r}"))
        messages = add_messages(messages, [*new])
    return messages


class Input(TypedDict, total=False):
    """A task, and perhaps a program to start from. In a chat there are only messages."""

    task: str | Task
    program: str | None
    change: str  # What more is asked of the program, or of a run that is resumed.
    messages: list[AnyMessage]


class Tokens(TypedDict):
    input: int
    output: int
    unused: NotRequired[int]  # Written for early drafts that were never needed.


class Output(TypedDict):
    """`program` is the best one, or None if no reply held any. The last message sums up."""

    status: RunStatus
    reason: str
    program: str | None
    diff: NotRequired[str]  # A project has these two, and no program.
    files: NotRequired[dict[str, str | None]]  # A removed file is None.
    reproduced: NotRequired[bool]  # If its tests passed from the start.
    rounds: int
    tokens: Tokens
    seconds: float
    time: NotRequired[dict[str, float]]  # The seconds of each phase.
    findings: list[dict[str, Any]]
    run_dir: str
    messages: list[AnyMessage]


class State(TypedDict):
    """Nodes see this through `Visit`. Its models are stored as plain data, for any checkpointer."""

    # Only what is written is stored. A snapshot of them all now and then would be quadratic.
    messages: Annotated[list[AnyMessage], DeltaChannel(_added, snapshot_frequency=2**31)]
    # These last one step, so that a thread's next run does not take them for its own input.
    task: NotRequired[Annotated[Any, EphemeralValue]]
    program: NotRequired[Annotated[str | None, EphemeralValue]]
    change: NotRequired[Annotated[str, EphemeralValue]]
    status: NotRequired[Annotated[RunStatus, EphemeralValue]]
    reason: NotRequired[Annotated[str, EphemeralValue]]

    run: dict[str, Any]  # Bookmark
    decision: dict[str, Any]  # Decision
    remaining_steps: RemainingSteps
