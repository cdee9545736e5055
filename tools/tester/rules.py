"""Rules beyond bounds: those that an input can be made to keep, and those that are only seen.

A statement seldom says which values it means, so a rule is kept wherever the examples keep it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, cycle
from types import UnionType
from typing import NamedTuple

from .fields import Field, Number, Text, sort_key
from .limits import THINGS, VARIABLE, Limits, value_of
from .shapes import Rows, Shape

_TREND = r"(?:in|de)creasing|(?:a|de)scending"
_ORDER = r"(?<!any )(?<!th(?:at|is) )(?<!particular )order\b(?! does)"
_SORTED, _STRICTLY_SORTED = rf"(?:non)?(?:{_TREND})|sorted|{_ORDER}", rf"(?<!non-)(?:{_TREND})"
_DISTINCT = (
    r"(?:distinct|unique|different)\b(?! (?:\w+ )?(?:letters|digits|characters))"
    r"|no 2 (?:of them )?(?:are )?(?:equal|the same)|no (?:repeats|duplicates)"
)
_NOT_ZERO = r"nonzero|non-0|(?:not|never|neither|none)(?: of them)?(?: is| are| be)? 0\b(?!\.\d)"
_OF_A_LENGTH = r"(?=length|string|[b-z] (?:[\w-]+ ){0,2}(?:characters|letters))"
_IS_A = r"(?:[b-z] is |an? (?=\w+ (?:integer|number(?! of)))|an? (?=multiple))"
_ON_A_VALUE = re.compile(
    r"\b(?:guarantee|assum|valid|never(?! \w+ than -?\d| exceeds? -?\d| empty)|date|twice"
    r"|there is at least|at least \d+ (?:of|\w+ is)|not both"
    r"|no[rt] (?:start|end)s? with an? (?!space|0)"
    r"|sum is|(?:sum|total|product)\b.{0,60}(?:(?:not|n't|never) exceed|fits(?!.{0,20}(?:long|64)))"
    r"|sides?\b.{0,20}of a triangle"
    r"|always|balanced|exactly 1\b(?! space)|no (?:2 |repeats|duplicates)"
    r"|distinct\b|unique|different"
    rf"|(?:in|de)creasing|even\b|odd\b|(?:multiple|step)s? of|[b-z] is divisible|{_NOT_ZERO}"
    r"|an? (?:power of|perfect square)|prime(?! (?:number )?(?:is|has)\b)"
    r"|(?:as|of|has|with) [2-9] digits"
    r"|(?<!to )(?:binary(?! string)|hexa|octal|roman)"
    # A limit with arithmetic in it.
    r"|[a-z] ?[-+*/] ?[a-z] ?[<>])|[<>]=? ?(?:\d+(?: ?\* ?)?[a-z]\b|[a-z] ?[-+*/] ?\w)"
    r"|!=|≠|\\neq?\b",
    re.I,
)
_BETWEEN_VALUES = re.compile(
    r"\b(?:permutation|sorted|(?:same|equal) (?:length|size)|exactly once"
    r"|(?:\w+ than|at least|at most|exceeds?) (?:the|both|either|[b-hj-z])\b"
    r"|\d to [a-z] ?[-+*/] ?\w"
    r"|how many of (?:those|these|them)|row and (?:the )?column"
    r"|each (?:is )?(?:from|between) \d+ (?:to|and) [b-hj-z]\b"
    rf"|{_TREND}|symmetric|adjacen|graph\b|vertex|vertices|nodes|quer|ind[ei][xc]|position"
    rf"|{_ORDER}|border|surround|connect|[a-z]-?th (?:smallest|largest|element))",
    re.I,
)
# A value with no bound of its own may be the number of one of these things.
_NUMBERED = re.compile(r"(?i)\b(?:numbered|labell?ed)\b.{0,20}\b[b-hj-z]\b")
_OF_VALUES = re.compile(
    rf"{VARIABLE.pattern}|(?i:{THINGS}|number|integer|list|array|sequence|string|graph)"
)


class Rule(NamedTuple):
    """`mended` changes or drops values so that they keep it. It is given the match's groups too."""

    pattern: str
    mended: Callable[..., list[str]]
    kinds: tuple[type | UnionType, ...] = (Field,)  # Of its values, in turn.
    is_between_values: bool = True


class Kept(NamedTuple):
    """A rule on the values of these parts of a shape: a list, a value or two values."""

    said: str
    rule: Rule
    arguments: tuple[str, ...]
    places: tuple[int, ...]

    def values(self, parts: Sequence[Rows]) -> list[str]:
        return [value for at in self.places for [value] in parts[at]]

    def mended(self, parts: Sequence[Rows]) -> list[str]:
        return self.rule.mended(self.values(parts), *self.arguments)

    def holds(self, parts: Sequence[Rows]) -> bool:
        return self.mended(parts) == self.values(parts)


def _distinct(values: list[str]) -> list[str]:
    return [*dict.fromkeys(values)]


def _of_one_length(values: list[str]) -> list[str]:
    length = min(map(len, values), default=0)
    return [each[:length] for each in values]


def _rising(values: list[str]) -> list[str]:
    return sorted(values, key=lambda each: (sort_key(each), each))


def _multiples(values: list[str], step: str = "2", rest: int = 0) -> list[str]:
    return [str(int(value_of(each)) // int(step) * int(step) + rest) for each in values]


_RULES = (
    Rule(_DISTINCT, _distinct),
    Rule(_SORTED, _rising),
    Rule(_SORTED, lambda values: _rising(values)[::-1]),
    Rule(_STRICTLY_SORTED, lambda values: _rising(_distinct(values))),
    Rule(_STRICTLY_SORTED, lambda values: _rising(_distinct(values))[::-1]),
    Rule(r"(?:same|equal) length", _of_one_length, (Text,)),
    Rule(_OF_A_LENGTH, lambda values: [str(len(values[1])), values[1]], (Number, Text)),
    Rule(_NOT_ZERO, lambda values: [*filter(value_of, values)], (Number,), False),
    Rule(rf"{_IS_A}even\b", _multiples, (Number,), False),
    Rule(rf"{_IS_A}odd\b", lambda values: _multiples(values, rest=1), (Number,), False),
    Rule(rf"{_IS_A}(?:a )?multiple of ([1-9]\d{{0,8}})\b", _multiples, (Number,), False),
)


def names_a_rule(clauses: str, is_one_number: bool, is_bounded: bool) -> bool:
    """Whether the input obeys more than bounds, so that one made from those may be invalid."""
    rules = [_ON_A_VALUE] if is_one_number else [_ON_A_VALUE, _BETWEEN_VALUES]
    rules += [] if is_bounded or is_one_number else [_NUMBERED]
    return any(rule.search(clauses) for rule in rules)


def read_rules(
    limits: Limits, shape: Shape, kinds: Sequence[Sequence[Field]], examples: Sequence[list[Rows]]
) -> tuple[tuple[Kept, ...], str]:
    """The rules to keep, and the clauses on the input without those and what is no rule.

    A word in the story may be the very thing to test for. It is no rule if the examples break it,
    and else is left unread.
    """
    story = "".join(filter(_OF_VALUES.search, limits.story.splitlines(keepends=True)))
    reading = limits.given.removeprefix(limits.story)
    if not shape.is_flat:
        return (), story + reading
    unclear = {each.said for each in _kept(story, shape, kinds, examples)}
    for said in {said for rule in _RULES for said in _mentions(rule, story)} - unclear:
        story = story.replace(said, "")
    kept = (*_kept(reading, shape, kinds, examples),)
    for said in sorted({each.said for each in kept}):
        reading = reading.replace(said, "")
    # "In order" may say no more than that the values come one after another.
    return kept, story + re.sub(_ORDER, "", reading)


def _kept(
    clauses: str, shape: Shape, kinds: Sequence[Sequence[Field]], examples: Sequence[list[Rows]]
) -> Iterator[Kept]:
    """Each rule that the clauses name, on each group of values that keeps it in the examples."""
    for rule in _RULES:
        fitting = [
            places
            for places in _groups(shape, rule)
            if len(places) >= len(rule.kinds)
            and all(map(isinstance, (kinds[at][0] for at in places), cycle(rule.kinds)))
        ]
        for said, arguments in _mentions(rule, clauses).items():
            named = (Kept(said, rule, arguments, places) for places in fitting)
            yield from (each for each in named if all(map(each.holds, examples)))


def _mentions(rule: Rule, clauses: str) -> dict[str, tuple[str, ...]]:
    return {each[0]: each.groups() for each in re.finditer(rf"(?i)\b(?:{rule.pattern})", clauses)}


def _groups(shape: Shape, rule: Rule) -> Iterator[tuple[int, ...]]:
    places = range(len(shape.parts) - shape.has_sentinel)
    singles = [at for at in places if shape.parts[at].rows is None]
    yield from ((at,) for at in places if at not in singles or not rule.is_between_values)
    if rule.is_between_values:
        yield from combinations((at for at in singles if at not in shape.sizes), 2)
