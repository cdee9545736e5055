"""Cuts a C text into its top-level sections, so that no comment or directive is left over."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from .lexer import comments
from .outline import GUARD, definitions

_DIRECTIVE = re.compile(r"^[ \t]*(#[ \t]*(\w*)(?:.*\\\n)*.*)", re.MULTILINE)
_REMARK = re.compile(r"[ \t]*(?://.*|/\*(?:(?!\*/).)*\*/(?=[ \t]*$))", re.MULTILINE)


@dataclass(frozen=True)
class Section:
    """A definition, a directive, a whole `#if` group or other text, with the comments around it.

    `names` are the kind and name of each thing that it defines.
    """

    start: int
    above: str
    code: str
    after: str
    names: tuple[tuple[str, str], ...]

    @property
    def text(self) -> str:
        return self.above + self.code + self.after

    @property
    def is_conditional(self) -> bool:
        return bool(re.match(r"#\s*if", self.code))


@lru_cache(maxsize=64)
def sections(source: str, *, in_groups: bool = True) -> tuple[Section, ...]:
    """In order. An include guard is left out. Without `in_groups`, each `#if` line stands alone."""
    found: list[Section] = []
    position, limit = body_of(source)
    names: dict[int, list[tuple[str, str]]] = {}
    for each in definitions(source):
        names.setdefault(each.start, []).append((each.kind, each.name))
    for start, end, own in [*_spans(source, position, limit, names, in_groups), (limit, limit, ())]:
        gap = source[position:start]
        split = _comment_above(gap) if end > start else len(gap)
        if loose := gap[:split].strip():
            found.append(Section(position + gap.index(loose), "", loose, "", ()))
        remark = _REMARK.match(source, end, limit)
        after = remark[0] if remark else ""
        if end > start:
            found.append(Section(position + split, gap[split:], source[start:end], after, own))
        position = end + len(after)
    return tuple(found)


def body_of(source: str) -> tuple[int, int]:
    """Where the text inside the include guard starts and ends."""
    guard = GUARD.match(source)
    if guard and (end := source.rfind("#endif")) >= guard.end():
        return guard.end(), end
    return 0, len(source)


def _spans(
    source: str, start: int, end: int, names: dict[int, list[tuple[str, str]]], in_groups: bool
) -> Iterator[tuple[int, int, tuple[tuple[str, str], ...]]]:
    marks = [(each.start, 0, each.end, "") for each in definitions(source)]
    marks += [(x.start(1), 1, x.end(1), x[2]) for x in _DIRECTIVE.finditer(source)]
    marks += [(each.start(), 2, each.end(), "comment") for each in comments(source)]
    position, depth, opened, own = start, 0, 0, list[tuple[str, str]]()
    for begin, _, stop, directive in sorted(marks):
        if begin < position or stop > end:
            continue
        position = stop
        if directive == "comment":
            continue
        if not depth:
            opened, own = begin, []
        own += names.get(begin, ())
        if in_groups:
            depth = max(depth + directive.startswith("if") - (directive == "endif"), 0)
        if not depth:
            yield opened, stop, tuple(own)


def _comment_above(gap: str) -> int:
    """Where the comments start that lead up to the gap's end with no blank line."""
    start = len(gap)
    for comment in reversed([*comments(gap)]):
        between = gap[comment.end() : start]
        if between.strip() or between.count("\n") > 1:
            break
        start = comment.start()
    return start
