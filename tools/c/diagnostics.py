"""Turns what compilers and sanitizers print into one short, exact statement."""

import json
import re
from dataclasses import dataclass

from ..text import clip
from .toolchain import SOURCE_NAME

_QUOTE_LIMIT = 240
_PLACE = rf"{re.escape(SOURCE_NAME)}:(\d{{1,9}})(?::\d+)?: "


def quote(text: str) -> str:
    """Text as a short string literal, so that white space and control codes can be seen."""
    return json.dumps(clip(text, _QUOTE_LIMIT), ensure_ascii=False)


def first_error(log: str, source: str) -> str:
    """The compiler's first error, with the line that it is about."""
    if error := re.search(rf"^{_PLACE}(?:fatal )?error: (.*)", log, re.MULTILINE):
        return _at_line(f"Compile error: {clip(error[2], _QUOTE_LIMIT)}", int(error[1]), source)
    if missing := re.search(r"undefined (?:reference to|symbol:) [`']?(\w+)", log):
        return f"Link error: the function {missing[1]} is never defined."
    lines = [line for line in log.splitlines() if "error" in line or "memory" in line]
    return f"Compile error: {clip(lines[0] if lines else log.strip(), _QUOTE_LIMIT)}"


@dataclass(frozen=True)
class SanitizerReport:
    """UBSan gives the `line`; ASan gives code `offsets`, innermost first."""

    fault: str
    line: int | None
    offsets: list[str]

    def describe(self, line: int | None, source: str) -> str:
        """The fault, with its line of source."""
        return _at_line(self.fault, line, source) if line else f"{self.fault}."


def sanitizer_report(errors: str) -> SanitizerReport | None:
    """Read a sanitizer's report from a program's error output."""
    if found := re.search(rf"{_PLACE}runtime error: (.*)", errors):
        fault = re.sub(r" 0x[0-9a-f]+", "", found[2])
        return SanitizerReport(f"Undefined behaviour: {clip(fault, 160)}", int(found[1]), [])
    if found := re.search(r"ERROR: AddressSanitizer: (?:attempting )?([\w-]{1,40})", errors):
        frames = re.findall(r"#\d+ .*/program\+(0x[0-9a-f]{1,12})\)", errors)
        return SanitizerReport(f"Memory error: {found[1]}", None, frames[:8])
    return None


def _at_line(message: str, number: int, source: str) -> str:
    line = "".join(source.split("\n")[number - 1 : number]).strip()
    return f"{message}\nLine {number}: {clip(line, 160)}"
