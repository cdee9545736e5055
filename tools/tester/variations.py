"""Inputs that look like an example, for a task whose form or rules are not understood.

They keep its punctuation, and change its values and the lengths of its lists. Any may be invalid.
"""

import operator
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import permutations, starmap
from random import Random

from . import fields
from .anatomy import Column, Series, Value, anatomy
from .changing import Supply
from .limits import Limits

Columns = dict[Column, list[str]]

_LONGEST_EXAMPLE, _MOST_COLUMNS, _LONGEST_LIST = 1000, 40, 12
_TRIES_FOR_EACH, _VALUES_IN_ALL = 10, 40_000
# What the example's values have in common is kept, if the statement seems to ask for such a thing.
_RISING = r"sorted|(?:in|de)creasing|(?:a|de)scending|chronolog|\w_1 <"
_DISTINCT = r"distinct|different|unique|permutation|twice|duplicates|\w ?(?:≠|!=)"
_ORDERED = r"[a-z]\w* ?<=? ?[a-z]|(?:to|and|than|most|exceed) [b-z]\b|before|earlier|later"


@lru_cache(maxsize=16)
def variations(example: str, limits: Limits, number: int) -> tuple[str, ...]:
    """They are the same every time. A long or irregular example has none."""
    if len(example) > _LONGEST_EXAMPLE:
        return ()
    rng, parts, seen = Random(0), anatomy(example, limits), defaultdict[Column, list[str]](list)
    for each in parts.values:
        if each.column:
            seen[each.column].append(each.text)
    if not 0 < len(seen) <= _MOST_COLUMNS:
        return ()
    supplies = {at: Supply(at, values, limits) for at, values in seen.items()}
    cues = {e for e in (_RISING, _DISTINCT, _ORDERED) if re.search(rf"(?i)\b(?:{e})", limits.given)}
    counts = {e: fields.size([int(e.text)], [], [*limits.bounds]) for e in parts.counters}
    rules, made = {*_relations(seen, cues)}, dict[str, None]()
    for _ in range(min(number * _TRIES_FOR_EACH, _VALUES_IN_ALL // len(parts.values))):
        sizes = {each: _size(int(each.text), size, rng) for each, size in counts.items()}
        variation = _Variation(supplies, sizes, rng)
        text = variation.text(parts)
        if rules <= {*_relations(variation.columns, cues)}:
            made[text + "\n" * example.endswith("\n")] = None
        if len(made) == number:
            break
    return (*made,)


def _size(own: int, size: fields.Number, rng: Random) -> int:
    most = max(own, min(size.most, rng.choice([3, _LONGEST_LIST])))
    return own if rng.random() < 0.3 else rng.randint(min(max(size.least, 1), own), most)


def _relations(columns: Columns, cues: set[str]) -> Iterator[tuple[object, ...]]:
    keys = {at: [*map(fields.sort_key, values)] for at, values in columns.items()}
    for at, values in keys.items():
        if at.kind == "cell":  # What stands only once may have to, as the start of a maze does.
            yield from ((at, sign) for sign, times in Counter(values).items() if times == 1)
        if _RISING in cues and at.kind == "0" and values == sorted(values):
            yield at, _RISING
        if _DISTINCT in cues and at.kind in ("0", "a") and len({*values}) == len(values):
            yield at, _DISTINCT
    for a, b in permutations([at for at in keys if at.kind == "0" and cues], 2):
        # A single value stands beside each of a list's.
        height = max(len(keys[a]), len(keys[b]))
        rows = [(keys[a][n % len(keys[a])], keys[b][n % len(keys[b])]) for n in range(height)]
        if _ORDERED in cues and a.block >= b.block and all(starmap(operator.le, rows)):
            yield a, b, _ORDERED
        if _DISTINCT in cues and a.block == b.block and all(starmap(operator.ne, rows)):
            yield a, b, _DISTINCT


class _Variation:
    def __init__(
        self, supplies: Mapping[Column, Supply], sizes: Mapping[Value, int], rng: Random
    ) -> None:
        self.columns: Columns = defaultdict(list)  # What `text` has written.
        self._supplies, self._sizes, self._rng = supplies, sizes, rng
        self._share = rng.choice([0.2, 0.5, 1])  # Of the values that change.
        self._moods = {each: rng.getrandbits(32) for each in supplies}

    def text(self, part: Series | Value) -> str:
        if isinstance(part, Series):
            parts = self._items(part) if part.is_list else part.parts
            return part.between.join([*map(self.text, parts)])
        text = str(self._sizes.get(part, part.text))
        if part.column:
            if part not in self._sizes and self._rng.random() < self._share:
                text = self._changed(text, part.column)
            self.columns[part.column].append(text)
        return text

    def _items(self, series: Series) -> list[Series | Value]:
        rng, items = self._rng, [*series.parts]
        if series.counter:
            size = len(items) + self._sizes[series.counter] - int(series.counter.text)
        else:
            size = rng.choice([len(items), rng.randint(1, len(items) + 3)])
        if rng.random() < 0.5:
            rng.shuffle(items)
        while len(items) < size:
            items.insert(rng.randint(0, len(items)), rng.choice(series.parts))
        return [items[at] for at in sorted(rng.sample(range(len(items)), size))]

    def _changed(self, text: str, column: Column) -> str:
        rng, supply = self._rng, self._supplies[column]
        if supply.seen[1:] and column.kind != "cell" and rng.random() < 0.25:
            return rng.choice(self.columns[column] or supply.seen)
        return supply.other(text, rng, Random(self._moods[column]))
