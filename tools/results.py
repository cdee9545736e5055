"""What checking a program yields."""

from typing import Literal

from pydantic import BaseModel

CheckStatus = Literal["passed", "failed", "compile_error", "no_code"]
TestVerdict = Literal[
    "passed", "wrong_output", "crash", "sanitizer", "timeout", "output_limit", "memory_limit"
]

# Stands in for the user's tests where there are none: the program has only to start.
SMOKE_TEST = "starts"


class TestResult(BaseModel, frozen=True):
    """One test's outcome. `detail` says what went wrong; if `hidden`, no model sees it."""

    __test__ = False  # Keeps pytest from collecting the class.

    name: str
    verdict: TestVerdict
    hidden: bool = False
    detail: str = ""
    source_line: str = ""  # The line of the program that a sanitizer blames, with its number.
    closeness: float = 0.0  # Of a case's wrong output to the expected one, from 0 to 1.


class CheckResult(BaseModel, frozen=True):
    """A program's outcome. `feedback` is safe to show a model: it reveals no hidden test."""

    status: CheckStatus
    tests: tuple[TestResult, ...] = ()
    feedback: str = ""
    notes: tuple[str, ...] = ()
    missing_headers: tuple[str, ...] = ()  # As the compiler suggests them.
    warnings: tuple[str, ...] = ()  # The compiler's first few.
    doubt: str = ""  # Why the program is not trusted, although it passes.

    @property
    def trusted(self) -> bool:
        """Whether it passes, and nothing suggests that it only fits the tests."""
        return self.status == "passed" and not self.doubt

    @property
    def passed_names(self) -> frozenset[str]:
        """The names of the tests that passed."""
        return frozenset(test.name for test in self.tests if test.verdict == "passed")

    @property
    def rank(self) -> tuple[int, int]:
        """Orders attempts: a higher rank is a better program."""
        stage = ("no_code", "compile_error", "failed", "passed").index(self.status)
        return stage - bool(self.doubt), len(self.passed_names)

    @property
    def closeness(self) -> float:
        """From 0 to 1: how near the outputs are to those expected."""
        scores = [1 if test.verdict == "passed" else test.closeness for test in self.tests]
        return sum(scores) / max(len(scores), 1)

    @property
    def fine_rank(self) -> tuple[int, int, int]:
        """The rank, then closeness in fifths, so that a coincidence is seldom a gain."""
        return *self.rank, int(5 * self.closeness)

    @property
    def summary(self) -> str:
        """The outcome in a few words."""
        if not self.tests:
            return self.status.replace("_", " ")
        return f"{len(self.passed_names)} of {len(self.tests)} tests pass"
