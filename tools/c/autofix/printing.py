"""Rewrites of printed text alone, which bring a program's output to the expected one.

None changes control flow or a value, and none removes text that the statement asks for.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from tree_sitter import Node

from ...syntax.tree import Span, calls, parse, reads_input, text_of, walk
from ...text import clip
from .rewrites import Rewrite

_CONVERSION = re.compile(r"%[-+ #0]*\d*(?:\.\d+)?[hlLzjt]*[diouxXeEfgGcs]")
_ESCAPE = re.compile(r"\\.")
_WORD = re.compile(r"(?<![%\\\w.])[^\W\d_]{2,}")
_ASKS = re.compile(r"[:?] ?(?:\\n)?$")
_SEPARATOR = re.compile(r"[,;:]?[ \t]|[,;\n]")
_ENDING = re.compile(r"(?:[,;]? |\\t|\\n|[,;])?\Z")
_EFFECTS = ("call_expression", "assignment_expression", "update_expression")
_MAX_SEPARATORS = 2


def clutter(program: str, outputs: Sequence[str], statement: str) -> Iterator[list[Rewrite]]:
    """For each call, the ways to take out a prompt, or the words around a printed value."""
    wanted = "\n".join(outputs)
    expected = _words(wanted)
    for printing, literal, values in _prints(program):
        text, ways = text_of(literal, program)[1:-1], list[Rewrite]()
        words, shown = _words(text), _shown(text.removesuffix("\\n").strip())
        if words <= expected or _is_asked_for(text, statement):
            continue
        if _ASKS.search(text) or _is_before_a_read(printing, program):
            removal = _removal(printing, values, program)
            ways.append(Rewrite([removal], f"removed the prompt {shown}"))
        if not words & expected and (bare := _only_last_value(text, values, program, wanted)):
            span = literal.start_byte, values[-1].end_byte, bare
            ways.append(Rewrite([span], f"printed only the last value of {shown}"))
        yield ways


def layout_rewrites(program: str, expected: Sequence[str], statement: str) -> Iterator[Rewrite]:
    """Widths and decimals, the case of words, separators, and text that is only in the way."""
    outputs = [each.rstrip() for each in expected]
    literals = [(node, text_of(node, program)[1:-1]) for _, node, _ in _prints(program)]
    repeated = [(node, text) for node, text in literals if _is_in_a_loop(node)]
    rewrites = [(each, literals) for each in _formats("\n".join(outputs))]
    for rewrite, found in rewrites + [(each, repeated) for each in _separators(outputs)]:
        changed = [(n, old, new) for n, old in found if (new := rewrite(old)) != old]
        # Alike ones at once come first, since a program makes one such mistake everywhere.
        alike = defaultdict[frozenset[str], list[tuple[Node, str, str]]](list)
        for node, old, new in changed:
            before, after = (" ".join(_WORD.findall(each)) for each in (old, new))
            if before not in statement or after in statement:
                alike[frozenset(_CONVERSION.findall(old))].append((node, old, new))
        for group in [*alike.values(), *([each] for each in changed)]:
            spans = [(node.start_byte + 1, node.end_byte - 1, new) for node, _, new in group]
            said = ", ".join(f"{_shown(old)} to {_shown(new)}" for _, old, new in group[:2])
            yield Rewrite(spans, f"changed the format {said}")
    for printing, literal, values in _prints(program):
        text, block = text_of(literal, program)[1:-1], printing.parent
        is_always_run = block and block.parent and block.parent.type == "function_definition"
        is_text = not values and _WORD.search(text)
        if is_always_run and is_text and not _is_asked_for(text, statement):
            yield Rewrite([_removal(printing, values, program)], f"removed the text {_shown(text)}")


def _prints(program: str) -> Iterator[tuple[Node, Node, list[Node]]]:
    """Each statement that only prints a literal text, with that text and its values."""
    for name, call in calls(parse(program), program):
        given = call.child_by_field_name("arguments")
        arguments = [each for each in (given.named_children if given else []) if not each.is_extra]
        if name in ("printf", "puts") and arguments and arguments[0].type == "string_literal":
            statement, text = call.parent, text_of(arguments[0], program).replace("%%", "")
            # `%n` and `*` do more than print.
            is_plain = name == "puts" or text.count("%") == len(_CONVERSION.findall(text))
            if statement and statement.type == "expression_statement" and is_plain:
                yield statement, arguments[0], arguments[1:]


def _is_asked_for(text: str, statement: str) -> bool:
    """Whether the statement has these very words, or has them in quotes or after "print"."""
    parts = (_ESCAPE.sub(" ", part).strip(" .!") for part in _CONVERSION.split(text))
    phrases = [r"\s+".join(map(re.escape, part.split())) for part in parts if _words(part)]
    wording = r".{1,24}?".join(phrases)
    told = r"""["'`“‘]|\b(?:print|output|display|write|say|show)s?:?\s+(?:an?\s+)?"""  # noqa: RUF001
    return bool(re.search(rf"(?<!\w){wording}(?!\w)|(?i:(?:{told}){wording})", statement))


def _removal(statement: Node, values: list[Node], program: str) -> Span:
    """Values that do something are still worked out, and an `if` or a loop keeps a body."""
    start, end = statement.start_byte, statement.end_byte
    effects = [f"(void)({text_of(each, program)})" for each in values if _has_effects(each)]
    in_a_block = statement.parent and statement.parent.type == "compound_statement"
    if effects or not in_a_block:
        return start, end, f"{', '.join(effects)};"
    line = re.compile(r"[ \t]*\r?\n").match(program, end)
    indent = program[program.rfind("\n", 0, start) + 1 : start]
    if line and not indent.strip():
        return start - len(indent), line.end(), ""
    return start, end, ""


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


def _only_last_value(text: str, values: list[Node], program: str, wanted: str) -> str | None:
    """`"Sum of %d and %d is %d.\\n", a, b, c` becomes `"%d\\n", c`."""
    conversions = list(_CONVERSION.finditer(text.replace("%%", "  ")))
    if not conversions or len(conversions) != len(values):
        return None
    # Values joined by signs alone, as in a time of day, are one answer. An unexpected = parts them.
    first = len(conversions) - 1
    while first:
        between = text[conversions[first - 1].end() : conversions[first].start()]
        if _words(between) or ("=" in between and "=" not in wanted):
            break
        first -= 1
    if any(map(_has_effects, values[:first])):
        return None
    kept = text[conversions[first].start() : conversions[-1].end()]
    ending = "\\n" if text.endswith("\\n") else ""
    return f'"{kept}{ending}", {program[values[first].start_byte : values[-1].end_byte]}'


def _formats(wanted: str) -> Iterator[Callable[[str], str]]:
    for places in sorted({len(each) for each in re.findall(r"\d\.(\d+)", wanted)})[:1]:
        yield partial(re.sub, r"%(?:\.\d+)?(l?)[fg]", rf"%.{places}\1f")
    for width in sorted({len(each) for each in re.findall(r"(?<![\d.])0\d+", wanted)})[:1]:
        yield partial(re.sub, r"%\d*(l*[diu])", rf"%0{width}\1")
    spellings = {word.lower(): word for word in _WORD.findall(wanted)}
    yield partial(_WORD.sub, lambda word: spellings.get(word[0].lower(), word[0]))


def _separators(outputs: Sequence[str]) -> Iterator[Callable[[str], str]]:
    separators = Counter(each for output in outputs for each in _SEPARATOR.findall(output))
    for separator in [*(each for each, _ in separators.most_common(_MAX_SEPARATORS)), ""]:
        yield partial(_ended_with, separator.replace("\t", "\\t").replace("\n", "\\n"))


def _ended_with(separator: str, text: str) -> str:
    """Only the text of a lone value or sign, as a loop prints them."""
    bare = _ENDING.sub("", text, count=1)
    return bare + separator if _CONVERSION.fullmatch(bare) or len(bare) == 1 else text


def _is_in_a_loop(node: Node | None) -> bool:
    while node and node.type not in ("for_statement", "while_statement", "do_statement"):
        node = node.parent
    return node is not None


def _has_effects(value: Node) -> bool:
    return any(walk(value, *_EFFECTS))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{2,}", _ESCAPE.sub(" ", _CONVERSION.sub(" ", text))))


def _shown(text: str) -> str:
    """A literal's text is escaped already."""
    return f'"{clip(text, 60)}"'
