"""The slips of one token that a statement may hold. Nothing here runs any code."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

from tree_sitter import Node

from ..syntax.lexer import scan
from ..syntax.outline import definitions
from ..syntax.tree import Span, parse, text_of, walk

# What is typed, and what may have been meant.
_MEANT = {
    "<": "<= > >=",
    "<=": "< >= >",
    ">": ">= < <=",
    ">=": "> <= <",
    "==": "!=",
    "!=": "==",
    "&&": "|| &",
    "||": "&& |",
    "+": "-",
    "-": "+",
    "*": "/",
    "/": "% *",
    "%": "/",
    "&": "|",
    "|": "&",
    "<<": ">>",
    ">>": "<<",
    "++": "--",
    "--": "++",
    "=": "+=",
    "+=": "-= =",
    "-=": "+=",
    "|=": "&= =",
    "&=": "|=",
    "if": "while",
    "while": "if",
    "true": "false",
    "false": "true",
    "break": "continue",
    "continue": "break",
}
# Any other operator of its group is less likely to have been meant.
_GROUPS = ("< <= > >= == !=", "+ - * / % & | ^ << >>", "= += -= *= /= |= &= ^=")
_MIXED = ({*_GROUPS[1].split()}, {"&&", "||"}, {"&", "==", "!="})  # Their order is easily mistaken.
_OPERATIONS = [f"{kind}_expression" for kind in ("binary", "unary", "update", "assignment")]
_HOLDERS = ("assignment_expression", "init_declarator", "return_statement", "subscript_expression")
_UNUSED = ("expression_statement", "for_statement", "comma_expression")  # These drop a value.
_NAMED = ("identifier", "field_expression", "call_expression")
_BLOCKS = ("compound_statement", "case_statement")
_TERMS = ("identifier", "number_literal")
_INTEGER = re.compile(r"(0x[\da-fA-F]+|0|-?[1-9]\d*)([uUlL]*)")
_MOST_NAMES, _MOST_ALIKE, _LIKENESS, _MOST_TERMS = 30, 4, 0.7, 8
_WORDS = ["true", "false", *(f"{word}_statement" for word in ("break", "continue", "if", "while"))]


def wrong_signs(source: str, start: int, end: int) -> Iterator[list[Span]]:
    """For each operator and number between the offsets, the ways to mend it, likeliest first."""
    for node in _nodes(source, start, end, *_OPERATIONS, *_WORDS):
        token = node.child_by_field_name("operator") or next(iter(node.children), node)
        typed = text_of(token, source)
        meant = _MEANT.get(typed, "").split()
        others = (group.split() for group in _GROUPS if typed in group.split())
        meant += (each for group in others for each in group if each not in (typed, *meant))
        is_used = node.parent is not None and node.parent.type not in _UNUSED
        if typed == "=" and is_used:
            meant = ["=="]
        elif typed == "=" and node.children[-1].type.endswith("_literal"):
            meant = []  # A `+= 0` would only take the statement out.
        elif node.type == "unary_expression":
            meant = {"!": ["", "~"], "~": ["", "!"], "-": ["", "~"]}.get(typed, [])
        yield [(*token.byte_range, each) for each in meant]
        if node.type == "update_expression" and is_used:
            yield [(*node.byte_range, "".join(text_of(n, source) for n in node.children[::-1]))]
    for node in _nodes(source, start, end, "number_literal"):
        yield _numbers(node, source)


def wrong_values(source: str, start: int, end: int) -> Iterator[list[Span]]:
    """A value may lack its `- 1` or `+ 1`, a condition its `!`, and arguments their order."""
    for node in _nodes(source, start, end, *_NAMED):
        if _is_a_condition(node, source):
            yield [(node.start_byte, node.start_byte, "!")]
    for value in _values(source, start, end):
        if value.type in _NAMED or text_of(value.named_children[-1], source) != "1":
            yield [(value.end_byte, value.end_byte, more) for more in (" - 1", " + 1")]
    for node in _nodes(source, start, end, "argument_list"):
        for left, right in pairwise(each for each in node.named_children if not each.is_extra):
            yield [_swapped(left, right, source)]


def missing_terms(source: str, start: int, end: int) -> Iterator[list[Span]]:
    """A value may lack a term or a factor, or stand for one: a near variable or number."""
    names = [each for each in _names_in_reach(source, start) if each.at < end]
    terms = [name for name in _nearest(names, end, _TERMS) if name not in ("0", "1")][:_MOST_TERMS]
    for at in (value.end_byte for value in _values(source, start, end)):
        yield [(at, at, f" {sign} {term}") for term, sign in product(terms, "+-*")]
    for value in _nodes(source, start, end, *_NAMED[1:], "sizeof_expression"):
        holder = value.parent or value
        is_set = holder.type == "assignment_expression" and holder.children[0] == value
        if not (holder.type in (*_UNUSED, *_NAMED) or is_set or _is_a_condition(value, source)):
            yield [(*value.byte_range, term) for term in terms]


def starts_in_a_block(source: str, start: int, end: int) -> bool:
    """Whether another statement can go before this code, and leave its meaning as it is."""
    first = next(scan(source[:end], start), None)
    node = first and parse(source).descendant_for_byte_range(*first.span())
    while node and node.parent and node.parent.start_byte == node.start_byte:
        node = node.parent
    is_inside = node and node.parent and node.parent.type in _BLOCKS
    return bool(node and is_inside and node.type != "case_statement")


def fixed_outcomes(source: str, start: int, end: int) -> Iterator[Span]:
    """The innermost condition at each end of a change, made always true and always false."""
    for node in dict.fromkeys(filter(None, (_condition_at(source, at) for at in (start, end - 1)))):
        own = text_of(node, source)
        yield from ((*node.byte_range, f"(({own}) {rest})") for rest in ("|| 1", "&& 0"))


def _condition_at(source: str, at: int) -> Node | None:
    node = parse(source).descendant_for_byte_range(at, at + 1)
    while node and (parent := node.parent):
        is_operand = node.is_named and _sign(parent, source) in ("&&", "||")
        is_a_truth = _sign(node, source) in ("!", "&&", "||", *_GROUPS[0].split())
        if is_operand or is_a_truth or parent.child_by_field_name("condition") == node:
            return node
        node = parent
    return None


def wrong_groups(source: str, start: int, end: int) -> Iterator[list[Span]]:
    """Brackets may be missing, and the sides of an operator the wrong way round."""
    for node in _nodes(source, start, end, "conditional_expression", "assignment_expression"):
        left, right = [each for each in node.named_children if not each.is_extra][-2:]
        if _sign(node, source) == "" or (_sign(node, source) == "=" and right.type in _NAMED[:2]):
            yield [_swapped(left, right, source)]
    for node in _nodes(source, start, end, "binary_expression"):
        left, right = node.children[0], node.children[-1]
        if _sign(node, source) in ("-", "/", "%"):
            yield [_swapped(left, right, source)]
        if _sign(node, source) in ("*", "/", "%") and left.type in _NAMED:
            yield [(*left.byte_range, f"({text_of(left, source)} {sign} 1)") for sign in "-+"]
        for side in (left, right):
            signs = {_sign(node, source), _sign(side, source)}
            is_mixed = signs == {"-"} or (len(signs) > 1 and any(signs <= e for e in _MIXED))
            if side.type == "binary_expression" and is_mixed:
                ends = (side.children[-1], right) if side == left else (left, side.children[0])
                first, last = ends[0].start_byte, ends[1].end_byte
                yield [(first, last, f"({source[first:last]})")]


def wrong_names(source: str, start: int, end: int) -> Iterator[list[Span]]:
    """For each name, number or character, others of its kind: those spelt alike, then the nearest.

    A variable may have been meant for a number too.
    """
    names = _names_in_reach(source, start)
    for here, typed, kind in (each for each in names if start <= each.at < end):
        near = _nearest(names, here, _TERMS if kind == "number_literal" else (kind,))
        others = [name for name in near if name != typed]
        alike = get_close_matches(typed, others, _MOST_ALIKE, _LIKENESS)
        meant = [*dict.fromkeys([*alike, *others])][:_MOST_NAMES]
        yield [(here, here + len(typed), each) for each in meant]


class _Name(NamedTuple):
    at: int
    text: str
    kind: str


def _names_in_reach(source: str, start: int) -> list[_Name]:
    """The function's own variables, and other names. Its own name, only if it calls itself."""
    function = next(each for each in definitions(source) if 0 < each.body <= start < each.end)
    names = [
        each
        for each in _names(source)
        if function.start <= each.at < function.end or each.kind not in ("identifier", "pointer")
        if each.text != function.name or function.body <= each.at < function.end
    ]
    # Only its declaration shows that a variable is a pointer.
    pointers = {(each.text, "identifier") for each in names if each.kind == "pointer"}
    return [e._replace(kind="pointer") if (e.text, e.kind) in pointers else e for e in names]


def _nearest(names: list[_Name], here: int, kinds: tuple[str, ...]) -> list[str]:
    near = sorted((abs(each.at - here), each.text) for each in names if each.kind in kinds)
    return [*dict.fromkeys(text for _, text in near)]


@lru_cache(maxsize=4)
def _names(source: str) -> list[_Name]:
    found = walk(parse(source), "field_identifier", "char_literal", *_TERMS)
    texts = ((each, text_of(each, source).lstrip("+-")) for each in found)
    return [_Name(each.end_byte - len(text), text, _kind(each, source)) for each, text in texts]


def _values(source: str, start: int, end: int) -> Iterator[Node]:
    """The names and sums that are assigned, returned, passed on, compared or used as an index."""
    for node in _nodes(source, start, end, "argument_list", "binary_expression", *_HOLDERS):
        parts = [each for each in node.named_children if not each.is_extra]
        if node.type != "binary_expression" or _sign(node, source) in ("<", ">", "=="):
            for value in parts if node.type == "argument_list" else parts[-1:]:
                is_named = value.type in _NAMED and text_of(value, source) != "NULL"
                if is_named or _sign(value, source) in ("+", "-", "*"):
                    yield value


def _swapped(left: Node, right: Node, source: str) -> Span:
    between = source[left.end_byte : right.start_byte]
    return left.start_byte, right.end_byte, text_of(right, source) + between + text_of(left, source)


def _is_a_condition(node: Node, source: str) -> bool:
    parent = node.parent or node
    is_whole = (
        parent.parent is not None and parent.parent.child_by_field_name("condition") == parent
    )
    return (sign := _sign(parent, source)) in ("&&", "||") or (is_whole and not sign)


def _sign(node: Node, source: str) -> str:
    return text_of(node.child_by_field_name("operator"), source)


def _nodes(source: str, start: int, end: int, *kinds: str) -> Iterator[Node]:
    waiting = [parse(source).descendant_for_byte_range(start, end) or parse(source)]
    while waiting and (node := waiting.pop()):
        if node.type in kinds and not node.has_error:
            yield node
        waiting += (
            e for e in node.named_children[::-1] if e.start_byte < end and start < e.end_byte
        )


def _kind(name: Node, source: str) -> str:
    """A field, a function, a constant, or a variable that holds a value or a pointer."""
    parent = name.parent.type if name.parent and name.type == "identifier" else ""
    if parent in ("call_expression", "function_declarator"):
        return "function"
    if parent in ("pointer_declarator", "array_declarator"):
        return "pointer"
    return "constant" if parent and text_of(name, source).isupper() else name.type


def _numbers(node: Node, source: str) -> list[Span]:
    """Off by one. A `+ 1` that is one too many goes whole."""
    if not (number := _INTEGER.fullmatch(typed := text_of(node, source))):
        return []
    digits, suffix = number.groups()
    form = "0x{:X}" if "x" in digits else "{}"
    values = (int(digits, 0) + step for step in (-1, 1))
    ways = [(*node.byte_range, form.format(value) + suffix) for value in values]
    sign = node.prev_sibling
    if typed == "1" and sign and sign.prev_sibling and text_of(sign, source) in ("+", "-"):
        ways[0] = sign.prev_sibling.end_byte, node.end_byte, ""
    return ways
