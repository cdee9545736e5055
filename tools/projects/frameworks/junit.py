"""JUnit's XML, in files or printed."""

import re
from contextlib import suppress
from xml.etree import ElementTree

from . import Output, Report, Reported

DEPTH = 1


def read(output: Output) -> Report:
    printed = re.findall(r"<testsuites?\b.*</testsuites?>", output.text, re.DOTALL)
    tests: list[Reported] = []
    for data in [*output.xml_files, *printed]:
        with suppress(ElementTree.ParseError, ValueError, LookupError):  # Some other XML.
            for case in ElementTree.fromstring(data).iter("testcase"):
                name = ".".join(filter(None, (case.get("classname"), case.get("name")))) or "test"
                faults = [each for each in case if each.tag in ("failure", "error")]
                is_skipped = case.find("skipped") is not None or case.get("status") == "notrun"
                said = (f"{each.get('message', '')} {each.text or ''}".strip() for each in faults)
                state = "failed" if faults else "skipped" if is_skipped else "passed"
                tests.append(Reported(name, state, f"{name} failed: " + "\n".join(said)))
    return Report(tests)
