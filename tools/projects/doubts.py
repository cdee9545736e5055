"""What else a model expected, as it read a statement.

Layout plays no part, so a place is counted in characters other than white space.
"""

import re
from collections.abc import Awaitable, Callable
from math import exp
from os.path import commonprefix

from ..models.model import Completion

TOKEN = re.compile(r"\s*(\w+|'(?:\\.\w*|.)'|->|([-+&|])\2|(?:<<|>>|[-+*/%&|^<>=!])=?|\S)")
_SURE, _MOST_PLACES, _LONGEST_PIECE = 0.5, 2, 24

GoOn = Callable[[str, str, Callable[[str], object]], Awaitable[Completion | None]]
"""Given a reply's start, what is expected next, and what tells that enough has followed.

None says that asking again is of no use.
"""

Doubts = dict[int, dict[str, float]]
"""By place, the other pieces of text that the model might have written there, and their chances."""


async def read_along(opening: str, code: str, go_on: GoOn) -> Doubts:
    """A server that writes something else is started again after the real token."""
    doubts, real, done = Doubts(), bare(code), 0
    while done < len(code):
        rest = real[(place := len(bare(code[:done]))) :]
        reply = await go_on(
            opening + code[:done], code[done:], lambda text, r=rest: not r.startswith(bare(text))
        )
        if reply is None:
            break
        sure = [(each[1], {each[1]: 0.0}) for each in TOKEN.finditer(reply.text)]
        for text, choices in reply.tokens or sure:
            is_right = real.startswith(text := bare(text), place)
            others = doubts.setdefault(place, {})
            for piece, chance in ((bare(each), exp(choices[each])) for each in choices):
                if piece and not (is_right and piece == text):
                    others[piece] = others.get(piece, 0) + chance
            if not is_right:
                break
            place += len(text)
        ends = (each.end() for each in TOKEN.finditer(code, done))
        done = next((end for end in ends if len(bare(code[:end])) > place), len(code))
    return doubts


def surest(doubts: Doubts, code: str) -> list[int]:
    """Where those tokens start for which the model is surest of another. It cannot know a first."""
    real, places = bare(code), dict[int, float]()
    starts = [len(bare(code[: each.start()])) for each in TOKEN.finditer(code)]
    for place, others in doubts.items():
        start = max((each for each in starts if each <= place), default=0)
        if start and place < len(real) and (chance := max(others.values(), default=0)) > _SURE:
            places[start] = max(chance, places.get(start, 0))
    return sorted(sorted(places, key=lambda each: -places[each])[:_MOST_PLACES])


def chance_of(real: str, meant: str, doubts: Doubts) -> float:
    """That of the likeliest piece with which the model would have left the one for the other."""
    parting = shared(real, meant)
    pieces = (
        chance
        for place in range(parting - _LONGEST_PIECE, parting + 1)
        for piece, chance in doubts.get(place, {}).items()
        if meant.startswith(piece, place) and place + len(piece) >= parting
    )
    return max(pieces, default=0)


def shared(one: str, other: str) -> int:
    """The length of their common start."""
    return len(commonprefix([one, other]))  # noqa: RUF071


def bare(text: str) -> str:
    return "".join(text.split())
