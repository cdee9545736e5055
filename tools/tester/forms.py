"""The form of an input: a shape, with each value's kind and limits. It makes and shrinks one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, product
from random import Random
from typing import NamedTuple

from .fields import Field, Number, Style, Text, without_a_part
from .limits import value_of
from .rules import Kept
from .shapes import TO_THE_END, Rows, Shape

# Only some texts show that their last character was lost.
_MORE_OF_THE_LONGEST = 4
_LARGEST_LIST = 2_000_000  # Characters. Limits on a count and on each value multiply.
_COUNTS: tuple[Style, ...] = "least", "tiny", "small", "small"
_VALUES: tuple[Style, ...] = "edge", "tiny", "small", "any", "any"


class Gaps(NamedTuple):
    between_rows: str
    after: str


@dataclass(frozen=True)
class Form:
    """`kinds` and `gaps` have an entry for each part of the shape."""

    shape: Shape
    kinds: tuple[tuple[Field, ...], ...]
    gaps: tuple[Gaps, ...]
    count: Number | None  # Of a list that runs to the end.
    orders: tuple[tuple[int, int, bool], ...]  # A lesser place, a greater, and if strictly so.
    rules: tuple[Kept, ...]
    unread: str  # The clauses on the input, without those rules.

    @property
    def is_bounded(self) -> bool:
        """Whether the statement says how large every value may be."""
        counts = self.shape.sizes
        return all(e.is_bounded or n in counts for n, kinds in enumerate(self.kinds) for e in kinds)

    @property
    def has_list(self) -> bool:
        return any(part.rows is not None for part in self.shape.parts)

    @property
    def is_one_number(self) -> bool:
        return not self.has_list and [type(kinds[0]) for kinds in self.kinds] == [Number]

    def allows(self, text: str, surely: bool = False) -> bool:
        """Whether it breaks no stated limit or, `surely`, also keeps to what is beyond doubt."""
        if not (parts := self.shape.split(text)):
            return False
        pairs: list[tuple[Field, str]] = [(self.count, str(len(parts[0])))] if self.count else []
        for kinds, rows in zip(self.kinds, parts, strict=True):
            pairs += zip(cycle(kinds), (value for row in rows for value in row))
        if self.shape.has_sentinel and parts[1][0] in parts[0]:
            return False
        if not all(kind.allows(value, surely) for kind, value in pairs):
            return False
        return all(rule.holds(parts) for rule in self.rules) and all(
            value_of(parts[a][0][0]) + strictly <= value_of(parts[b][0][0])
            for a, b, strictly in self.orders
        )

    def laid_out(self, text: str) -> str:
        """With the examples' spaces and line breaks."""
        return self._written(self.shape.split(text) or [])

    def inputs(self, number: int) -> list[str]:
        """The extremes first, then others. They are the same every time."""
        rng = Random(0)
        plans = [*product(("least", "most"), repeat=2), ("most", "any")]
        plans += [("most", "most")] * _MORE_OF_THE_LONGEST
        plans += [(rng.choice(_COUNTS), rng.choice(_VALUES)) for _ in range(number * 3)]
        made = dict[str, None]()
        for count, style in plans:
            if len(made) < number and self.allows(text := self._made(rng, count, style), True):
                made[text] = None
        return [*made]

    def smaller(self, text: str) -> Iterator[str]:
        """Inputs that are one step simpler, the boldest step first."""
        parts = self.shape.split(text) or []

        def having(at: int, rows: Rows) -> str:
            changed = [*parts[:at], rows, *parts[at + 1 :]]
            if (counter := self.shape.parts[at].rows) not in (None, TO_THE_END):
                changed[counter] = [[str(len(rows))]]
            return self._written(changed)

        for at, part in enumerate(self.shape.parts):
            if part.rows is not None:
                yield from (having(at, fewer) for fewer in without_a_part(parts[at]))
        for at, rows in enumerate(parts):
            for n, row in enumerate(rows if all(p.rows != at for p in self.shape.parts) else []):
                for m, (kind, value) in enumerate(zip(cycle(self.kinds[at]), row)):
                    for less in kind.smaller(value):
                        yield having(
                            at, [*rows[:n], [*row[:m], less, *row[m + 1 :]], *rows[n + 1 :]]
                        )

    def _made(self, rng: Random, count: Style, style: Style) -> str:
        made, singles, sizes = list[Rows](), list[int](), self.shape.sizes
        for at, (part, kinds) in enumerate(zip(self.shape.parts, self.kinds, strict=True)):
            if part.rows is None:
                made.append([[kinds[0].pick(rng, count if at in sizes else style)]])
                singles += [at] * (at not in sizes)
                continue
            rows = int(self.count.pick(rng, count) if self.count else made[part.rows][0][0])
            columns = 1 if part.columns is None else int(made[part.columns][0][0])
            # Values are drawn from a pool, which is often small enough to give equal ones.
            pool = [[e.pick(rng, style) for e in kinds] for _ in range(rng.choice([1, 3, 30, 30]))]
            widest = columns * max(len(" ".join(each)) + 1 for each in pool)
            rows = min(rows, _LARGEST_LIST // (widest or 1) + 1)
            if not self.count:
                made[part.rows] = [[str(rows)]]
            made.append([[v for e in rng.choices(pool, k=columns) for v in e] for _ in range(rows)])
        # Values are often equal, and one that is looked for in a list or a text often occurs there.
        is_sought = self.shape.by_lines or self.has_list
        if singles and not self.count and rng.random() < (0.5 if is_sought else 0.25):
            target = rng.choice(singles)
            others = [r[0] for n, e in enumerate(made) if n not in (target, *sizes) for r in e]
            [[own]], is_text = made[target], isinstance(self.kinds[target][0], Text)
            made[target] = [[rng.choice(others or [own])[: len(own) if is_text else None]]]
        for rule in self.rules:
            self._keep(rule, made)
        return self._written(made)

    def _keep(self, rule: Kept, made: list[Rows]) -> None:
        """A list may lose values. A single value that would have to go stays, and is refused."""
        values, first = rule.mended(made), rule.places[0]
        if (counter := self.shape.parts[first].rows) is not None:
            made[first] = [[value] for value in values]
            if counter != TO_THE_END:
                made[counter] = [[str(min(len(values), int(made[counter][0][0])))]]
        elif len(values) == len(rule.places):
            for at, value in zip(rule.places, values, strict=True):
                made[at] = [[value]]

    def _written(self, parts: Sequence[Rows]) -> str:
        """Rows and columns beyond their counts are left out."""
        text = ""
        for part, rows, (between, after) in zip(self.shape.parts, parts, self.gaps, strict=True):
            tall, wide = (
                int(parts[at][0][0]) if at in self.shape.sizes else None
                for at in (part.rows, part.columns)
            )
            beside = "" if part.is_map else " "
            text += between.join(beside.join(row[:wide]) for row in rows[:tall]) + after
        return text
