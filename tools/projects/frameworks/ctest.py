"""CMake's test runner."""

import re

from . import Output, Report, Reported

DEPTH = 0
_TEST = re.compile(r"^ *\d+/\d{1,9} Test +#\d+: (.+?) \.+ *(?:\*\*\*)?(\w.*)", re.MULTILINE)
_NEXT = re.compile(r"^ *(?:Start +\d+: |\d+/\d+ Test |\d+% tests passed)|\Z", re.MULTILINE)


def read(output: Output) -> Report:
    tests: list[Reported] = []
    for line in _TEST.finditer(output.text):
        is_skipped = line[2].startswith(("Skipped", "Not Run (Disabled)"))
        state = "passed" if line[2].startswith("Passed") else "skipped" if is_skipped else "failed"
        said = output.text[line.end() : next(_NEXT.finditer(output.text, line.end())).start()]
        outcome = re.sub(r" +[\d.]+ sec$", "", line[2])
        tests.append(Reported(line[1], state, f"{line[1]}: {outcome}{said}"))
    return Report(tests, bool(tests) and "% tests passed" not in output.text)
