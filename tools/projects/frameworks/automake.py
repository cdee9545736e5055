"""Automake's `make check`. The parallel harness keeps what a failed test printed in a log."""

import re

from . import HARNESS, Output, Report, Reported, State

DEPTH = HARNESS
FILES = r"(?:^|/)test-?suite[^/]*\.log$"
_LINE = re.compile(r"^(PASS|FAIL|SKIP|XFAIL|XPASS|ERROR): (\S+)(.*)", re.MULTILINE)
# A test may print such lines itself, so they count only beside the harness's own words.
_HARNESS = re.compile(r"^Testsuite summary for |^# TOTAL: \d|\bcheck-TESTS\b", re.MULTILINE)
_TOTALS = re.compile(r"^={9,}\n(?:Testsuite summary|All \d+ tests?|\d+ (?:of \d+ )?tests?) ", re.M)
_SECTION = re.compile(r"^[A-Z]{4,5}: (\S+)\n=+\n", re.MULTILINE)
_SHOWN_LOG = re.compile(r"^\.\. contents:: (?s:.*?)(?=^=+\nTestsuite summary|\Z)", re.MULTILINE)
_STATES: dict[str, State] = {"PASS": "passed", "XFAIL": "passed", "SKIP": "skipped"}


def read(output: Output) -> Report:
    if not _HARNESS.search(output.text):
        return Report()
    printed: dict[str, str] = {}
    for log in (*output.written(FILES), *_SHOWN_LOG.findall(output.text)):
        _, *sections = _SECTION.split(log)
        printed.update(zip(sections[::2], sections[1::2], strict=True))
    text = _SHOWN_LOG.sub(lambda log: " " * (len(log[0]) - 1) + "\n", output.text)
    tests, last = list[Reported](), 0
    for line in _LINE.finditer(text):
        # A log is named without the test's extension. The shell tells of a signal just before.
        log = printed.get(line[2]) or printed.get(line[2].rpartition(".")[0], "")
        before = text[last : line.start()].rpartition("check-TESTS\n")[2]
        signal = re.search(r"test-driver: line \d+: +\d+ (\w+(?: \w+)*)", before)
        said = f"{line[0]} {signal[1] if signal else ''}\n{log or before}"
        name = line[2] + line[3].partition(" # ")[0]  # The TAP driver adds each point.
        tests.append(Reported(name, _STATES.get(line[1], "failed"), said))
        last = line.end()
    return Report(tests, bool(tests) and not _TOTALS.search(text, last), last)
