"""Criterion's usual output."""

import re

from . import LIBRARY, Output, Report, Reported, State, with_unnamed_passes

DEPTH = LIBRARY
# It then names the tests that pass, and does not mix the messages of several.
ENVIRONMENT = {"CRITERION_VERBOSITY_LEVEL": "1", "CRITERION_JOBS": "1"}
_LINE = re.compile(r"\[(RUN |PASS|FAIL|SKIP)\] ([^\s:]+::[^\s:]+):?(.*)")
_TOTALS = re.compile(r"\[====\] Synthesis: Tested: \d+ \| Passing: (\d{1,9})")
_TIME = re.compile(r" \([\d.]+s\)")
_STATES: dict[str, State] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


def read(output: Output) -> Report:
    text, tests, last = output.text, list[Reported](), 0
    for line in _LINE.finditer(text):
        if line[1] in _STATES:  # Its messages come before its result.
            messages = text[last : line.start()].replace("[----] ", "")
            said = f"{line[2]} failed:{_TIME.sub('', line[3])}\n{messages}"
            tests.append(Reported(line[2], _STATES[line[1]], said))
        last = line.end()
    passes = sum(map(int, _TOTALS.findall(text)))
    cut_short = bool(last) and not _TOTALS.search(text, last)
    return Report(with_unnamed_passes(tests, passes), cut_short, last)
