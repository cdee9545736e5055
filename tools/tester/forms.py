"""The form of a task's input, from its examples and its statement: to check, make and shrink one.

A form is a shape, with the kind and the limits of each value. It is taken to be known only if it
writes every example again.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, product
from random import Random
from typing import NamedTuple, get_args

from . import fields
from .fields import Choice, Field, Number, Style, Text, without_a_part
from .limits import Bound, Limits, value_of
from .shapes import TO_THE_END, Rows, Shape, likely_shapes

_LONGEST_SIDE = 200  # Of a grid that is made.


class _Gaps(NamedTuple):
    between_rows: str
    after: str


@dataclass(frozen=True)
class Form:
    """`kinds` and `gaps` have an entry for each part of the shape."""

    shape: Shape
    kinds: tuple[tuple[Field, ...], ...]
    gaps: tuple[_Gaps, ...]
    count: Number | None  # Of a list that runs to the end.
    orders: tuple[tuple[int, int, bool], ...]  # A lesser place, a greater, and if strictly so.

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
        return all(kind.allows(value, surely) for kind, value in pairs) and all(
            value_of(parts[a][0][0]) + strictly <= value_of(parts[b][0][0])
            for a, b, strictly in self.orders
        )

    def laid_out(self, text: str) -> str:
        """With the examples' spaces and line breaks."""
        return self._written(self.shape.split(text) or [])

    def inputs(self, number: int) -> list[str]:
        """The extremes first, then others. They are the same every time."""
        rng, styles = Random(0), get_args(Style)
        plans = [*product(("least", "most"), repeat=2), ("most", "any")]
        plans += [
            (rng.choice(("small", "small", "least")), rng.choice(styles[2:]))
            for _ in range(number * 3)
        ]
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
            made.append([[v for e in rng.choices(pool, k=columns) for v in e] for _ in range(rows)])
        # Values are often equal, and one that is looked for in a list or a text often occurs there.
        is_sought = self.shape.by_lines or self.has_list
        if singles and not self.count and rng.random() < (0.5 if is_sought else 0.25):
            target = rng.choice(singles)
            others = [r[0] for n, e in enumerate(made) if n not in (target, *sizes) for r in e]
            [[own]], is_text = made[target], isinstance(self.kinds[target][0], Text)
            made[target] = [[rng.choice(others or [own])[: len(own) if is_text else None]]]
        return self._written(made)

    def _written(self, parts: Sequence[Rows]) -> str:
        """Rows and columns beyond their counts are left out."""
        text = ""
        for part, rows, (between, after) in zip(self.shape.parts, parts, self.gaps, strict=True):
            tall, wide = (
                int(parts[at][0][0]) if at in self.shape.sizes else None
                for at in (part.rows, part.columns)
            )
            text += between.join(" ".join(row[:wide]) for row in rows[:tall]) + after
        return text


def find_form(examples: Sequence[str], limits: Limits) -> Form | None:
    """The first shape that all the examples bear out."""
    if not examples or not all(map(str.strip, examples)):
        return None
    for shape in likely_shapes(examples, limits):
        if (form := _form(shape, examples, limits)) and all(map(form.allows, examples)):
            is_alike = all(_lines(form.laid_out(each)) == _lines(each) for each in examples)
            if is_alike or form.count:
                return form
    return None


def _lines(text: str) -> list[list[str]]:
    return [line.split() for line in text.splitlines() if line.strip()]


def _form(shape: Shape, examples: Sequence[str], limits: Limits) -> Form | None:
    split = [shape.split(each.strip("\n")) or [] for each in examples]
    if not all(split):
        return None
    # For each part, what the examples have for each of its kinds.
    seen = [
        [
            [v for e in split for row in e[at] for v in row[n :: part.width]]
            for n in range(part.width)
        ]
        for at, part in enumerate(shape.parts)
    ]
    head = next((at for at, part in enumerate(shape.parts) if part.rows is not None), len(seen))
    names = limits.names[:head] if len(limits.names) >= head else []
    if shape.sizes and limits.counter not in ("", *(names[at] for at in shape.sizes if names[at:])):
        names = []
    places = {name: at for at, name in enumerate(names) if fields.is_number(seen[at][0], limits)}
    orders = [each for each in limits.orders if {"i", "j"}.isdisjoint({*each[:2]} - {*names})]
    if not all(map(all, seen)) or any(not {a, b} <= places.keys() for a, b, _ in orders):
        return None
    numbers = [
        fields.is_number(column, limits)
        for at, columns in enumerate(seen[: len(seen) - shape.has_sentinel])
        for column in columns
        if at not in shape.sizes
    ]
    # A length is a list's if there is no text, and with no list either it is some value's.
    counts = {"count", *["length"] * all(numbers)}
    if head == len(seen):
        bounds = (b._replace(of="some") if b.of in counts else b for b in limits.bounds)
        limits = replace(limits, bounds=(*bounds,))
    counts |= {limits.counter, *(names[at] for at in shape.sizes if names[at:])}
    of_values = replace(limits, bounds=tuple(b for b in limits.bounds if b.of not in counts))
    if shape.has_sentinel and seen[1][0][0] != "0":
        of_values = replace(of_values, bounds=(*of_values.bounds, Bound("some", 0)))

    def size(values: Sequence[int], name: str) -> Number:
        own = [b for b in limits.bounds if b.of == name or b.of in counts - {*names}]
        caps = [b for b in limits.bounds if b.of not in (*names, "length", "digits")]
        found = fields.size(values, own, caps)
        is_grid = any(part.columns is not None for part in shape.parts)
        return replace(found, most=min(found.most, _LONGEST_SIDE)) if is_grid else found

    def kind(at: int, values: list[str]) -> Field | None:
        name = "".join(names[at : at + 1])
        if at in shape.sizes:
            return size([*map(int, values)], name)
        if shape.has_sentinel and at:
            return Choice((values[0],), "")
        if fields.is_number(values, limits):
            return _number(values, of_values, names, name, sum(numbers))
        if at < head and all(fields.mentions(limits.given, word) for word in values):
            return fields.choice(values, limits)
        # The rows of a map are as long as another value says.
        is_map = at >= head and len({*map(len, values)}) == 1 and len(values[0]) > 1
        return None if is_map else fields.text(values, of_values, shape.by_lines)

    kinds = [[kind(at, column) for column in columns] for at, columns in enumerate(seen)]
    if not all(map(all, kinds)):
        return None
    is_open = shape.parts[0].rows == TO_THE_END
    return Form(
        shape,
        kinds=tuple((*filter(None, each),) for each in kinds),
        gaps=(*_gaps(shape, max(examples, key=len)),),
        count=size([len(each[0]) for each in split], "") if is_open else None,
        orders=tuple((places[a], places[b], strictly) for a, b, strictly in orders),
    )


def _gaps(shape: Shape, example: str) -> Iterator[_Gaps]:
    inner = re.findall("\n" if shape.by_lines else r"\s+", example.strip())
    after = [*("\n" if "\n" in gap else " " for gap in inner), "\n" * example.endswith("\n")]
    for rows in shape.split(example.strip("\n")) or []:
        own, after = after[: sum(map(len, rows))], after[sum(map(len, rows)) :]
        yield _Gaps(own[len(rows[0]) - 1] if rows[1:] else "\n", "".join(own[-1:]))


def _number(seen: list[str], limits: Limits, names: list[str], name: str, alike: int) -> Number:
    """`alike` is how many values of the input are numbers, and `names` those known by name."""
    digits = [b for b in limits.bounds if b.of == "digits" and b.high <= 200]
    general = [fields.with_digits(each, limits) for each in digits]
    general += [each for each in limits.bounds if each.of == "each"]
    own = [each for each in limits.bounds if each.of == name]
    loose = [each for each in limits.bounds if each.of not in ("each", "length", "digits", *names)]
    if any(each.high < math.inf for each in own):
        return fields.number(seen, own, [each for each in loose if each.of == "some"], limits)
    # If there is a bound for every value, the narrowest is right whichever is meant.
    unbounded = alike - len({b.of for b in limits.bounds if b.of in names and b.high < math.inf})
    if sum(each.high < math.inf for each in loose) >= unbounded:
        return fields.number(seen, own + general + loose, [], limits)
    return fields.number(seen, own + general, loose, limits)
