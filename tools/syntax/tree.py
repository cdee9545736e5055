"""C's syntax tree, from tree-sitter, which parses broken programs too."""

import re
from collections.abc import Iterator
from functools import lru_cache

import tree_sitter_c
from tree_sitter import Language, Node, Parser

# The names of functions that read input, a program's own among them.
READS = re.compile(r"f?w?scanf(?:_s)?|fgetw?s|gets|getw?char\w*|f?getw?c|getline|f?read\w*")

Span = tuple[int, int, str]  # Where a text starts and ends, and what replaces it.

_C = Language(tree_sitter_c.language())


@lru_cache(maxsize=32)
def parse(source: str) -> Node:
    """The tree. Each character is given one byte, so that its offsets are those of `source`."""
    return Parser(_C).parse(re.sub(r"[^\x00-\x7f]", "_", source).encode()).root_node


def text_of(node: Node | None, source: str) -> str:
    return source[node.start_byte : node.end_byte] if node else ""


def walk(root: Node, *kinds: str) -> Iterator[Node]:
    """The named nodes of these kinds, or of all, in the order of the text."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if not kinds or node.type in kinds:
            yield node
        waiting += reversed(node.named_children)


def calls(root: Node, source: str) -> Iterator[tuple[str, Node]]:
    """Each call, with the name of what it calls."""
    for call in walk(root, "call_expression"):
        yield text_of(call.child_by_field_name("function"), source), call


def reads_input(root: Node, source: str) -> bool:
    return any(READS.fullmatch(name) for name, _ in calls(root, source))


def spliced(source: str, *changes: Span) -> str:
    """The source with each (start, end) replaced by its text. The spans do not overlap."""
    parts, position = list[str](), 0
    for start, end, text in sorted(changes, key=lambda change: change[:2]):
        parts += [source[position:start], text]
        position = end
    return "".join([*parts, source[position:]])
