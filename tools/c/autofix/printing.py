"""The statements of a program that only print, and how one is taken out."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ...syntax.tree import Span, calls, parse, text_of, walk

CONVERSION = re.compile(r"%[-+ #0]*\d*(?:\.\d+)?[hlLzjt]*[diouxXeEfgGcs]")
_ESCAPE = re.compile(r"\\.")
WORD = re.compile(r"[^\W\d_]{2,}")
_EFFECTS = ("call_expression", "assignment_expression", "update_expression")


def prints(program: str) -> Iterator[tuple[Node, Node, list[Node]]]:
    """Each statement that only prints a literal text, with that text and its values."""
    for name, call in calls(parse(program), program):
        given = call.child_by_field_name("arguments")
        arguments = [each for each in (given.named_children if given else []) if not each.is_extra]
        if name in ("printf", "puts") and arguments and arguments[0].type == "string_literal":
            statement, text = call.parent, text_of(arguments[0], program).replace("%%", "")
            # `%n` and `*` do more than print.
            is_plain = name == "puts" or text.count("%") == len(CONVERSION.findall(text))
            if statement and statement.type == "expression_statement" and is_plain:
                yield statement, arguments[0], arguments[1:]


def is_asked_for(text: str, statement: str) -> bool:
    """Whether the statement has these very words, or has them in quotes or after "print"."""
    parts = (_ESCAPE.sub(" ", part).strip(" .!") for part in CONVERSION.split(text))
    phrases = [r"\s+".join(map(re.escape, part.split())) for part in parts if WORD.search(part)]
    wording = r".{1,24}?".join(phrases)
    told = r"""["'`“‘]|\b(?:print|output|display|write|say|show)s?:?\s+(?:an?\s+)?"""  # noqa: RUF001
    return bool(re.search(rf"(?<!\w){wording}(?!\w)|(?i:(?:{told}){wording})", statement))


def removal(statement: Node, values: list[Node], program: str) -> Span:
    """Values that do something are still worked out, and an `if` or a loop keeps a body."""
    start, end = statement.start_byte, statement.end_byte
    effects = [f"(void)({text_of(each, program)})" for each in values if has_effects(each)]
    in_a_block = statement.parent and statement.parent.type == "compound_statement"
    if effects or not in_a_block:
        return start, end, f"{', '.join(effects)};"
    line = re.compile(r"[ \t]*\n").match(program, end)
    indent = program[program.rfind("\n", 0, start) + 1 : start]
    return (
        (start - len(indent), line.end(), "") if line and not indent.strip() else (start, end, "")
    )


def has_effects(value: Node) -> bool:
    return any(walk(value, *_EFFECTS))


def words_in(text: str) -> set[str]:
    return set(WORD.findall(_ESCAPE.sub(" ", text)))
