"""Infers the form of a task's input from its examples and its statement."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from . import fields
from .fields import Choice, Field, Number
from .forms import Form, Gaps
from .limits import Bound, Limits
from .rules import read_rules
from .shapes import TO_THE_END, Part, Rows, Shape, likely_shapes, words_by_line

_LONGEST_SIDE = 200  # Of a grid that is made.


def find_form(examples: Sequence[str], limits: Limits) -> Form | None:
    """The first that allows every example, and writes it again as it was."""
    if not examples or not all(map(str.strip, examples)):
        return None
    for shape in likely_shapes(examples, limits):
        split = [shape.split(each.strip("\n")) or [] for each in examples]
        form = all(split) and _Inference(shape, split, limits).form(max(examples, key=len))
        if form and all(map(form.allows, examples)):
            is_alike = all(words_by_line(form.laid_out(e)) == words_by_line(e) for e in examples)
            if is_alike or form.count:
                return form
    return None


class _Inference:
    """Gives each of the statement's bounds to the values of a shape that it may be meant for."""

    def __init__(self, shape: Shape, examples: list[list[Rows]], limits: Limits) -> None:
        self._shape, self._examples, self._limits = shape, examples, limits
        # Only the single values before any list can be told by the order of their names.
        lists = [at for at, part in enumerate(shape.parts) if part.rows is not None]
        self._head = min(lists, default=len(shape.parts))
        # A capital that stands in an example is a command or a cell, and no variable.
        values = {v for parts in examples for rows in parts[self._head :] for r in rows for v in r}
        names = [name for name in limits.names if not (name.isupper() and name in values)]
        names = names[: self._head] if len(names) >= self._head else []
        counters = {name for at, name in enumerate(names) if at in shape.sizes}
        self._names = names if not shape.sizes or limits.counter in ("", *counters) else []
        self._are_numbers = [
            fields.is_number(values, limits)
            for at in range(len(shape.parts) - shape.has_sentinel)
            for values in self._seen(at)
            if at not in shape.sizes
        ]
        # A length is a list's if there is no text, and with no list either it is some value's.
        counts = {"count", *["length"] * all(self._are_numbers)}
        self._bounds = [
            each._replace(of="some") if each.of in counts and not lists else each
            for each in limits.bounds
        ]
        self._counts = counts | (counters & {*self._names})
        if lists:  # With no other number, any range is a size's.
            self._counts |= {limits.counter, *["some", "each"] * (not any(self._are_numbers))}
        self._of_values = [each for each in self._bounds if each.of not in self._counts]
        if shape.has_sentinel and self._seen(1)[0][0] != "0":
            self._of_values.append(Bound("some", 0))

    def form(self, example: str) -> Form | None:
        """None if a value's kind, or a rule between two, is not understood."""
        shape, names, limits = self._shape, self._names, self._limits
        places = {
            n: at for at, n in enumerate(names) if fields.is_number(self._seen(at)[0], limits)
        }
        # An order of positions, as in "pairs i < j", is no rule of the input.
        orders = [each for each in limits.orders if {"i", "j"}.isdisjoint({*each[:2]} - {*names})]
        if shape.parts == (Part(),):  # Nor can a lone value have one.
            orders = []
        kinds = [
            [self._kind(at, values) if values else None for values in self._seen(at)]
            for at in range(len(shape.parts))
        ]
        if not all(map(all, kinds)) or any(not {a, b} <= places.keys() for a, b, _ in orders):
            return None
        has_no_number = not any(self._are_numbers) and not shape.sizes and not shape.by_lines
        if has_no_number and re.search(r"\bintegers\b", limits.given):
            return None  # They are inside a word, as in "6x4".
        lengths = [len(each[0]) for each in self._examples]
        known = tuple((*filter(None, each),) for each in kinds)
        rules, unread = read_rules(limits, shape, known, self._examples)
        return Form(
            shape,
            kinds=known,
            gaps=(*_gaps(shape, example),),
            count=self._size(lengths, "") if shape.parts[0].rows == TO_THE_END else None,
            orders=tuple((places[a], places[b], strictly) for a, b, strictly in orders),
            rules=rules,
            unread=unread,
        )

    def _seen(self, at: int) -> list[list[str]]:
        """What the examples have for each kind of value in a part."""
        rows, width = [row for e in self._examples for row in e[at]], self._shape.parts[at].width
        return [[value for row in rows for value in row[n::width]] for n in range(width)]

    def _kind(self, at: int, values: list[str]) -> Field | None:
        name, limits = "".join(self._names[at : at + 1]), self._limits
        if at in self._shape.sizes:
            return self._size([*map(int, values)], name)
        if self._shape.has_sentinel and at:
            return Choice((values[0],), "")
        if self._shape.parts[at].is_map:
            # A sign that an example has only once, such as the start of a maze, may have to be so.
            rare = (each for each in {*values} if values.count(each) <= len(self._examples))
            has_marker = any(fields.mentions(limits.text, each) for each in rare)
            is_free = limits.says("letters") or not has_marker
            return Choice((*sorted({*values}),), limits.text) if is_free else None
        if fields.is_number(values, limits):
            return self._number(values, name)
        may_be_keyword = at < self._head or all(map(str.isupper, values))
        if may_be_keyword and all(fields.mentions(limits.given, word) for word in values):
            return fields.choice(values, limits)
        if at >= self._head and len({*map(len, values)}) == 1 and len(values[0]) > 1:
            return None  # The rows of a map are as long as another value says.
        return fields.text(
            values, replace(limits, bounds=(*self._of_values,)), self._shape.by_lines
        )

    def _size(self, values: Sequence[int], name: str) -> Number:
        own = [b for b in self._bounds if b.of in {name} | (self._counts - {*self._names})]
        caps = [b for b in self._bounds if b.of not in (*self._names, "length", "digits")]
        found = fields.size(values, own, caps)
        is_grid = any(part.columns is not None for part in self._shape.parts)
        return replace(found, most=min(found.most, _LONGEST_SIDE)) if is_grid else found

    def _number(self, values: list[str], name: str) -> Number:
        bounds, names, limits = self._of_values, self._names, self._limits
        digits = [b for b in bounds if b.of == "digits" and b.high <= 200]
        general = [fields.with_digits(each, limits) for each in digits]
        general += [each for each in bounds if each.of == "each"]
        own = [each for each in bounds if each.of == name]
        loose = [each for each in bounds if each.of not in ("each", "length", "digits", *names)]
        if any(each.high < math.inf for each in own):
            is_open = all(each.low == -math.inf for each in own)
            caps = [each for each in loose if each.of == "some" and is_open]
            return fields.number(values, own, caps, limits)
        # If there is a bound for every value, the narrowest is right whichever is meant.
        bounded = {b.of for b in bounds if b.of in names and b.high < math.inf}
        if sum(each.high < math.inf for each in loose) + len(bounded) >= sum(self._are_numbers):
            return fields.number(values, own + general + loose, [], limits)
        return fields.number(values, own + general, loose, limits)


def _gaps(shape: Shape, example: str) -> Iterator[Gaps]:
    inner = re.findall("\n" if shape.by_lines else r"\s+", example.strip())
    after = [*("\n" if "\n" in gap else " " for gap in inner), "\n" * example.endswith("\n")]
    for part, rows in zip(shape.parts, shape.split(example.strip("\n")) or [], strict=False):
        rows = [row[:1] for row in rows] if part.is_map else rows
        own, after = after[: sum(map(len, rows))], after[sum(map(len, rows)) :]
        yield Gaps(own[len(rows[0]) - 1] if rows[1:] else "\n", "".join(own[-1:]))
