"""What is known of a project once it has been copied and its tests have run."""

from pydantic import BaseModel

from ..results import CheckResult


class Baseline(BaseModel):
    """It holds no path or command: those are the host's, and this is stored in checkpoints."""

    digest: str  # Of the files that were copied.
    editable: list[str]
    is_exercise: bool = False
    result: CheckResult
    tests: list[str] = []  # The names of those that ran, whether or not they passed.
    outputs: list[str] = []  # Files of the project that its own command rewrites.

    @property
    def passes(self) -> bool:
        """If so, the tests cannot show that a request has been carried out."""
        return self.result.status == "passed"
