"""Small rewrites of a program's declarations and logic. Nothing here runs a program."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from ...syntax.outline import definitions, functions, missing_names
from ...syntax.tree import Span, calls, parse, reads_input, spliced, text_of, walk
from ...text import quote
from ..integers import exceeds_an_int

_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_REVERSALS = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "!=", "!=": "=="}
_ORDERED = ("-", "/", "%")
# Other languages have these built in, and so a model calls them without defining them.
_HELPERS = {"max": ">", "min": "<"}
# `%s` stops at a space, and `%c` takes the line break that the last read left.
_READS = ((r'(?<=")%(\d*)s(?=")', r" %\1[^\\n]"), (r"(?<! )%c", " %c"))
_WIDER = {"int": "long long", "abs": "llabs", "atoi": "atoll"}
_INT_FORMAT = r"(?<!%)(%[-+0]*\d*)([di])"
_SMALLEST_BUFFER = 10  # A smaller number in a program is seldom a buffer's size.
_SPARE_ELEMENTS = 2  # For a line break and a terminator.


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
            yield _within(node, program, _over(operator, _BOUNDARIES[sign]))
    for name, call in calls(root, program):
        if name == "scanf" and (form := next(walk(call, "string_literal"), None)):
            for pattern, better in _READS:
                if (new := re.sub(pattern, better, old := text_of(form, program))) != old:
                    yield _within(call, program, _over(form, new))
    for node, _, sign in binary:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if sign in _ORDERED and left and right and left.type == right.type == "identifier":
            swapped = _over(left, text_of(right, program)), _over(right, text_of(left, program))
            if swapped[0][2] != swapped[1][2]:
                yield _within(node, program, *swapped)
    for node, operator, sign in binary if may_reverse else ():
        if sign in _REVERSALS and node.parent and node.parent.type != "for_statement":
            yield _within(node, program, _over(operator, _REVERSALS[sign]))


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


def more_room(program: str, report: str, values: str) -> Iterator[Rewrite]:
    """For a failure on a large input, by its report and the values of its input and answer."""
    if "type 'int'" in report or exceeds_an_int(values):
        yield from _wider_integers(program)
    elif re.search("buffer-overflow|out of bounds", report) or _cuts_a_line(program, values):
        yield from _longer_arrays(program)


def _cuts_a_line(program: str, text: str) -> bool:
    """Whether `fgets` may have had no room for a line with its line break and the terminator."""
    lengths = (len(line) for line in text.splitlines() if len(line) >= _SMALLEST_BUFFER)
    sizes = {str(length + spare) for length in lengths for spare in (0, 1)}
    return "fgets" in program and not sizes.isdisjoint(re.findall(r"\d+", program))


def _longer_arrays(program: str) -> Iterator[Rewrite]:
    """Models size an array by the stated limit, and then add a terminator or count from 1."""
    root, spans = parse(program), list[Span]()
    sizes = [*filter(None, (e.child_by_field_name("size") for e in walk(root, "array_declarator")))]
    typed = {text_of(size, program) for size in sizes}
    for name, call in calls(root, program):
        if name == "fgets" and (arguments := call.child_by_field_name("arguments")):
            sizes += [e for e in arguments.named_children if text_of(e, program) in typed]
    for size in sizes:
        if re.fullmatch(r"[1-9]\d{0,8}", old := text_of(size, program)):
            spans.append(_over(size, str(int(old) + _SPARE_ELEMENTS)))
        elif size.type == "identifier":
            spans.append(_over(size, f"{old} + {_SPARE_ELEMENTS}"))
    if spans:
        yield Rewrite(spans, f"made the arrays longer by {_SPARE_ELEMENTS}")


def _wider_integers(program: str) -> Iterator[Rewrite]:
    """Every `int` as `long long`, with its formats, unless the program counts on an int's size."""
    if re.search(r"\b(?:INT_M(?:AX|IN)|qsort|bsearch)\b|%\.?\*", program):
        return
    root, spans = parse(program), list[Span]()
    main = functions(program).get("main")
    for node in walk(root, "primitive_type", "string_literal", "identifier"):
        old = text_of(node, program)
        is_sized = node.parent and node.parent.type == "sized_type_specifier"
        if is_sized or (main and main.start <= node.start_byte < main.body):
            continue
        if (new := _WIDER.get(old) or re.sub(_INT_FORMAT, r"\1ll\2", old)) != old:
            spans.append(_over(node, new))
    if spans:
        yield Rewrite(spans, "changed int to long long")


def _loop_starts(root: Node, program: str) -> Iterator[Rewrite]:
    """Counting from 0 for 1, or from 1 for 0, with the same number of turns or one more or less."""
    for loop in walk(root, "for_statement"):
        start, test = map(loop.child_by_field_name, ("initializer", "condition"))
        numbers = [*walk(start, "number_literal")] if start else []
        if not start or len(numbers) != 1 or (old := text_of(numbers[0], program)) not in "01":
            continue
        moved = _over(numbers[0], "10"[int(old)])
        yield _within(start, program, moved)
        operator = test and test.child_by_field_name("operator")
        if test and operator and (sign := text_of(operator, program)) == ("<", "<=")[int(old)]:
            yield _within(start, program, moved, _over(operator, _BOUNDARIES[sign]), last=test)


def _over(node: Node, text: str) -> Span:
    return node.start_byte, node.end_byte, text


def _within(node: Node, program: str, *spans: Span, last: Node | None = None) -> Rewrite:
    """Described by the text of the node, or from there to `last`."""
    offset = node.start_byte
    old = program[offset : (last or node).end_byte]
    new = spliced(old, *((start - offset, end - offset, text) for start, end, text in spans))
    return Rewrite(spans, f"changed {quote(old)} to {quote(new)}")
