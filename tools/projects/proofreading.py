"""Has a model read suspect statements, and weighs each small change by what it expected there.

A small model that is shown a wrong line copies it. Shown only what comes before, it often expects
the right one. Layout plays no part, so a place is counted in characters other than white space.
"""

import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from math import exp
from typing import NamedTuple

from ..bytes_as_text import spelt_out
from ..models.model import Completion
from ..results import Place
from ..syntax.lexer import scan, tokens
from ..syntax.tree import Span
from .slips import wrong_names, wrong_signs, wrong_values
from .statements import Statement

# The shares of the kinds, like the powers in a change's weight, were fitted to planted faults.
_SLIPS, _WRITTEN = {wrong_signs: 1.0, wrong_values: 3.0, wrong_names: 0.5}, 0.5
_LEAST_CHANCE, _MOST_GUESSES = 0.0003, 250
_SURE, _MOST_REWRITES, _LONGEST_PIECE = 0.5, 2, 24
_TOKEN = re.compile(r"\s*(\w+|'(?:\\.\w*|.)'|->|([-+&|])\2|(?:<<|>>|[-+*/%&|^<>=!])=?|\S)")

GoOn = Callable[[str, str, Callable[[str], object]], Awaitable[Completion]]
"""Given a reply's start, what is expected next, and what tells that enough has followed."""

_Doubts = dict[int, dict[str, float]]
"""By place, the other pieces of text that the model might have written there, and their chances."""


class Change(NamedTuple):
    """`lines` are as they would read. If it `is_written`, the model itself has typed it."""

    lines: list[Place]
    weight: float
    is_written: bool

    @property
    def edit(self) -> str:
        return "\n".join([self.lines[0].file, *(f"{at.line}| {at.code}" for at in self.lines)])


async def proofread(statement: Statement, go_on: GoOn) -> list[Change]:
    """The changes that may be meant, some of them more than once."""
    _, source, start, end, before, rank = statement
    ends = [each.end() for each in scan(source[:end], start)]
    code = source[start : max(ends, default=0)]
    opening, layout = f"```c\n{spelt_out(before.rstrip())}", before[len(before.rstrip()) :]
    real, offsets = _bare(code), [start + each.start() for each in re.finditer(r"\S", code)]
    doubts = await _read_along(opening, layout + code, go_on)
    spans, written = [*_slips(statement)], list[str]()
    for place in _surest(doubts, code):
        at = offsets[place - 1] + 1
        said = await go_on(opening + layout + source[start:at], "", lambda s: "\n" in s.lstrip())
        line = re.split(r"(?<=\S)\s*\n", said.text)[0]
        written.append(real[:place] + _bare(line))
        spans += ((each, _WRITTEN) for each in _rewrites(source, at, ends, line))
    changes = list[Change]()
    for (first, last, new), share in spans:
        head = _bare(source[start:first] + new)
        meant = head + _bare(source[last : ends[-1]])
        if meant != real:
            chance = max(_chance(real, meant, doubts), _LEAST_CHANCE)
            weight = share * chance**0.8 / (rank + 3) ** 1.5
            is_written = any(each.startswith(meant[: len(head) + 1]) for each in written)
            changes.append(Change(_lines(statement, (first, last, new)), weight, is_written))
    return changes


def likeliest(changes: Sequence[Change]) -> list[str]:
    """The edits that are worth a try, in order."""
    ranked = sorted(changes, key=lambda each: -each.weight)
    return [*dict.fromkeys(each.edit for each in ranked)][:_MOST_GUESSES]


async def _read_along(opening: str, code: str, go_on: GoOn) -> _Doubts:
    """A server that writes something else is started again after the real token."""
    doubts, real, done = _Doubts(), _bare(code), 0
    while done < len(code):
        rest = real[(place := len(_bare(code[:done]))) :]
        reply = await go_on(
            opening + code[:done], code[done:], lambda text, r=rest: not r.startswith(_bare(text))
        )
        sure = [(each[1], {each[1]: 0.0}) for each in _TOKEN.finditer(reply.text)]
        for text, choices in reply.tokens or sure:
            is_right = real.startswith(text := _bare(text), place)
            others = doubts.setdefault(place, {})
            for piece, chance in ((_bare(each), exp(choices[each])) for each in choices):
                if piece and not (is_right and piece == text):
                    others[piece] = others.get(piece, 0) + chance
            if not is_right:
                break
            place += len(text)
        ends = (each.end() for each in _TOKEN.finditer(code, done))
        done = next((end for end in ends if len(_bare(code[:end])) > place), len(code))
    return doubts


def _surest(doubts: _Doubts, code: str) -> list[int]:
    """Where those tokens start for which the model is surest of another. It cannot know a first."""
    real, places = _bare(code), dict[int, float]()
    starts = [len(_bare(code[: each.start()])) for each in _TOKEN.finditer(code)]
    for place, others in doubts.items():
        start = max((each for each in starts if each <= place), default=0)
        if start and place < len(real) and (chance := max(others.values(), default=0)) > _SURE:
            places[start] = max(chance, places.get(start, 0))
    return sorted(sorted(places, key=lambda each: -places[each])[:_MOST_REWRITES])


def _rewrites(source: str, at: int, ends: Sequence[int], said: str) -> Iterator[Span]:
    """The model's next token for the real one, and the rest of its line for the real rest."""
    if re.match(r"\w", said) and (word := re.compile(r"\w+$").search(source, at - 40, at)):
        at, said = word.start(), word[0] + said  # The model goes on with the last word.
    elif (space := re.compile(r"\s*").match(source, at)) and "\n" in space[0] + said:
        at, said = space.end(), said.lstrip()
    said = said[: max((each.end() for each in scan(said)), default=0)]
    old, new = _TOKEN.match(source, at), _TOKEN.match(said)
    line_end = max((end for end in ends if at < end and "\n" not in source[at:end]), default=0)
    spans = [(at, old.end(), new[0]), (at, line_end, said)] if old and new and line_end else []
    for span in spans:
        # A name that the file does not have is only the model's guess at how things are called.
        is_known = all(name in source for name in re.findall(r"\b[^\W\d]\w*", span[2]))
        if is_known and _shape(span[2]) == _shape(source[at : span[1]]):
            yield span


def _slips(statement: Statement) -> Iterator[tuple[Span, float]]:
    _, source, start, end, *_ = statement
    for kind, share in _SLIPS.items():
        for ways in kind(source, start, end):
            inside = (each for each in ways if start <= each[0] <= each[1] < end)
            yield from ((span, share / nth**0.25) for nth, span in enumerate(inside, 1))


def _chance(real: str, meant: str, doubts: _Doubts) -> float:
    """That of the likeliest piece with which the model would have left the one for the other."""
    parting = next((n for n, each in enumerate(real) if each != meant[n : n + 1]), len(real))
    pieces = (
        chance
        for place in range(parting - _LONGEST_PIECE, parting + 1)
        for piece, chance in doubts.get(place, {}).items()
        if meant.startswith(piece, place) and place + len(piece) >= parting
    )
    return max(pieces, default=0)


def _lines(statement: Statement, span: Span) -> list[Place]:
    (first, last, new), source = span, statement.source
    text = source[source.rfind("\n", 0, first) + 1 : first] + new + source[last : statement.end]
    lines = text.split("\n")[: source.count("\n", first, last) + 1]
    numbered = enumerate(lines, source.count("\n", 0, first) + 1)
    return [Place(file=statement.file, line=n, code=line.strip()) for n, line in numbered]


def _shape(code: str) -> list[int]:
    """The brackets that it leaves open, and whether it ends a statement."""
    found = tokens(code)
    return [*(found.count(a) - found.count(b) for a, b in ("()", "[]", "{}")), found[-1:] == [";"]]


def _bare(text: str) -> str:
    return "".join(text.split())
