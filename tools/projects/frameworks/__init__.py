"""Reads each test's result from what a test command prints or writes. Each module here is one kind.

It has `read(output)`, which returns a `Report` with no tests if the output is of another kind, and
a `DEPTH`, by which the least deep kind names the tests. It may have `FILES`, a pattern for the
paths that it reads, and `ENVIRONMENT`, the variables that make the framework tell more.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import Literal

State = Literal["passed", "failed", "skipped"]

# A harness runs test programs, which use a library, which may also write a common format.
HARNESS, LIBRARY, FORMAT, SCRIPT = 0, 10, 20, 30
# A result's `FILE:LINE:` may follow words that the test has printed with no line break.
PLACE = r"(?<![\w./-])[\w./-]++:\d++:"
_MAX_UNNAMED = 10_000


@dataclass(frozen=True)
class Output:
    """What the command printed, the files that it wrote, and its exit status."""

    text: str
    files: Mapping[str, bytes] = field(default_factory=dict)
    status: int = 0

    def written(self, pattern: str) -> list[str]:
        found = (data for path, data in self.files.items() if re.search(pattern, path))
        return [data.decode(errors="replace") for data in found]


@dataclass(frozen=True)
class Reported:
    """One test. `said` is what it printed of its failure."""

    name: str
    state: State
    said: str = ""
    expected: str | None = None
    got: str | None = None
    at: tuple[str, int] | None = None  # Without it, a file and line of C are sought in `said`.
    is_listed: bool = True  # False if the output will not name it once it passes.


@dataclass(frozen=True)
class Report:
    """It is `cut_short` if its format shows that more was to come. `end` is where its text ends."""

    tests: list[Reported] = field(default_factory=list)
    cut_short: bool = False
    end: int = 0

    @property
    def ran(self) -> list[Reported]:
        return [test for test in self.tests if test.state != "skipped"]

    @property
    def listed(self) -> list[str]:
        """The names of the tests that a later run has to show again."""
        return [test.name for test in self.ran if test.is_listed]

    @property
    def failed(self) -> list[Reported]:
        return [test for test in self.tests if test.state == "failed"]


def read_report(output: Output, least_depth: int = HARNESS) -> Report:
    frameworks = (each for each in _frameworks() if least_depth <= each.DEPTH)
    reports = [(framework.DEPTH, framework.read(output)) for framework in frameworks]
    found = [(depth, report) for depth, report in reports if report.tests]
    if not found:
        return Report(cut_short=any(report.cut_short for _, report in reports))
    (depth, report), *others = found
    tests = report.tests
    if depth < LIBRARY:
        tests = [_with_inner_failures(test) for test in tests]
    elif not report.failed:  # A project may have tests of two kinds, and lose the exit status.
        kinds = (other for depth, other in others if depth < SCRIPT or not output.status)
        failures = (test for other in kinds for test in other.failed)
        tests = [*tests, *(replace(test, is_listed=False) for test in failures)]
    seen, distinct = Counter[str](), list[Reported]()
    for test in tests:  # The same tests may run in several builds.
        seen[test.name] += 1
        count = seen[test.name]
        distinct.append(replace(test, name=f"{test.name} ({count})") if count > 1 else test)
    return replace(report, tests=distinct)


def with_unnamed_passes(tests: list[Reported], passes: int) -> list[Reported]:
    """For a framework that counts its passed tests, but may name only the others."""
    unnamed = min(passes - sum(test.state == "passed" for test in tests), _MAX_UNNAMED)
    return [*(Reported(f"test {number + 1}", "passed") for number in range(unnamed)), *tests]


def report_files() -> str:
    """A pattern for the paths of the files that any framework reads."""
    return "|".join(each.FILES for each in _frameworks() if hasattr(each, "FILES"))


def report_environment() -> dict[str, str]:
    variables = (getattr(each, "ENVIRONMENT", {}) for each in _frameworks())
    return {name: value for each in variables for name, value in each.items()}


def _with_inner_failures(test: Reported) -> Reported:
    """A harness shows all that a failed program printed, of which its failed tests matter."""
    heading, _, printed = test.said.partition("\n")
    inner = read_report(Output(printed, status=1), LIBRARY) if test.state == "failed" else Report()
    if not inner.failed:
        return test
    first = inner.failed[0]
    said = "\n".join([heading, *(each.said for each in inner.failed), printed[inner.end :]])
    return replace(test, said=said, expected=first.expected, got=first.got, at=first.at)


@cache
def _frameworks() -> list[ModuleType]:
    found = (import_module(f"{__name__}.{each.name}") for each in iter_modules(__path__))
    return sorted(found, key=lambda framework: framework.DEPTH)
