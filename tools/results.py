"""What a test found, as data. Prompts, the terminal and the report each render it."""

from typing import Literal

from pydantic import BaseModel, Field, computed_field

from .bytes_as_text import spelt_out

CheckStatus = Literal["passed", "failed", "compile_error", "no_code"]
TestVerdict = Literal[
    "passed", "wrong_output", "crash", "sanitizer", "timeout", "output_limit", "memory_limit"
]

PROGRAM_FILE = "program.c"
# Stands in for the user's tests where there are none: the program has only to start.
SMOKE_TEST = "starts"
REPRODUCTION = "the Designer's test"


class Place(BaseModel, frozen=True):
    file: str = PROGRAM_FILE
    line: int
    function: str = ""
    code: str = ""

    def __str__(self) -> str:
        where = f"Line {self.line}" if self.file == PROGRAM_FILE else f"{self.file}:{self.line}"
        where += f", in {self.function}" if self.function else ""
        return f"{where}: {spelt_out(self.code)}" if self.code else where


class Stack(BaseModel, frozen=True):
    """Where memory was misused, freed or allocated. The innermost frame is first."""

    role: Literal["At", "Freed at", "Allocated at"]
    frames: tuple[Place, ...]


class Evidence(BaseModel, frozen=True):
    """One failure. The test's inputs are `given`, and they and the outputs are quoted already."""

    message: str = ""
    given: tuple[tuple[str, str], ...] = ()  # Each with its label, such as `Input`.
    subject: str = "output"  # What `expected` and `got` are.
    expected: str | None = None
    got: str | None = None
    place: Place | None = None
    stacks: tuple[Stack, ...] = ()
    log: str = ""  # The file in the run's folder that holds all that was printed.

    @property
    def places(self) -> list[Place]:
        """Every line that it points at, the most telling first."""
        frames = [frame for stack in self.stacks for frame in stack.frames]
        return [*dict.fromkeys([self.place, *frames] if self.place else frames)]

    @property
    def where(self) -> str:
        """The lines at fault. They are the program's own, so they give no hidden test away."""
        if len(self.places) < 2 and all(stack.role == "At" for stack in self.stacks):
            return "".join(map(str, self.places))
        stacks = ("\n  ".join([f"{each.role}:", *map(str, each.frames)]) for each in self.stacks)
        return "\n".join(stacks)

    def __str__(self) -> str:
        lines = [*(f"{label}: {text}" for label, text in self.given), self.message]
        if self.expected is not None:
            lines += [f"Expected {self.subject}: {self.expected}"]
            lines += [f"Actual {self.subject}: {self.got}"]
        return "\n".join(filter(None, [*lines, self.where]))


class TestResult(BaseModel, frozen=True):
    """One test's outcome. If it is `hidden`, no model sees its input or its answer."""

    __test__ = False  # Keeps pytest from collecting the class.

    name: str
    verdict: TestVerdict
    hidden: bool = False
    evidence: Evidence | None = None
    closeness: float = 0.0  # Of a case's wrong output to the expected one, from 0 to 1.
    score: float | None = Field(default=None, exclude_if=lambda score: score is None)

    @computed_field
    @property
    def detail(self) -> str:
        return str(self.evidence or "")


class CheckResult(BaseModel, frozen=True):
    """A program's outcome. `feedback` is safe to show a model: it reveals no hidden test."""

    status: CheckStatus
    tests: tuple[TestResult, ...] = ()
    feedback: str = ""
    build_error: Evidence | None = None
    leak: Evidence | None = None  # It fails no test, but no model may bring one.
    notes: tuple[str, ...] = ()
    missing_headers: tuple[str, ...] = ()  # As the compiler suggests them.
    warnings: tuple[str, ...] = ()  # The compiler's first few.
    doubt: str = ""  # Why the program is not trusted, although it passes.

    @property
    def trusted(self) -> bool:
        """Whether it passes, and nothing suggests that it only fits the tests."""
        return self.status == "passed" and not self.doubt

    def failed_by(self, name: str, verdict: TestVerdict, evidence: Evidence) -> "CheckResult":
        """A pass that does not count, with a test of this name to say why."""
        failure = TestResult(name=name, verdict=verdict, evidence=evidence)
        tests = (*(test for test in self.tests if test.name != name), failure)
        return CheckResult(status="failed", tests=tests, feedback=failure.detail)

    def doubted(self, doubt: str) -> "CheckResult":
        """The same, but not to be trusted, if there is a doubt and it passes."""
        if not (doubt and self.trusted):
            return self
        return self.model_copy(update={"doubt": doubt, "feedback": f"The tests pass, but {doubt}"})

    @property
    def passed_names(self) -> frozenset[str]:
        return frozenset(test.name for test in self.tests if test.verdict == "passed")

    @property
    def places(self) -> list[Place]:
        """The lines that the compiler, a sanitizer or a failed test points at."""
        found = [self.build_error, *(test.evidence for test in self.tests)]
        return [*dict.fromkeys(place for each in found if each for place in each.places)]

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
        if not self.tests:
            return self.status.replace("_", " ")
        if len(self.tests) == 1:
            return "1 test passes" if self.passed_names else "1 test fails"
        verb = "passes" if len(self.passed_names) == 1 else "pass"
        return f"{len(self.passed_names)} of {len(self.tests)} tests {verb}"
