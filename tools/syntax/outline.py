"""What a C text defines at its top level, and which names it takes from elsewhere."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from tree_sitter import Node

from .lexer import block_end, is_balanced
from .tree import parse, text_of, walk

_NAMES = ("identifier", "type_identifier")
_TAGGED = ("struct_specifier", "union_specifier", "enum_specifier")
_GROUPS = ("ERROR", "preproc_if", "preproc_ifdef", "preproc_else", "preproc_elif")
# What a parser without a preprocessor trips on: the wrapper for C++, whose closing brace is then
# passed by, and a macro between a type and the name of a function or a parameter.
_UNPARSABLE = re.compile(
    r'(extern\s*"C"\s*\{)'
    r"|\b(?:void|char|int|long|float|double|bool|\w+_t)[ \t]+([A-Z_][A-Z_\d]+)(?=[ \t]+\w+\()"
    r"|\*[ \t]*((?!sizeof)[A-Za-z_]\w*)(?=[ \t]+\w+[,)])"
)
_OTHER_BRANCH = re.compile(
    r"^[ \t]*#[ \t]*el(?:se|if).*((?:\n(?![ \t]*#[ \t]*(?:if|el|endif)).*)*)", re.M
)
LOCAL_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"(?:[\w./-]*/)?([\w-]+\.[ch])".*$', re.M)
GUARD = re.compile(
    r"(?:\s|//.*|/\*(?s:.*?)\*/)*+"
    r"#\s*ifndef\s+(\w+).*\n\s*#\s*define\s+\1(?:[ \t]+1)?[ \t]*(?:/[/*].*)?\n"
    r"(?!\s*#\s*endif.*\s+[^\s/])"
)
# Outside a function, the parser takes `else if (x) {` for one that returns an `else`.
_KEYWORDS = ("if", "for", "while", "switch")


@dataclass(frozen=True)
class Definition:
    """A function's `body` is just past its opening brace. An include's `name` is its file."""

    kind: Literal["function", "prototype", "include", "data"]
    name: str
    start: int
    end: int
    body: int = 0


@lru_cache(maxsize=256)
def definitions(source: str) -> tuple[Definition, ...]:
    """In the order of the text. A function that is never closed runs to the end."""
    source, found = parsable(source), list[Definition]()
    for node, following in pairwise([*_top_level(source), None]):
        if node and (not found or node.start_byte >= found[-1].end):
            function = _function(node, following, source)
            found += [function] if function else _declared(node, source)
    return tuple(found)


def parsable(source: str) -> str:
    """With blanks for what only a preprocessor could make sense of. Every offset stays."""

    def blanked(found: re.Match[str]) -> str:
        part = found[found.lastindex or 0]
        return found[0].removesuffix(part) + re.sub(".", " ", part)

    # Both branches of an #if may open the same block.
    source = _OTHER_BRANCH.sub(lambda x: x[0] if is_balanced(x[1]) else blanked(x), source)
    return _UNPARSABLE.sub(blanked, source)


def functions(source: str) -> dict[str, Definition]:
    """The functions that have a body, by name."""
    return {each.name: each for each in definitions(source) if each.kind == "function"}


def defined_names(source: str) -> set[str]:
    """Its functions, variables, types, constants and macros."""
    return {each.name for each in definitions(source) if each.kind in ("function", "data")}


def guard_of(source: str) -> str:
    guard = GUARD.match(source)
    return guard[1] if guard else ""


def missing_names(source: str) -> set[str]:
    """The names that are used or have a prototype, but are defined nowhere in the source."""
    used, declared = set[str](), set[str]()
    for node in walk(parse(source)):
        if node.type in _NAMES:
            used.add(text_of(node, source))
        elif node.type == "preproc_arg":
            used.update(re.findall(r"(\w+)\s*\(", text_of(node, source)))
        elif node.type == "preproc_params":
            declared.update(text_of(each, source) for each in node.named_children)
        elif node.type == "enumerator":
            declared.add(text_of(node.child_by_field_name("name"), source))
        elif node.type != "function_declarator":
            inner = node.children_by_field_name("declarator")
            declared.update(text_of(each, source) for each in inner if each.type in _NAMES)
    return used - declared - defined_names(source)


def _top_level(source: str) -> Iterator[Node]:
    waiting = parse(source).children[::-1]
    while waiting:
        node = waiting.pop()
        if node.type not in _GROUPS:
            yield node
        elif text_of(node.child_by_field_name("condition"), source) == "0":
            waiting += node.children_by_field_name("alternative")
        else:
            waiting += reversed(node.children)


def _function(node: Node, following: Node | None, source: str) -> Definition | None:
    if node.type == "function_definition":
        name, brace = _name(node, source)[0], node.child_by_field_name("body")
    elif node.type in ("function_declarator", "pointer_declarator"):
        name, brace = _name(node, source)[0], following  # Its body was too broken to parse.
    else:
        # With no type before it, only `main` can be told from a macro.
        name, brace = "main" * bool(re.match(r"main\s*\(", text_of(node, source))), following
    if not name or name in _KEYWORDS or not brace or not source.startswith("{", brace.start_byte):
        return None
    start, body, end = node.start_byte, brace.start_byte + 1, node.end_byte
    if node.type != "function_definition":
        start = source.rfind("\n", 0, start) + 1
        above = source.rfind("\n", 0, max(start - 1, 0)) + 1
        has_no_type = source.startswith(name, start) and name != "main"
        if has_no_type and re.fullmatch(r"\w[\w *]*\n", source[above:start]):
            start = above
    if node.type != "function_definition" or node.has_error:
        end = block_end(source, body) or len(source)
    return Definition("function", name, start, end, body)


def _declared(node: Node, source: str) -> Iterator[Definition]:
    start, end = node.start_byte, node.start_byte + len(text_of(node, source).rstrip())
    if node.type == "preproc_include":
        yield Definition("include", text_of(node.child_by_field_name("path"), source), start, end)
    elif node.type in ("preproc_def", "preproc_function_def"):
        yield Definition("data", text_of(node.child_by_field_name("name"), source), start, end)
    elif node.type in ("declaration", "type_definition", *_TAGGED):
        end += source.startswith(";", end)
        for each in walk(node, "enumerator", *_TAGGED):
            name = text_of(each.child_by_field_name("name"), source)
            if name and (each.type == "enumerator" or each.child_by_field_name("body")):
                yield Definition("data", name, start, end)
        for each in node.children_by_field_name("declarator"):
            name, is_function = _name(each, source)
            yield Definition("prototype" if is_function else "data", name, start, end)


def _name(declarator: Node, source: str) -> tuple[str, bool]:
    """The name inside a declarator, and whether it is a function's."""
    node, outer = declarator, ""
    while inner := node.child_by_field_name("declarator") or next(iter(node.named_children), None):
        node, outer = inner, node.type
    return text_of(node, source), outer == "function_declarator"
