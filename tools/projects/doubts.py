"""What else a model expected, as it read a statement.

Layout plays no part, so a place is counted in characters other than white space.
"""

import re
from collections.abc import Awaitable, Callable, Sequence
from itertools import takewhile
from math import exp
from operator import eq

from ..models.model import Completion

TOKEN = re.compile(r"\s*(\w+|'(?:\\.\w*|.)'|->|([-+&|])\2|(?:<<|>>|[-+*/%&|^<>=!])=?|\S)")
_LONGEST_PIECE = 24
_AT_THE_START = 0.5  # The model cannot know which statement comes next, so its chance counts less.
_LEAST_CHANCES = 0.0001, 0.005  # Of a change, and of the code as it stands.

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
        sure, layout = [(each[0], {each[0]: 0.0}) for each in TOKEN.finditer(reply.text)], ""
        for typed, choices in reply.tokens or sure:
            is_right = real.startswith(text := bare(typed), place)
            others = doubts.setdefault(place, {})
            for choice in filter(bare, choices):
                piece = bare(choice)  # A shorter one may end a token that goes on in the code.
                if not real.startswith(piece, place) or (is_right and len(piece) < len(text)):
                    others[layout + choice] = exp(choices[choice])
            if not is_right:
                break
            place, layout = place + len(text), "" if text else layout + typed
        ends = (each.end() for each in TOKEN.finditer(code, done))
        done = next((end for end in ends if len(bare(code[:end])) > place), len(code))
    return doubts


def forks(doubts: Doubts, code: str, source: str, least: float) -> list[tuple[float, str, str]]:
    """The chance, the code before, and the piece, of each that is likely enough. Likeliest first.

    A comment is of no use, nor is a name that the `source` does not have.
    """
    ends, found = [0, *(each.end() for each in re.finditer(r"\S", code))][:-1], []
    for place, others in doubts.items():
        for piece, given in others.items() if place < len(ends) else ():
            chance = given if place else given * _AT_THE_START
            typed, is_comment = code[: ends[place]], bare(piece).startswith(("//", "/*"))
            name = re.search(r"\b[^\W\d]\w*$", typed + piece)
            if chance >= least and not is_comment and (not name or name[0] in source):
                found.append((chance, typed, piece))
    return sorted(found, key=lambda each: -each[0])


def odds_of(real: str, meant: str, doubts: Doubts) -> float:
    """How many times as likely the model found the one as the other, where they part."""
    parting = shared(real, meant)
    places = [place for place in range(parting - _LONGEST_PIECE, parting + 1) if place in doubts]
    pieces = (
        chance
        for place in places
        for piece, chance in doubts[place].items()
        if meant.startswith(bare(piece), place) and place + len(bare(piece)) >= parting
    )
    left = max(1 - sum(doubts[places[-1]].values()), 0) if places else 1
    return (max(pieces, default=0) + _LEAST_CHANCES[0]) / (left + _LEAST_CHANCES[1])


def shared(one: Sequence[str], other: Sequence[str]) -> int:
    """The length of their common start."""
    return sum(takewhile(bool, map(eq, one, other)))


def bare(text: str) -> str:
    return "".join(text.split())
