"""ThrowTheSwitch's Unity, with or without its fixtures."""

import re

from . import Output, Report, Reported, State

DEPTH = 3
_TEST = re.compile(
    r"^(?:[^\n:]+:\d+:(?P<name>[^\n:]+):|(?P<fixture>TEST\(\w+, \w+\)) )"
    r"(?P<state>PASS|FAIL|IGNORE)\b.*",
    re.MULTILINE,
)
_END = re.compile(r"^\d+ Tests \d+ Failures \d+ Ignored", re.MULTILINE)
_STATES: dict[str, State] = {"PASS": "passed", "FAIL": "failed", "IGNORE": "skipped"}


def read(output: Output) -> Report:
    lines = list(_TEST.finditer(output.text))
    tests = [Reported(x["name"] or x["fixture"], _STATES[x["state"]], x[0]) for x in lines]
    return Report(tests, bool(lines) and not _END.search(output.text, lines[-1].end()))
