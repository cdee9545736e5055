"""Finds a reply that goes round in circles inside itself."""

import re

_PROBE = 24
_STRIDE = 150
_LONGEST_UNIT = 4000
_CANDIDATES = 4
# The copies and characters that make a loop. Code repeats a line to draw a board, and a table
# repeats a row of zeros, so both need far more than prose does.
_PROSE, _CODE, _TABLE = (4, 200), (16, 800), (16, 4000)
# Nothing sound holds three copies in a row of a stretch as long as a paragraph.
_PARAGRAPH, _PARAGRAPH_COPIES = 200, 3
_LIST_NUMBER = re.compile(r"\n\d+[.)] ")
_CODE_MARK = re.compile(r"[;{}|]|\",|\w\(|\b(?:NULL|false|true|[A-Z_]{2,}),")
_WORD = re.compile(r"[^\W\d_]{2}|[^\x00-\u024f\u2500-\u259f]")


def find_loop(text: str) -> str | None:
    """The stretch that the text repeats back to back, if any. The text may be unfinished."""
    text = _LIST_NUMBER.sub("\n", text)
    end = len(text)
    while end > _STRIDE:
        probe, start, skip_to = text[end - _PROBE : end], end - _PROBE, end
        for _ in range(_CANDIDATES):
            start = text.rfind(probe, max(0, end - _PROBE - _LONGEST_UNIT), start + _PROBE - 1)
            if start < 0:
                break
            unit = text[start + _PROBE : end]
            first, copies = _run(text, unit, end)
            if _is_loop(unit, copies):
                return _from_its_start(text, first, len(unit))
            if copies > _PARAGRAPH_COPIES:
                skip_to = first + _STRIDE if end - first > 2 * _STRIDE else end
                break
        end = skip_to - _STRIDE
    return None


def _run(text: str, unit: str, end: int) -> tuple[int, int]:
    """Where the copies of `unit` around `end` begin, and how many there are."""
    first = last = end
    while text.endswith(unit, 0, first):
        first -= len(unit)
    while text.startswith(unit, last):
        last += len(unit)
    return first, (last - first) // len(unit)


def _is_loop(unit: str, copies: int) -> bool:
    if copies < _PARAGRAPH_COPIES:
        return False
    twice = unit * 2  # The unit may begin in the middle of a word.
    if not _WORD.search(twice):
        least_copies, least_length = _TABLE
    elif len(unit) >= _PARAGRAPH:
        return True
    else:
        least_copies, least_length = _CODE if _CODE_MARK.search(twice) else _PROSE
    return copies >= least_copies and copies * len(unit) >= least_length


def _from_its_start(text: str, first: int, period: int) -> str:
    while first and text[first - 1] == text[first - 1 + period]:
        first -= 1
    first = max(first, text.find("\n", first, first + period))
    unit = text[first : first + period]
    return unit.strip() or unit
