"""Turns what compilers and sanitizers print into one short, exact statement."""

import re
from dataclasses import dataclass

from ..text import clip

_QUOTE_LIMIT = 240
# Later warnings often follow from the first, and a model has to read them all.
_MAX_WARNINGS = 3
_PLACE = r"program\.c:(\d{1,9})(?::\d+)?: "
_UNDEFINED = re.compile(
    r"undefined (?:reference to|symbol:) [`']?(\w+)|\"_(\w+)\", referenced from"
)


def first_error(log: str, source: str) -> str:
    """The compiler's first error, with the line that it is about."""
    if error := re.search(rf"^{_PLACE}(?:fatal )?error: (.*)", log, re.MULTILINE):
        return (
            f"Compile error: {clip(error[2], _QUOTE_LIMIT)}\n{source_line(int(error[1]), source)}"
        )
    if missing := _UNDEFINED.search(log):
        return f"Link error: the function {missing[1] or missing[2]} is never defined."
    lines = [line for line in log.splitlines() if "error" in line or "memory" in line]
    return f"Compile error: {clip(lines[0] if lines else log.strip(), _QUOTE_LIMIT)}"


def warnings(log: str, source: str) -> tuple[str, ...]:
    """The compiler's first warnings, each with its line. Those on unused things come last."""
    found = dict.fromkeys(re.findall(rf"^{_PLACE}warning: (.*?)(?: \[-W.*)?$", log, re.MULTILINE))
    first = sorted(found, key=lambda each: "unused" in each[1])[:_MAX_WARNINGS]
    return tuple(
        f"Compiler warning: {clip(text, _QUOTE_LIMIT)}\n{source_line(int(number), source)}"
        for number, text in first
    )


def missing_headers(log: str) -> tuple[str, ...]:
    """The headers that the compiler itself suggests including."""
    notes = "\n".join(re.findall(r"note: .*include.*", log))
    return tuple(dict.fromkeys(re.findall(r"<([\w/]+\.h)>", notes)))


@dataclass(frozen=True)
class SanitizerReport:
    """UBSan gives the `line`; ASan gives code `offsets`, innermost first."""

    fault: str
    line: int | None
    offsets: list[str]


def sanitizer_report(errors: str) -> SanitizerReport | None:
    """Read a sanitizer's report from a program's error output."""
    if found := re.search(rf"{_PLACE}runtime error: (.*)", errors):
        fault = re.sub(r" 0x[0-9a-f]+", "", found[2])
        return SanitizerReport(f"Undefined behaviour: {clip(fault, 160)}", int(found[1]), [])
    if found := re.search(r"ERROR: AddressSanitizer: (?:attempting )?([\w-]{1,40})", errors):
        frames = re.findall(r"#\d+ .*/program\+(0x[0-9a-f]{1,12})\)", errors)
        return SanitizerReport(f"Memory error: {found[1]}", None, frames[:8])
    return None


def source_line(number: int, source: str) -> str:
    """A line of the program, with its number."""
    return f"Line {number}: {clip(line_at(number, source), 160)}"


def line_at(number: int, source: str) -> str:
    """The line without its indentation, or nothing if the source has no such line."""
    return "".join(source.split("\n")[number - 1 : number]).strip()
