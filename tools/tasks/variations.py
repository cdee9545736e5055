"""Other inputs in the layout of an example."""

import re
from collections.abc import Sequence
from random import Random

_PART = re.compile(r"(\d+)|([^\W\d_]+)|[^\w\s]{2,}")
_KEPT, _MOST_PARTS = 0.3, 1000  # A word may be a command, so some parts stay as they are.


def varied(text: str, rng: Random, hints: Sequence[str] = ()) -> str:
    """Numbers stay of a like size and words keep their letters, unless one of `hints` is used."""

    def other(part: re.Match[str]) -> str:
        if rng.random() < _KEPT:
            return part[0]
        if (part[1] or part[2]) and hints and rng.random() < 0.5:
            alike = [hint for hint in hints if hint.isdigit() == bool(part[1])]
            return rng.choice([rng.choice(alike or ["0"]), part[0].swapcase()])
        if part[1]:
            number = int(part[1][:18])
            return str(rng.randint(min(number, 2), max(12, 2 * number)))
        length = rng.randint(1, len(part[0]) + 2) if len(part[0]) > 1 else 1
        return "".join(rng.choices(part[0], k=length))

    return _PART.sub(other, text, count=_MOST_PARTS)
