"""Fixes that need no model: a header that the compiler names, or text that a test does not expect.

A fix never changes control flow or a value. It removes no text that the statement asks for, and
none that a visible case did not make the program print.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from ...results import CheckResult
from ...runners.runner import Runner
from ...syntax.outline import definitions
from ...syntax.tree import Span, reads_input, spliced, text_of, walk
from ...tasks.program import Failure, Program, built
from ...tasks.task import Case, Task
from ...text import quote
from .printing import CONVERSION, WORD, has_effects, is_asked_for, prints, removal, words_in

# Each costs a build.
_MAX_TRIES = 16
_ASKS = re.compile(r"[:?] ?(?:\\n)?$")


@dataclass(frozen=True)
class Fix:
    """The edited program, and each change in words."""

    program: str
    changes: list[str]


def may_be_fixed(program: str, result: CheckResult, task: Task) -> bool:
    """Whether there is anything to try. This runs nothing."""
    return bool(_headers(program, result) or any(_text_edits(program, _failed(result, task), task)))


def mechanical_fix(program: str, result: CheckResult, task: Task, runner: Runner) -> Fix | None:
    """The edits that hold up, made one at a time. The caller keeps them only if the tests gain."""
    changes: list[str] = []
    for header in _headers(program, result):
        # Not above a macro such as _GNU_SOURCE, which has to come first.
        at = next((each.start for each in definitions(program) if each.kind == "include"), 0)
        program = spliced(program, (at, at, f"#include <{header}>\n"))
        changes.append(f"added #include <{header}>")
    cases, position = _failed(result, task), 0
    printed = _outputs(program, cases, task, runner) if cases else []
    tried = set[tuple[int, str]]()
    while len(tried) < _MAX_TRIES:
        edits = _text_edits(program, cases, task)
        untried = (e for e in edits if e[0][0] >= position and (e[0][0], e[1]) not in tried)
        if not (found := next(untried, None)):
            break
        (edit, change), position = found, found[0][0]
        tried.add((position, change))
        edited = spliced(program, edit)
        outputs = _outputs(edited, cases, task, runner)
        if outputs != printed and all(map(_keeps_the_answer, cases, printed, outputs)):
            program, printed = edited, outputs
            changes.append(change)
    return Fix(program, changes) if changes else None


def _headers(program: str, result: CheckResult) -> list[str]:
    wanted = () if result.status == "passed" else result.missing_headers
    return [header for header in wanted if f"<{header}>" not in program]


def _failed(result: CheckResult, task: Task) -> list[Case]:
    wrong = {test.name for test in result.tests if test.verdict == "wrong_output"}
    return [case for case in _visible(task) if case.name in wrong and case.match != "pattern"]


def _visible(task: Task) -> list[Case]:
    return [test for test in task.tests if isinstance(test, Case) and not test.hidden]


def _outputs(program: str, cases: list[Case], task: Task, runner: Runner) -> list[str | None]:
    with built(program, task, runner) as ready:
        return [ready and _output(ready, case) for case in cases]


def _output(program: Program, case: Case) -> str | None:
    try:
        return program.run_case(case, hurry=True).stdout
    except Failure:
        return None


def _keeps_the_answer(case: Case, before: str | None, after: str | None) -> bool:
    def holds_answer(output: str) -> bool:
        rest = iter(output)
        return all(character in rest for character in "".join(case.output.split()))

    return before is not None and after is not None and holds_answer(after) >= holds_answer(before)


def _text_edits(program: str, cases: list[Case], task: Task) -> Iterator[tuple[Span, str]]:
    """Taking out a question that comes before a read, or the words around a printed value."""
    if not cases:
        return
    expected = {word for case in _visible(task) for word in WORD.findall(case.output)}
    for statement, literal, values in prints(program):
        text = text_of(literal, program)[1:-1]
        words = words_in(CONVERSION.sub(" ", text))
        if words <= expected or is_asked_for(text, task.statement):
            continue
        shown = quote(text.replace("\\n", "\n").strip())
        if _ASKS.search(text) or _is_before_a_read(statement, program):
            yield removal(statement, values, program), f"removed the prompt {shown}"
        if not words & expected and (bare := _only_last_value(text, values, program, cases)):
            kept = text_of(statement, program)[: literal.start_byte - statement.start_byte] + bare
            edit = statement.start_byte, values[-1].end_byte, kept
            yield edit, f"printed only the last value of {shown}"


def _is_before_a_read(statement: Node, program: str) -> bool:
    """Whether the next statement reads, or is a loop that begins by reading."""
    node = statement.next_named_sibling
    while node and (
        node.is_extra or (node.type == "declaration" and not reads_input(node, program))
    ):
        node = node.next_named_sibling
    if node and (body := node.child_by_field_name("body")):
        first = next(walk(body, "expression_statement", "if_statement"), None)
        header = (each for each in node.named_children if each != body)
        return any(each and reads_input(each, program) for each in (first, *header))
    return bool(node) and reads_input(node.child_by_field_name("condition") or node, program)


def _only_last_value(text: str, values: list[Node], program: str, cases: list[Case]) -> str | None:
    """`"Sum of %d and %d is %d.\\n", a, b, c` becomes `"%d\\n", c`."""
    conversions = list(CONVERSION.finditer(text.replace("%%", "  ")))
    if not conversions or len(conversions) != len(values):
        return None
    # Values joined by signs alone, as in a time of day, are one answer. An unexpected = parts them.
    expects_equals = any("=" in case.output for case in cases)
    first = len(conversions) - 1
    while first:
        between = text[conversions[first - 1].end() : conversions[first].start()]
        if words_in(between) or ("=" in between and not expects_equals):
            break
        first -= 1
    if any(map(has_effects, values[:first])):
        return None
    kept = text[conversions[first].start() : conversions[-1].end()] + "\\n" * text.endswith("\\n")
    return f'"{kept}", {program[values[first].start_byte : values[-1].end_byte]}'
