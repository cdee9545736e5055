"""Edits to printed text alone, which bring its layout to that of the expected output."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from tree_sitter import Node

from ...syntax.tree import text_of
from ...text import clip
from .mutations import Edit
from .printing import CONVERSION, is_asked_for, prints, removal

_SEPARATOR = re.compile(r"[,;:]?[ \t]|[,;\n]")
_ENDING = re.compile(r"(?:[,;]? |\\t|\\n|[,;])?\Z")
_WORD = re.compile(r"(?<![%\\\w.])[^\W\d_]{2,}")
_MAX_SEPARATORS = 2


def format_edits(program: str, expected: Sequence[str], statement: str) -> Iterator[Edit]:
    """Widths and decimals, the case of words, separators, and text that is only in the way."""
    outputs = [each.rstrip() for each in expected]
    literals = [(node, text_of(node, program)[1:-1]) for _, node, _ in prints(program)]
    repeated = [(node, text) for node, text in literals if _is_in_a_loop(node)]
    rewrites = [(each, literals) for each in _formats("\n".join(outputs))]
    for rewrite, found in rewrites + [(each, repeated) for each in _separators(outputs)]:
        changed = [(n, old, new) for n, old in found if (new := rewrite(old)) != old]
        # All at once comes first, since a program makes one such mistake everywhere.
        for group in [changed] * (len(changed) > 1) + [[each] for each in changed]:
            spans = [(node.start_byte + 1, node.end_byte - 1, new) for node, _, new in group]
            said = ", ".join(f"{_shown(old)} to {_shown(new)}" for _, old, new in group[:2])
            yield Edit(spans, f"changed the format {said}")
    for printing, literal, values in prints(program):
        text, block = text_of(literal, program)[1:-1], printing.parent
        is_always_run = block and block.parent and block.parent.type == "function_definition"
        is_text = not values and _WORD.search(text)
        if is_always_run and is_text and not is_asked_for(text, statement):
            yield Edit([removal(printing, values, program)], f"removed the text {_shown(text)}")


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
    return bare + separator if CONVERSION.fullmatch(bare) or len(bare) == 1 else text


def _is_in_a_loop(node: Node | None) -> bool:
    while node and node.type not in ("for_statement", "while_statement", "do_statement"):
        node = node.parent
    return node is not None


def _shown(text: str) -> str:
    """A literal's text is escaped already."""
    return f'"{clip(text, 60)}"'
