"""A script that compares output with a file by diff or cmp, and may print PASS or FAIL for each."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from ...text import quote
from . import SCRIPT, Output, Report, Reported

DEPTH = SCRIPT
_VERDICT = re.compile(
    r"^(?:(PASS|FAIL)(?:ED)?:? +(\S+)|([^\s:]+):? +(?:\.+ +)?(PASS|FAIL)(?:ED)?)$"
    r"(?=(?P<details>(?:\n[ \t].*)*+))",
    re.MULTILINE,
)
_DIFFERENCE = re.compile(
    r"^(?:--- (?P<old>[^\t\n]+).*\n\+\+\+ (?P<new>[^\t\n]+).*\n@@ -(?P<from>\d{1,9}).*"
    r"(?P<unified>(?:\n(?!--- .*\n\+\+\+ )[-+ @\\].*)++)"
    r"|[\d,]+[acd][\d,]+(?:\n(?:[<>\\] .*|---$|[\d,]+[acd][\d,]+$))++"
    r"|(?:Files |Binary files )?(?P<one>\S+) (?:and )?(?P<other>\S+) differ"
    r"(?:$|: .*line (?P<line>\d{1,9}))"
    r"|cmp: EOF on (?P<short>\S+) .*)",
    re.MULTILINE,
)
_EXPECTED = re.compile(r"expect|golden|\b(?:exp|ok|good|ref|ans|want)\b", re.IGNORECASE)
_OF_A_CASE = re.compile(r"^-$|^/dev/(?!null)|\.out(?:put)?$")
_ACTUAL = re.compile(r"^-$|^/dev/|actual|\b(?:got|tmp|new|result)\b", re.IGNORECASE)
_FAILURES = re.compile(
    r"^(?:(?:tests? )?fail(?:ed|ures)?:? +[1-9][\d/]*"
    r"|(?:\w+: )?(?:\d+ \w+, )*[1-9]\d* (?:tests? )?failed(?:, \d+ \w+)*"
    r"|(?:\w+: \d+,? +)+failed: [1-9]\d*(?:,? +\w+: \d+)*)\.?$"
    # What a shell says of a program that it has run in a loop.
    r"|^(?-i:(?:\S+: line \d+: +\d+ )?(?:Segmentation fault|Bus error|Floating point exception)"
    r"(?: +\(core dumped\).*|  +\S.*| \./.*)?)$|(?-i: Assertion `.{1,999}' failed\.\n.*Aborted)"
    # A verdict in capitals at either end of a line, unless it is a count of none or was foreseen.
    r"|^(?!(?:not )?ok\b|#|.*\b(?:(?-i:PASS)|as expected|(?:say|expected|got):? \[?FAIL))(?-i:"
    r"\W{0,3}FAIL(?:ED)?\b\W++(?!0\b|none|\w+:? +0$)\w.*|[^\n]*[:.\]-] *\[?FAIL(?:ED)?\]? *)$",
    re.MULTILINE | re.IGNORECASE,
)
_SUMMARY = re.compile(r"(?i)tests?|some|all|suite|result|overall|.*\.[ch]:\d+:?")
_SHOWN_LINES = 6


def read(output: Output) -> Report:
    verdicts, differences = [*_VERDICT.finditer(output.text)], [*_DIFFERENCE.finditer(output.text)]
    tallies = _tallies(verdicts)
    verdicts = [line for line in verdicts if line not in tallies]
    # With a status of 0, only a tally or a looser line may tell of a failure.
    if not (output.status or any(map(_has_failed, verdicts))) and _FAILURES.search(output.text):
        return Report([Reported("the tests", "failed", output.text, is_listed=False)])
    end = max((each.end() for each in (*verdicts, *differences)), default=0)
    if verdicts:
        return Report([*_judged(verdicts, differences)], end=end)
    # A loop may lose diff's exit status. But a program that passes may also print a diff.
    failures = (_failure(each) for each in differences if output.status or _is_a_check(each))
    return Report([*failures], end=end)


def _is_a_check(found: re.Match[str]) -> bool:
    names = [*filter(None, found.group("old", "new", "one", "other", "short"))]
    is_of_a_case = found["unified"] and any(map(_OF_A_CASE.search, names))
    return bool(is_of_a_case or not names or any(map(_EXPECTED.search, names)))


def _name(verdict: re.Match[str]) -> str:
    return verdict[2] or verdict[3]


def _has_failed(verdict: re.Match[str]) -> bool:
    return "FAIL" in (verdict[1], verdict[4])


def _tallies(verdicts: list[re.Match[str]]) -> set[re.Match[str]]:
    """Lines such as `FAILED: 0`, unless the numbers count up, as those of tests would."""
    numbered = [line for line in verdicts if re.fullmatch(r"\d{1,9}(?:/\d+)?", _name(line))]
    numbers = [int(_name(line).partition("/")[0]) for line in numbered]
    is_rising = numbers in ([*range(first, first + len(numbers))] for first in (0, 1))
    return set() if is_rising and len(numbers) > 2 else set(numbered)


def _judged(verdicts: list[re.Match[str]], differences: list[re.Match[str]]) -> Iterator[Reported]:
    """The differences go to the failures in their order, if there is one for each."""
    failed = [*filter(_has_failed, verdicts)]
    paired = dict(zip(failed, differences, strict=True)) if len(failed) == len(differences) else {}
    names_passes, seen = len(failed) < len(verdicts), set[str]()
    for line, start in zip(verdicts, [0, *(each.end() for each in verdicts)], strict=False):
        name = _name(line)
        # A summary, a place, or a failure that is told again at the end, is gone once all pass.
        is_listed = names_passes and name not in seen and not _SUMMARY.fullmatch(name)
        seen.add(name)
        if not _has_failed(line):
            yield Reported(name, "passed")
        elif line in paired:
            test = _failure(paired[line])
            yield replace(test, name=name, said=f"{line[0]}\n{test.said}", is_listed=is_listed)
        else:
            said = line.string[start : line.end()] + line["details"]
            yield Reported(name, "failed", said, is_listed=is_listed)


def _failure(found: re.Match[str]) -> Reported:
    first, second = found["old"] or found["one"] or found["short"], found["new"] or found["other"]
    if not first:  # A plain diff names no file, so nothing tells which side is the expected one.
        return Reported(
            "diff", "failed", f"The output differs from a file:\n{found[0]}", is_listed=False
        )
    is_reversed = bool(second) and _likeness(second) > _likeness(first)
    file = PurePosixPath(second if is_reversed else first).as_posix()
    said = f"The output differs from {file}."
    if not found["unified"]:
        at = (file, int(found["line"])) if found["line"] else None
        return Reported(file, "failed", said, at=at, is_listed=False)
    lines = found["unified"].split("\n")[1:]
    same = next((count for count, line in enumerate(lines) if not line.startswith(" ")), 0)
    old, new = ("\n".join([x[1:] for x in lines if x[0] == sign][:_SHOWN_LINES]) for sign in "-+")
    expected, got = (new, old) if is_reversed else (old, new)
    at = (file, max(int(found["from"]) + same, 1))
    return Reported(file, "failed", said, quote(expected), quote(got), at, is_listed=False)


def _likeness(path: str) -> int:
    """How much the path looks like that of an expected output."""
    name = PurePosixPath(path).name
    return 2 * bool(_EXPECTED.search(path)) - bool(_ACTUAL.search(name) or path.startswith("/"))
