"""Fills in the code that a reply leaves out with a remark such as "... unchanged ..."."""

import re

from ..syntax.lexer import comments, places_of, tokens
from ..syntax.outline import definitions
from ..syntax.tree import spliced
from .workspace import EditRejected

_BARE_DOTS = re.compile(r"^[ \t]*+((?:\.\.\.|…)[\w ().…]*+)$", re.MULTILINE)
_DOTS = re.compile(r"\.\.\.|…")
_OLD_CODE = (
    r"\b(?:rest|unchanged|same|existing|original|before|previous|remaining|other|omitted|code"
    r"|as is)\b"
)
_WITHOUT_DOTS = re.compile(
    r"\W*(?:the )?(?:rest of (?:the |your )?"
    r"(?:code|function|program|file|main|implementation|\w+\(\))"
    r"|(?:existing|previous|remaining) code|original \w+ (?:goes )?here\W*$"
    r"|unchanged\W*$|same as before)"
    r"|.*\b(?:code|function|rest)\b.*\b(?:unchanged|the same|as before|omitted)\b",
    re.IGNORECASE,
)


def commented(code: str) -> str:
    """A line of dots that stands among code, made a comment."""
    return _BARE_DOTS.sub(lambda dots: dots[0] if _is_real(dots, code) else "/* ... */", code)


def _is_real(dots: re.Match[str], code: str) -> bool:
    """Dots may end a list of parameters, or stand in a comment."""
    in_comment = any(each.start() < dots.start() < each.end() for each in comments(code))
    return in_comment or code[: dots.start()].rstrip().endswith(",")


def omissions(code: str, source: str) -> list[tuple[int, int]]:
    """The comments in `code` that stand for a part of `source`."""
    remarks = (each for each in comments(code) if _stands_for_code(each[0]))
    return [each.span() for each in remarks if each[0] not in source]


def without_outer_omissions(code: str) -> str:
    """Between definitions, such a remark only says that the others stay."""
    bodies = [each for each in definitions(code) if "{" in code[each.start : each.end]]
    spans = omissions(code, "")
    outer = (span for span in spans if not any(d.start < span[0] < d.end for d in bodies))
    return spliced(code, *((start, end, "") for start, end in outer))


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
        if old[first[1] : last[0]].strip():  # Else it leaves nothing out, and is a real comment.
            around = len(new[:start].rstrip()), len(new) - len(new[end:].lstrip())
            changes.append((*around, old[first[1] : last[0]]))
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
