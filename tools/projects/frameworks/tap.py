"""The Test Anything Protocol, up to version 14."""

import re
from dataclasses import replace

from . import FORMAT, Output, Report, Reported

DEPTH = FORMAT + 1
# Comments and a YAML block follow their point. Its subtests, indented further, come before it.
_POINT = re.compile(
    r"^(?P<not>not )?ok(?: +(?P<number>\d{1,9}))?(?P<rest>(?: .*)?)$"
    r"(?P<after>(?:\n(?!# Subtest)(?:#.*|  ---(?:\n  .*|\n(?=\n))*+|  (?!  ).*))*+)",
    re.MULTILINE,
)
_PLAN = re.compile(r"^1\.\.(\d{1,9})[ \t\r]*(?:#|$)", re.MULTILINE)
_VERSION = re.compile(r"^TAP version \d+", re.MULTILINE)
_BAIL_OUT = re.compile(r"^ *+bail out!", re.MULTILINE | re.IGNORECASE)
_DIRECTIVE = re.compile(r"(?<!\S)#\s*(?:SKIP|TODO)\S*", re.IGNORECASE)
# Failed subtests, and comments that belong to no earlier point.
_LEADING = re.compile(
    r"^ {4,}+not ok.*(?:\n {4,}+(?!ok\b|not ok\b|1\.\.).*)*+|^# (?!Subtest).*", re.MULTILINE
)
# A time, or the message with which GLib aborts.
_AFTER_A_NAME = re.compile(r"\([\d.]+m?s\)$|# time=.*|(?<=\S) - [\w:-]*(?:ERROR:|FATAL-).*")


def read(output: Output) -> Report:
    text, tests, last = output.text, list[Reported](), 0
    points = [*_POINT.finditer(text)]
    plans, versions = [*map(int, _PLAN.findall(text))], len(_VERSION.findall(text))
    if not (plans or versions or any(point["number"] for point in points)):
        return Report()  # A bare "ok" is just a word.
    for count, point in enumerate(points, 1):
        description, *directive = _DIRECTIVE.split(point["rest"], 1)
        escaped = _AFTER_A_NAME.sub("", description).strip().removeprefix("-")
        state = "skipped" if directive else "failed" if point["not"] else "passed"
        said = "\n".join([point[0], *_LEADING.findall(text, last, point.start())])
        name = re.sub(r"\\([#\\])", r"\1", escaped).strip() or f"test {point['number'] or count}"
        tests.append(_with_diagnostics(Reported(name, state, said)))
        last = point.end()
    lacks_some = len(tests) < sum(plans) or len(plans) < versions
    return Report(tests, lacks_some or bool(_BAIL_OUT.search(text)), last)


def _with_diagnostics(test: Reported) -> Reported:
    """From the YAML block, or from comments as libtap writes them."""
    file, line = _value("file", test.said), _value("line", test.said) or ""
    expected, got = _value("expect(?:ed)?|wanted", test.said), _value("got|found|actual", test.said)
    if file and re.fullmatch("[0-9]{1,9}", line):
        test = replace(test, at=(file, int(line)))
    return replace(test, expected=expected, got=got) if expected and got else test


def _value(keys: str, said: str) -> str | None:
    found = re.search(rf"^[# ]++(?:{keys}): +(?![|>])(\S.*)", said, re.MULTILINE)
    return found[1].strip().strip("'\"") if found else None
