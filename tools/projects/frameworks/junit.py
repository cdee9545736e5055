"""JUnit's XML, in files or printed. cmocka puts several documents into one file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from xml.etree import ElementTree

from . import FORMAT, Output, Report, Reported

DEPTH = FORMAT
FILES = r"\.(?i:xml)$"
_TAG = re.compile(r"<(/?)testsuite(?=[\s/>])[^<>]*?(/?)>")
# Frameworks copy a test's words as they are, though XML allows none of these.
_FORBIDDEN = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]|&(?!#?\w+;)")


def read(output: Output) -> Report:
    files = (data for path, data in output.files.items() if re.search(FILES, path))
    roots = (
        root for data in (*files, output.text.encode(errors="replace")) for root in _roots(data)
    )
    return Report([_test(case) for root in roots for case in root.iter("testcase")])


def _roots(data: bytes) -> Iterator[ElementTree.Element]:
    try:
        yield ElementTree.fromstring(data)
    except (ElementTree.ParseError, ValueError, LookupError):  # Not one sound document.
        for suite in _suites(data.decode(errors="replace")):
            with suppress(ElementTree.ParseError):
                yield ElementTree.fromstring(_FORBIDDEN.sub(" ", suite))


def _suites(text: str) -> Iterator[str]:
    """Each outermost suite, whatever stands around it."""
    depth = start = 0
    for tag in _TAG.finditer(text):
        if not tag[1] and not tag[2]:
            start = start if depth else tag.start()
            depth += 1
        elif tag[1] and depth:
            depth -= 1
            if not depth:
                yield text[start : tag.end()]


def _test(case: ElementTree.Element) -> Reported:
    name = ".".join(filter(None, (case.get("classname"), case.get("name")))) or "test"
    faults = [each for each in case if each.tag in ("failure", "error")]
    is_skipped = case.find("skipped") is not None or case.get("status") in ("notrun", "disabled")
    said = [f"{each.get('message', '')} {each.text or ''}".strip() for each in faults]
    said += (each.text or "" for each in case if each.tag in ("system-out", "system-err"))
    if case.get("file") and case.get("line"):  # Last, since this is only where the test starts.
        said.append(f"The failed test is at {case.get('file')}:{case.get('line')}.")
    state = "failed" if faults else "skipped" if is_skipped else "passed"
    return Reported(name, state, f"{name} failed: " + "\n".join(said))
