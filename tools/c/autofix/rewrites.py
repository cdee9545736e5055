"""Small rewrites of a program's declarations and logic. Nothing here runs a program."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from ...syntax.outline import definitions, functions, missing_names
from ...syntax.tree import Span, calls, parse, reads_input, spliced, text_of, walk
from ...text import quote

_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_REVERSALS = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "!=", "!=": "=="}
_ORDERED = ("-", "/", "%")
# Other languages have these built in, and so a model calls them without defining them.
_HELPERS = {"max": ">", "min": "<"}
# `%s` stops at a space, and `%c` takes the line break that the last read left.
_READS = ((r'(?<=")%(\d*)s(?=")', r" %\1[^\\n]"), (r"(?<! )%c", " %c"))


class Rewrite(NamedTuple):
    """`change` says in words what the spans do."""

    spans: Sequence[Span]
    change: str


def headers(program: str, missing: Sequence[str]) -> Iterator[Rewrite]:
    """Not above a macro such as _GNU_SOURCE, which has to come first."""
    at = next((each.start for each in definitions(program) if each.kind == "include"), 0)
    for line in (f"#include <{name}>" for name in missing if f"<{name}>" not in program):
        yield Rewrite([(at, at, f"{line}\n")], f"added {line}")


def logic_rewrites(program: str, may_reverse: bool) -> Iterator[Rewrite]:
    """The likeliest first: bounds and reads, then the order of operands, then reversals.

    A reversal turns any yes into a no, so passing the examples says nothing for it.
    """
    root = parse(program)
    binary = [
        (node, operator, text_of(operator, program))
        for node in walk(root, "binary_expression")
        if (operator := node.child_by_field_name("operator")) and not reads_input(node, program)
    ]
    yield from _loop_starts(root, program)
    for node, operator, sign in binary:
        if sign in _BOUNDARIES:
            yield _within(node, program, over(operator, _BOUNDARIES[sign]))
    for name, call in calls(root, program):
        if name == "scanf" and (form := next(walk(call, "string_literal"), None)):
            for pattern, better in _READS:
                if (new := re.sub(pattern, better, old := text_of(form, program))) != old:
                    yield _within(call, program, over(form, new))
    for node, _, sign in binary:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if sign in _ORDERED and left and right and left.type == right.type == "identifier":
            swapped = over(left, text_of(right, program)), over(right, text_of(left, program))
            if swapped[0][2] != swapped[1][2]:
                yield _within(node, program, *swapped)
    for node, operator, sign in binary if may_reverse else ():
        if sign in _REVERSALS and node.parent and node.parent.type != "for_statement":
            yield _within(node, program, over(operator, _REVERSALS[sign]))


def declarations(program: str) -> Iterator[Rewrite]:
    """A prototype for a function that is called above its definition; a missing `max` or `min`."""
    defined = functions(program)
    top = min((each.start for each in defined.values()), default=0)
    declared = {each.name for each in definitions(program) if each.kind == "prototype"}
    made = [*calls(parse(program), program)]
    first_calls = {name: call.start_byte for name, call in reversed(made)}
    for name, function in defined.items():
        if name not in declared and first_calls.get(name, function.start) < function.start:
            head = program[function.start : function.body - 1].strip()
            yield Rewrite([(top, top, f"{head};\n\n")], f"declared {name} before its first use")
    for name in sorted(_HELPERS.keys() & first_calls.keys() & missing_names(program)):
        choice = f"__auto_type x_ = (a); __auto_type y_ = (b); x_ {_HELPERS[name]} y_ ? x_ : y_;"
        macro = f"#define {name}(a, b) ({{ {choice} }})\n\n"
        yield Rewrite([(top, top, macro)], f"defined {name}")


def _loop_starts(root: Node, program: str) -> Iterator[Rewrite]:
    """Counting from 0 for 1, or from 1 for 0, with the same number of turns or one more or less."""
    for loop in walk(root, "for_statement"):
        start, test = map(loop.child_by_field_name, ("initializer", "condition"))
        numbers = [*walk(start, "number_literal")] if start else []
        if not start or len(numbers) != 1 or (old := text_of(numbers[0], program)) not in "01":
            continue
        moved = over(numbers[0], "10"[int(old)])
        yield _within(start, program, moved)
        operator = test and test.child_by_field_name("operator")
        if test and operator and (sign := text_of(operator, program)) == ("<", "<=")[int(old)]:
            yield _within(start, program, moved, over(operator, _BOUNDARIES[sign]), last=test)


def over(node: Node, text: str) -> Span:
    return node.start_byte, node.end_byte, text


def _within(node: Node, program: str, *spans: Span, last: Node | None = None) -> Rewrite:
    """Described by the text of the node, or from there to `last`."""
    offset = node.start_byte
    old = program[offset : (last or node).end_byte]
    new = spliced(old, *((start - offset, end - offset, text) for start, end, text in spans))
    return Rewrite(spans, f"changed {quote(old)} to {quote(new)}")
