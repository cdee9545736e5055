"""Reads each test's result from what a test command prints or writes. Each module here is one kind.

It has `read(output)`, which returns a `Report` with no tests if the output is of another kind, and
a `DEPTH`. A harness shows the tests inside it only where they fail, so the least deep one counts.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import Literal

State = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class Output:
    """What the command printed, and the XML files that it wrote."""

    text: str
    xml_files: Sequence[bytes] = ()


@dataclass(frozen=True)
class Reported:
    """One test. `said` is what it printed of its failure."""

    name: str
    state: State
    said: str = ""


@dataclass(frozen=True)
class Report:
    """It is `cut_short` if its own format shows that more was to come."""

    tests: list[Reported] = field(default_factory=list)
    cut_short: bool = False

    @property
    def ran(self) -> list[Reported]:
        return [test for test in self.tests if test.state != "skipped"]


def read_report(output: Output) -> Report:
    reports = [framework.read(output) for framework in _frameworks()]
    report = next((each for each in reports if each.tests), None)
    if report is None:
        return Report(cut_short=any(each.cut_short for each in reports))
    seen, tests = Counter[str](), list[Reported]()
    for test in report.tests:  # The same tests may run in several builds.
        seen[test.name] += 1
        count = seen[test.name]
        tests.append(replace(test, name=f"{test.name} ({count})") if count > 1 else test)
    return replace(report, tests=tests)


@cache
def _frameworks() -> list[ModuleType]:
    found = (import_module(f"{__name__}.{each.name}") for each in iter_modules(__path__))
    return sorted(found, key=lambda framework: framework.DEPTH)
