"""The Test Anything Protocol."""

import re

from . import Output, Report, Reported

DEPTH = 2
_POINT = re.compile(r"^(not )?ok(?: (\d+)\b|(?= -)|$)(.*)((?:\n(?:#|  ).*)*)", re.MULTILINE)
_PLAN = re.compile(r"^1\.\.(\d{1,9})\b", re.MULTILINE)


def read(output: Output) -> Report:
    tests: list[Reported] = []
    for number, line in enumerate(_POINT.finditer(output.text), 1):
        name, _, directive = line[3].partition("#")
        is_excused = directive.strip().upper().startswith(("SKIP", "TODO"))
        state = "skipped" if is_excused else "failed" if line[1] else "passed"
        tests.append(Reported(name.strip(" -") or f"test {line[2] or number}", state, line[0]))
    plans = [int(count) for count in _PLAN.findall(output.text)]
    if not plans and not re.search(r"^(?:not )?ok \d", output.text, re.MULTILINE):
        return Report()  # A bare "ok" is just a word.
    return Report(tests, len(tests) < sum(plans) or "\nBail out!" in f"\n{output.text}")
