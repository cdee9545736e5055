"""What is fixed when a run starts."""

from typing import Any

from pydantic import BaseModel

from ..tools.tasks import Task


class Run(BaseModel):
    """`change` is a chat's request to alter the `given` program; the task's statement has it."""

    task: Task
    given: str | None = None
    change: str = ""
    settings: dict[str, Any]  # The context, with the seed and the models' names filled in.
    folder: str = ""
    size: int = 0  # Of the transcript, in bytes, as this line of checkpoints knows it.

    @property
    def wants_change(self) -> bool:
        """Whether the given program needs work even if it passes."""
        return self.given is not None and (bool(self.change) or not self.task.verifies)
