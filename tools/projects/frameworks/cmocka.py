"""cmocka's usual output."""

import re

from . import LIBRARY, Output, Report, Reported, State

DEPTH = LIBRARY
_START = re.compile(r"\[ RUN      \] (.+)")
_END = re.compile(r"\[ +(OK|FAILED|SKIPPED|ERROR) +\] (?=(.*))")
_TAG = re.compile(r"\[ +(?:ERROR|LINE) +\] --- ")
_STATES: dict[str, State] = {"OK": "passed", "SKIPPED": "skipped"}


def read(output: Output) -> Report:
    text, tests, last = output.text, list[Reported](), 0
    starts = [*_START.finditer(text)]
    for start, following in zip(
        starts, [*(s.start() for s in starts[1:]), len(text)], strict=False
    ):
        ends = _END.finditer(text, start.end(), following)
        if end := next((each for each in ends if each[2].startswith(start[1])), None):
            said = f"{start[1]} failed:{_TAG.sub('', text[start.end() : end.start()])}"
            tests.append(Reported(start[1], _STATES.get(end[1], "failed"), said))
            last = end.end()
        else:  # The program ended in this test.
            said = f"{start[1]} did not end:{text[start.end() : following]}"
            tests.append(Reported(start[1], "failed", said))
            last = following
    return Report(tests, end=last)
