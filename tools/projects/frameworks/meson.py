"""`meson test`. Its log holds what each test printed."""

import json
import re
from contextlib import suppress

from . import HARNESS, Output, Report, Reported, State

DEPTH = HARNESS
FILES = r"meson-logs/testlog[^/]*\.json$"
_STATES: dict[str, State] = {"OK": "passed", "EXPECTEDFAIL": "passed", "SKIP": "skipped"}
_LINE = re.compile(
    r"^ *+\d+/\d+ (\S.*?)(?<! ) ++"
    r"(OK|FAIL|SKIP|TIMEOUT|ERROR|INTERRUPT|EXPECTEDFAIL|UNEXPECTEDPASS)"
    r" +[\d.]+s\b *(.*)",
    re.MULTILINE,
)
_TOTALS = re.compile(r"^Ok: +\d+", re.MULTILINE)
_SHOWN_AGAIN = re.compile(r"^Summary of Failures:\n(?:\n| *\d+/\d+ .*)*+", re.MULTILINE)


def read(output: Output) -> Report:
    text = _SHOWN_AGAIN.sub(lambda again: " " * (len(again[0]) - 1) + "\n", output.text)
    lines, logged, tests = [*_LINE.finditer(text)], _logged(output), list[Reported]()
    totals = _TOTALS.search(text, lines[-1].end()) if lines else None
    end = totals.start() if totals else len(text)
    for line, following in zip(lines, [*(each.start() for each in lines[1:]), end], strict=False):
        _, printed = logged.pop(line[1], ("", text[line.end() : following]))
        tests.append(_test(line[1], line[2], f"{line[3]}\n{printed}"))
    # With --quiet, only the log has them all.
    tests += (_test(name, result, f"\n{printed}") for name, (result, printed) in logged.items())
    return Report(tests, bool(lines) and not totals, end)


def _test(name: str, result: str, said: str) -> Reported:
    # Once any test is in a suite, Meson puts the project or the suite before each name.
    name = name.split(" / ", 1)[-1]
    return Reported(name, _STATES.get(result, "failed"), f"{name}: {result} {said}")


def _logged(output: Output) -> dict[str, tuple[str, str]]:
    """Each test's result, and what it printed."""
    tests = {}
    for line in "\n".join(output.written(FILES)).split("\n"):
        with suppress(ValueError, TypeError, KeyError, RecursionError):  # Half written.
            test = json.loads(line)
            tests[str(test["name"])] = str(test["result"]), test["stdout"] + test.get("stderr", "")
    return tests
