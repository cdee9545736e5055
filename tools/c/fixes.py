"""Fixes that need no model, because the compiler or a visible test names the fault outright."""

import re
from dataclasses import dataclass

from ..tasks.task import Case, Task
from .diagnostics import quote
from .lexer import READS, scan
from .results import CheckResult

_CONVERSION = re.compile(r"%[-+ #0]*[\d*]*(?:\.[\d*]+)?[hlLzjt]*[diouxXeEfgGcs]")
_PRINTED = re.compile(r"\b(?:printf|puts)\s*\(\s*$")
# The next statement reads, or is a loop that begins by reading.
_READS_NEXT = re.compile(rf"\s*(?:for\s*\([^)]*\))?[^;]*\b(?:{READS.pattern})\s*\(")
_ASKS = re.compile(r"[:?] ?(?:\\n)?$")
_ESCAPE = re.compile(r"\\.")
_WORD = re.compile(r"[^\W\d_]{2,}")


@dataclass(frozen=True)
class Fix:
    """The edited program, and each change in words."""

    program: str
    changes: list[str]


def mechanical_fix(program: str, result: CheckResult, task: Task) -> Fix | None:
    """An edit that may improve `result`. The caller keeps it only if the tests say so."""
    if result.status == "passed":
        return None
    changes: list[str] = []
    visible = [test for test in task.tests if isinstance(test, Case) and not test.hidden]
    wrong = {test.name for test in result.tests if test.verdict == "wrong_output"}
    if any(case.name in wrong and case.match != "pattern" for case in visible):
        expected = {word for case in visible for word in _words(case.output)}
        program = _without_unasked_text(program, expected, changes)
    for header in result.missing_headers:
        if f"<{header}>" not in program:
            program = f"#include <{header}>\n{program}"
            changes.append(f"added #include <{header}>")
    return Fix(program, changes) if changes else None


def _without_unasked_text(program: str, expected: set[str], changes: list[str]) -> str:
    """Take out questions printed before a read, and the words around a printed value."""
    literals = [token for token in scan(program) if re.fullmatch(r'"[^\n]*"', token[0])]
    for literal in reversed(literals):
        start, end = literal.span()
        call = _PRINTED.search(program, max(0, start - 40), start)
        text = literal[0][1:-1]
        words = _words(_CONVERSION.sub(" ", _ESCAPE.sub(" ", text)))
        if not call or not words or words <= expected:
            continue
        close = re.compile(r"[^;]*\)\s*;").match(program, end)
        if close and (_READS_NEXT.match(program, close.end()) or _ASKS.search(text)):
            program = _without_statement(program, call.start(), close.end())
            changes.insert(0, f"removed the prompt {quote(text.strip())}")
        elif not words & expected and (bare := _only_last_value(text, program, end)):
            program = program[:start] + bare[0] + program[bare[1] :]
            changes.insert(0, f"removed the words of {quote(text.strip())}")
    return program


def _without_statement(program: str, start: int, end: int) -> str:
    before = program[:start].rstrip(" \t")
    if re.search(r"(?:\)|\belse|:)\s*$", before[-200:].rstrip().rpartition("//")[0] or before):
        return f"{program[:start]};{program[end:]}"  # It is the body of something.
    return before.removesuffix("\n") + program[end:]


def _only_last_value(text: str, program: str, end: int) -> tuple[str, int] | None:
    """`"Sum of %d and %d is %d.\\n", a, b, c` becomes `"%d\\n", c`: the new text, and its end."""
    conversions = list(_CONVERSION.finditer(text))
    if not conversions or "*" in "".join(each[0] for each in conversions):
        return None
    # Values joined by signs alone, as in a time of day, are one answer.
    first = len(conversions) - 1
    while first and not _words(text[conversions[first - 1].end() : conversions[first].start()]):
        first -= 1
    depth, commas = 0, list[int]()
    for token in scan(program[end:]):
        depth += (token[0] in "([") - (token[0] in ")]")
        if depth < 0:
            break
        if depth == 0 and token[0] == ",":
            commas.append(end + token.start())
    if len(commas) != len(conversions):
        return None
    kept = text[conversions[first].start() : conversions[-1].end()]
    return '"' + kept + "\\n" * text.endswith("\\n") + '"', commas[first]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text))
