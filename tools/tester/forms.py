"""The form of a task's input, from its examples and its statement: to check, make and shrink one.

A form is a few values, and perhaps rows of values whose count is one of the first. It is taken to
be known only if it writes every example again, and the statement speaks of nothing more.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from random import Random
from typing import get_args

from . import fields
from .fields import NUMERAL, Field, Number, Style, Text, without_a_part
from .limits import Bound, Limits, value_of

_LIST = (
    r"followed by|arrays?\b|list\b|sequence|that many|test ?cases|each line|matri|grid|series"
    r"|until(?!.{0,40}(?:\\n|new ?line|end of (?:the )?line))"
    r"|(?:number of|how many) (?:\w+ )?(?:elements|numbers|integers|values|items|students|lines)"
)
_HAS_A_COUNT = r"followed by|then\b|that many|number of|how many|size|length|count\b"
_TO_THE_END = r"(?:until|till|to) (?:the )?(?:end of (?:the )?(?:input|file)|EOF)"
_LINE = r"(?:a|1|the|single) (?:line|sentence|string|text|phrase)\b(?! (?:contain|with|hold))"
_WIDEST = 8


@dataclass(frozen=True)
class Form:
    """`gaps` has what follows each value of the head, and then what follows a row."""

    head: tuple[Field, ...]
    gaps: tuple[str, ...]
    ending: str
    row: tuple[Field, ...] = ()
    count: Number | None = None
    counted_at: int | None = None  # The count's place in the head, unless the rows run to the end.
    by_lines: bool = False
    orders: tuple[tuple[int, int, bool], ...] = ()  # Lesser and greater places in the head.

    @property
    def is_bounded(self) -> bool:
        """Whether the statement says how large every value may be."""
        return all(each.is_bounded for each in (*self.head, *self.row))

    @property
    def is_one_number(self) -> bool:
        return not self.row and [*map(type, self.head)] == [Number]

    def fits(self, text: str) -> bool:
        """Whether it has as many values as the form, or as its own count says."""
        head, rows = self._parts(text)
        is_whole = all(len(row.split()) == len(self.row) > 0 for row in rows)
        if len(head) != len(self.head) or not is_whole:
            return False
        return self.counted_at is None or head[self.counted_at] == str(len(rows))

    def allows(self, text: str, surely: bool = False) -> bool:
        """Whether it breaks no stated limit or, `surely`, also keeps to what is beyond doubt."""
        if not self.fits(text):
            return False
        head, rows = self._parts(text)
        values = " ".join(rows).split()
        pairs = [
            *zip(self.head, head, strict=True),
            *zip(self.row * len(rows), values, strict=True),
        ]
        pairs += [(self.count, str(len(rows)))] if self.count else []
        return all(field.allows(value, surely) for field, value in pairs) and all(
            value_of(head[a]) + strictly <= value_of(head[b]) for a, b, strictly in self.orders
        )

    def laid_out(self, text: str) -> str:
        """With the examples' spaces and line breaks."""
        return self._written(*self._parts(text))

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
        head, rows = self._parts(text)
        for fewer in without_a_part(rows):
            yield self._written(head, fewer)
        for at, field in enumerate(self.head):
            for value in field.smaller(head[at]) if at != self.counted_at else ():
                yield self._written([*head[:at], value, *head[at + 1 :]], rows)
        for at, row in enumerate(rows if len(self.row) == 1 else []):
            for value in self.row[0].smaller(row):
                yield self._written(head, [*rows[:at], value, *rows[at + 1 :]])

    def _made(self, rng: Random, count: Style, style: Style) -> str:
        size = int(self.count.pick(rng, count)) if self.count else 0
        head = [field.pick(rng, style) for field in self.head]
        # Rows are drawn from a pool, which is often small enough to give equal values.
        pool = [
            " ".join(field.pick(rng, style) for field in self.row)
            for _ in range(rng.choice([1, 3, 30, 30]))
        ]
        # Values are often equal, and a text that is looked for in another often occurs there.
        if len(head) > 1 and rng.random() < (0.5 if self.by_lines else 0.25):
            source, target = sorted(rng.sample(range(len(head)), 2))
            is_text = isinstance(self.head[target], Text)
            head[target] = head[source][: len(head[target]) if is_text else None]
        return self._written(head, rng.choices(pool, k=size))

    def _parts(self, text: str) -> tuple[list[str], list[str]]:
        values = text.removesuffix("\n").split("\n") if self.by_lines else text.split()
        start, width = len(self.head), len(self.row) or 1
        rows = [" ".join(values[at : at + width]) for at in range(start, len(values), width)]
        return values[:start], rows

    def _written(self, head: list[str], rows: list[str]) -> str:
        values = [str(len(rows)) if at == self.counted_at else each for at, each in enumerate(head)]
        text = "".join(map(str.__add__, values, self.gaps)) + self.gaps[-1].join(rows)
        return (text if rows else text.removesuffix(self.gaps[len(head) - 1])) + self.ending


def find_form(examples: Sequence[str], limits: Limits) -> Form | None:
    """The first reading that all the examples bear out."""
    if not examples or not all(map(str.strip, examples)):
        return None
    for form in filter(None, _readings(examples, limits)):
        rewritten = (form.laid_out(each).split("\n") for each in examples)
        is_alike = all(
            [line.split() for line in again if line] == [*map(str.split, each.strip().split("\n"))]
            for again, each in zip(rewritten, examples, strict=True)
        )
        if all(map(form.allows, examples)) and (is_alike or not form.head):
            return form
    return None


def _readings(examples: Sequence[str], limits: Limits) -> Iterator[Form | None]:
    words = [each.split() for each in examples]
    is_numeric = all(NUMERAL.fullmatch(word) for each in words for word in each)
    is_list = bool(limits.counter or re.search(rf"(?i)\b(?:{_LIST})", limits.given))
    names = limits.names
    at = names.index(limits.counter) if limits.counter in names[:3] else 0
    longest_head = 1 if limits.says("test ?cases") else min(max(len(names), 1), 3)
    for start, width in product(range(at + 1, longest_head + 1), (1, 2, 3)):
        counts = ((each[at : at + 1], divmod(len(each) - start, width)) for each in words)
        if all(said == [str(rows)] and not rest for said, (rows, rest) in counts):
            if limits.counter or (is_list and limits.says(_HAS_A_COUNT)):
                yield _form(examples, limits, start, width, at)
            # It may be a count all the same, unless the statement says how many values there are.
            is_list |= len(words[0]) > 2 and not limits.says(rf"{len(words[0])} [a-z]")
    if limits.says(_TO_THE_END) and limits.says(r"reads? (?:words|integers|numbers) "):
        yield _form(examples, limits, 0, 1)
    if not is_numeric and limits.says(_LINE) and not is_list:
        yield _form(examples, limits, examples[0].strip("\n").count("\n") + 1, by_lines=True)
    elif len(words[0]) <= (1 if is_list else _WIDEST):
        yield _form(examples, limits, len(words[0]))


def _form(
    examples: Sequence[str],
    limits: Limits,
    start: int,
    width: int = 0,
    counted_at: int | None = None,
    by_lines: bool = False,
) -> Form | None:
    split = [each.strip("\n").split("\n") if by_lines else each.split() for each in examples]
    if any(len(each) < start or (len(each) > start and not width) for each in split):
        return None
    columns = [[each[at] for each in split] for at in range(start)]
    columns += [[v for each in split for v in each[start + at :: width]] for at in range(width)]
    names = limits.names[:start] if len(limits.names) >= start else []
    if counted_at is not None and limits.counter not in ("", *names[counted_at:][:1]):
        names = []
    is_number = [all(map(NUMERAL.fullmatch, seen)) for seen in columns]
    places = {name: at for at, name in enumerate(names) if is_number[at]}
    if not all(columns) or any(not {a, b} <= places.keys() for a, b, _ in limits.orders):
        return None
    count = None
    if width:
        counter = limits.counter or "".join(names[counted_at or 0 :][:1])
        own = [each for each in limits.bounds if each.of in ("count", counter)]
        count = fields.size([(len(each) - start) // width for each in split], own)
        limits = replace(limits, bounds=tuple(each for each in limits.bounds if each not in own))
    found: list[Field] = []
    for at, seen in enumerate(columns):
        if at == counted_at:
            field = count
        elif is_number[at]:
            alike = sum(is_number) - (counted_at is not None)
            field = _number(seen, limits, names, "".join(names[at : at + 1]), alike)
        elif at < start and all(fields.mentions(limits.given, word) for word in seen):
            field = fields.choice(seen, limits)
        elif limits.says("word|string|name|letter|character|line|text|sentence"):
            field = fields.text(seen, limits, by_lines)
        else:
            field = None
        if field is None:
            return None
        found.append(field)
    longest = max(examples, key=lambda each: len(each.split()))
    gaps = ["\n" if "\n" in gap else " " for gap in re.findall(r"\s+", longest.strip())]
    gaps = ["\n"] * start if by_lines else [*gaps, *["\n"] * (start + width)]
    return Form(
        head=tuple(found[:start]),
        gaps=(*gaps[:start], gaps[start + width - 1]),
        ending="\n" if any(each.endswith("\n") for each in examples) else "",
        row=tuple(found[start:]),
        count=count,
        counted_at=counted_at,
        by_lines=by_lines,
        orders=tuple((places[a], places[b], strictly) for a, b, strictly in limits.orders),
    )


def _number(seen: list[str], limits: Limits, names: list[str], name: str, alike: int) -> Number:
    """`alike` is how many values of the input are numbers, and `names` those known by name."""
    digits = [b for b in limits.bounds if b.of == "digits" and b.high <= 200]
    general = [Bound("each", high=10 ** int(each.high) - 1) for each in digits]
    general += [each for each in limits.bounds if each.of == "each"]
    own = [each for each in limits.bounds if each.of == name]
    taken = ("each", "count", "length", "digits", *names)
    loose = [each for each in limits.bounds if each.of not in taken]
    if any(each.high < float("inf") for each in own):
        return fields.number(seen, own, [each for each in loose if each.of == "some"], limits)
    # If there is a bound for every value, the narrowest is right whichever is meant.
    unbounded = alike - len(
        {b.of for b in limits.bounds if b.of in names and b.high < float("inf")}
    )
    if sum(each.high < float("inf") for each in loose) >= unbounded:
        return fields.number(seen, own + general + loose, [], limits)
    return fields.number(seen, own + general, loose, limits)
