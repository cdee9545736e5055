"""Check, the unit test library."""

import re

from . import LIBRARY, PLACE, Output, Report, Reported, with_unnamed_passes

DEPTH = LIBRARY
# Only its log names the tests that pass, whatever the program asks to have printed.
ENVIRONMENT = {"CK_LOG_FILE_NAME": "-"}
_TEST = re.compile(rf"{PLACE}([PFE]):[^\n:]*:([^\n:]+):(\d+): .*")
# The log repeats the totals, under a heading.
_TOTALS = re.compile(
    r"(?<!suites run:\n)^\d+%: Checks: (\d{1,9}), Failures: (\d{1,9}), Errors: (\d{1,9})",
    re.MULTILINE,
)
_RUN = re.compile(r"^Running suite\(s\):", re.MULTILINE)


def read(output: Output) -> Report:
    text, tests = output.text, list[Reported]()
    for run in _RUN.split(text):
        # A line that is both logged and printed is one test.
        for line in {line[0]: line for line in _TEST.finditer(run)}.values():
            name = line[2] if line[3] == "0" else f"{line[2]}:{line[3]}"  # A turn of a loop test.
            tests.append(Reported(name, "passed" if line[1] == "P" else "failed", line[0]))
    totals = [*_TOTALS.finditer(text)]
    passes = sum(int(each[1]) - int(each[2]) - int(each[3]) for each in totals)
    end = max((each.end() for each in (*totals, *_TEST.finditer(text))), default=0)
    return Report(with_unnamed_passes(tests, passes), len(totals) < len(_RUN.findall(text)), end)
