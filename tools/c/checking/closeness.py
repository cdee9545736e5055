"""How near a wrong output is to the expected one."""

import re
from difflib import SequenceMatcher

_PIECE = re.compile(r"\d+|[^\W\d]+|.", re.DOTALL)
# Matching is quadratic at worst, and most differences show by here.
_CHARACTERS = 600


def closeness(wanted: str, given: str) -> float:
    """From 0 to 1. A number or a word matches whole or not at all, so 41 is no nearer 42 than 7."""
    due, got = (
        _PIECE.findall(re.sub(r"[ \t\r]+\n", "\n", text[:_CHARACTERS]).rstrip())
        for text in (wanted, given)
    )
    return round(SequenceMatcher(None, due, got, autojunk=False).ratio(), 3)
