"""Reads each test's result from what a test command prints or writes."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal
from xml.etree import ElementTree

State = Literal["passed", "failed", "skipped"]

_UNITY = re.compile(
    r"^(?:[^\n:]+:\d+:(?P<name>[^\n:]+):|(?P<fixture>TEST\(\w+, \w+\)) )"
    r"(?P<state>PASS|FAIL|IGNORE)\b.*",
    re.MULTILINE,
)
_UNITY_END = re.compile(r"^\d+ Tests \d+ Failures \d+ Ignored", re.MULTILINE)
_TAP = re.compile(r"^(not )?ok(?: (\d+)\b|(?= -)|$)(.*)((?:\n(?:#|  ).*)*)", re.MULTILINE)
_TAP_PLAN = re.compile(r"^1\.\.(\d{1,9})\b", re.MULTILINE)
_CTEST = re.compile(r"^ *\d+/(\d{1,9}) Test +#\d+: (.+?) \.+ *(?:\*\*\*)?(\w.*)", re.MULTILINE)
_CTEST_NEXT = re.compile(r"^ *(?:Start +\d+: |\d+/\d+ Test |\d+% tests passed)", re.MULTILINE)
_STATES: dict[str, State] = {"PASS": "passed", "FAIL": "failed", "IGNORE": "skipped"}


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


def read_report(output: str, xml_files: Sequence[bytes] = ()) -> Report:
    """Of several formats the outermost counts, since it shows the others only where they fail."""
    printed = re.findall(r"<testsuites?\b.*</testsuites?>", output, re.DOTALL)
    readers: list[Callable[[], Report]] = [
        lambda: _ctest(output),
        lambda: _junit([*xml_files, *map(str.encode, printed)]),
        lambda: _tap(output),
        lambda: _unity(output),
    ]
    report = next((found for read in readers if (found := read()).tests), None)
    if report is None:
        return Report(cut_short=any(int(count) for count in _TAP_PLAN.findall(output)))
    seen, tests = Counter[str](), list[Reported]()
    for test in report.tests:  # The same tests may run in several builds.
        seen[test.name] += 1
        tests.append(
            replace(test, name=test.name + f" ({seen[test.name]})" * (seen[test.name] > 1))
        )
    return replace(report, tests=tests)


def _unity(output: str) -> Report:
    lines = list(_UNITY.finditer(output))
    tests = [Reported(x["name"] or x["fixture"], _STATES[x["state"]], x[0]) for x in lines]
    return Report(tests, bool(lines) and not _UNITY_END.search(output, lines[-1].end()))


def _tap(output: str) -> Report:
    tests: list[Reported] = []
    for number, line in enumerate(_TAP.finditer(output), 1):
        name, _, directive = line[3].partition("#")
        is_excused = directive.strip().upper().startswith(("SKIP", "TODO"))
        state = "skipped" if is_excused else "failed" if line[1] else "passed"
        tests.append(Reported(name.strip(" -") or f"test {line[2] or number}", state, line[0]))
    plans = [int(count) for count in _TAP_PLAN.findall(output)]
    if not plans and not re.search(r"^(?:not )?ok \d", output, re.MULTILINE):
        return Report()  # A bare "ok" is just a word.
    return Report(tests, len(tests) < sum(plans) or "\nBail out!" in f"\n{output}")


def _ctest(output: str) -> Report:
    tests: list[Reported] = []
    for line in _CTEST.finditer(output):
        is_skipped = line[3].startswith(("Skipped", "Not Run (Disabled)"))
        state = "passed" if line[3].startswith("Passed") else "skipped" if is_skipped else "failed"
        following = _CTEST_NEXT.search(output, line.end())
        outcome = re.sub(r" +[\d.]+ sec$", "", line[3])
        said = output[line.end() : following.start() if following else len(output)]
        tests.append(Reported(line[2], state, f"{line[2]}: {outcome}{said}"))
    return Report(tests, bool(tests) and "% tests passed" not in output)


def _junit(files: Sequence[bytes]) -> Report:
    tests: list[Reported] = []
    for data in files:
        with suppress(ElementTree.ParseError, ValueError, LookupError):  # Some other XML.
            for case in ElementTree.fromstring(data).iter("testcase"):
                name = ".".join(filter(None, (case.get("classname"), case.get("name")))) or "test"
                faults = [each for each in case if each.tag in ("failure", "error")]
                is_skipped = case.find("skipped") is not None or case.get("status") == "notrun"
                said = (f"{each.get('message', '')} {each.text or ''}".strip() for each in faults)
                state = "failed" if faults else "skipped" if is_skipped else "passed"
                tests.append(Reported(name, state, f"{name} failed: " + "\n".join(said)))
    return Report(tests)
