"""ThrowTheSwitch's Unity, with or without its fixtures."""

import re

from . import LIBRARY, PLACE, Output, Report, Reported, State, with_unnamed_passes

DEPTH = LIBRARY
FILES = r"[Rr]esult[^/]*(?:/[^/]+)?\.txt$"
# Fixtures print a dot for each test, or with -v its name, before what the test prints.
_TEST = re.compile(
    r"(?:^(?P<fixture>TEST\(\w+, \w+\))(?:(?!^TEST\()[\s\S])*?"
    rf"(?: (?=PASS(?: \(\d+ ms\))?$)|(?P<at>{PLACE}):)"
    rf"|(?P<place>{PLACE})(?P<name>[^\n:]+):)(?P<state>PASS|FAIL|IGNORE)\b(?P<why>.*)",
    re.MULTILINE,
)
_DOTS = re.compile(r"^\.++(?=\w)")
_END = re.compile(r"^(\d{1,9}) Tests (\d{1,9}) Failures (\d{1,9}) Ignored", re.MULTILINE)
_VALUES = re.compile(r"Expected ('.{0,999}?'|\S{1,99}) Was ('.{0,999}?'|[^\s:]*[^\s:.])")
_STATES: dict[str, State] = {"PASS": "passed", "FAIL": "failed", "IGNORE": "skipped"}


def read(output: Output) -> Report:
    lines, ends = [*_TEST.finditer(output.text)], [*_END.finditer(output.text)]
    passes = sum(int(end[1]) - int(end[2]) - int(end[3]) for end in ends)
    tests = with_unnamed_passes([*map(_test, lines)], passes)
    last = lines[-1].end() if lines else 0
    # A well-known Makefile saves each program's output, and prints only its tests' lines.
    saved = output.written(FILES)
    has_ended = ends[-1].start() > last if ends else saved and all(map(_END.search, saved))
    return Report(tests, bool(lines) and not has_ended, last)


def _test(line: re.Match[str]) -> Reported:
    name = line["name"] or line["fixture"]
    place = _DOTS.sub("", line["place"] or line["at"] or "")
    said = f"{place}{name}:{line['state']}{line['why']}"
    values = _VALUES.search(line["why"])
    expected, got = values.groups() if values else (None, None)
    return Reported(name, _STATES[line["state"]], said, expected, got)
