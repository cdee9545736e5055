"""Fills in the code that a reply leaves out with a remark such as "... unchanged ..."."""

import re

from ..syntax.lexer import places_of, tokens
from ..syntax.tree import parse, spliced, text_of, walk
from .patches import EditRejected

_BARE_DOTS = re.compile(r"^[ \t]*+((?:\.\.\.|…)[\w ().…]*+)$", re.MULTILINE)
_DOTS = re.compile(r"\.\.\.|…")
_OLD_CODE = r"\b(?:rest|unchanged|same|existing|before|previous|remaining|other|omitted|code)\b"
_WITHOUT_DOTS = re.compile(
    r"\W*(?:the )?(?:rest of|(?:existing|previous|remaining) code|unchanged\W*$|same as before)"
    r"|.*\b(?:code|function|rest)\b.*\b(?:unchanged|the same|as before|omitted)\b",
    re.IGNORECASE,
)


def commented(code: str) -> str:
    """A line of dots that stands among code, made a comment."""
    return _BARE_DOTS.sub("/* ... */", code)


def omissions(code: str, source: str) -> list[tuple[int, int]]:
    """The comments in `code` that stand for a part of `source`."""
    return [
        (node.start_byte, node.end_byte)
        for node in walk(parse(code), "comment")
        if _stands_for_code(comment := text_of(node, code)) and comment not in source
    ]


def filled(new: str, old: str, name: str) -> str:
    """Each omission becomes the old code between the lines that stand around it."""
    spans, position = omissions(new, old), 0
    edges = [0, *(edge for span in spans for edge in span), len(new)]
    changes: list[tuple[int, int, str]] = []
    for index, (start, end) in enumerate(spans):
        above, below = new[edges[2 * index] : start], new[end : edges[2 * index + 3]]
        opens = not index and tokens(above).count("{") == 1 and tokens(above)[-1] == "{"
        closes = end == edges[-2] and tokens(below) == ["}"]
        first = (0, old.find("{") + 1) if opens else _anchor(old, position, above, upwards=True)
        last = (old.rfind("}"), 0) if closes else first and _anchor(old, first[1], below)
        if not first or not last or not 0 < first[1] <= last[0]:
            raise EditRejected(f"It leaves out a part of `{name}`, and it is not clear which.")
        changes.append((start, end, f"{old[first[1] : last[0]].strip()}\n"))
        position = last[0]
    return spliced(new, *changes)


def _stands_for_code(comment: str) -> bool:
    if _DOTS.search(comment):
        return not re.search(r"\w", comment) or bool(re.search(_OLD_CODE, comment, re.IGNORECASE))
    return bool(_WITHOUT_DOTS.match(comment[:200]))


def _anchor(old: str, start: int, text: str, upwards: bool = False) -> tuple[int, int] | None:
    """Where the lines next to an omission stand in the old code, taking as many as tell."""
    lines = [line for line in text.split("\n") if tokens(line)]
    for count in range(1, len(lines) + 1):
        quoted = "\n".join(lines[-count:] if upwards else lines[:count])
        places = [place for place in places_of(quoted, old) if place[0] >= start]
        if len(places) < 2:
            return places[0] if places else None
    return None
