"""What is fixed when a run starts."""

from typing import Any

from pydantic import BaseModel

from ..tools.tasks import Task
from ..tools.tasks.loading import task_from_data
from ..tools.versions import FORMAT_VERSION, refuse_newer


class Run(BaseModel):
    """`change` is a chat's request to alter the `given` program; the task's statement has it."""

    version: int = FORMAT_VERSION  # Of the whole checkpoint.
    task: Task
    given: str | None = None
    change: str = ""
    settings: dict[str, Any]  # The context, with the seed and the models' names filled in.
    small: list[str] = []  # The roles whose models are known to be small.
    folder: str = ""
    size: int = 0  # Of the transcript, in bytes, as this line of checkpoints knows it.

    @classmethod
    def from_state(cls, stored: dict[str, Any]) -> "Run":
        """The run as a checkpoint holds it."""
        refuse_newer("The checkpoint", stored.get("version", 1))
        return cls.model_validate(stored | {"task": task_from_data(stored["task"])})

    @property
    def wants_change(self) -> bool:
        """Whether the given program needs work even if it passes."""
        return self.given is not None and (bool(self.change) or not self.task.verifies)
