"""Inputs that look like an example, for a task whose form or rules are not understood.

They keep its punctuation, and change its values and the lengths of its lists. Any may be invalid.
"""

import math
import operator
import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from itertools import permutations, starmap
from random import Random

from . import fields
from .anatomy import DATE, TIME, Column, Series, Value, anatomy
from .fields import NUMERAL, Style, mentions
from .limits import Limits, value_of

Columns = dict[Column, list[str]]

_LONGEST_EXAMPLE, _MOST_COLUMNS, _LONGEST_LIST, _TRIES_FOR_EACH = 1000, 30, 12, 10
# A column mostly keeps to every range that could be its own. In this share, to just one of them.
_BOLD_SHARE, _BOLD_UNSTATED = 0.3, 200
_STYLES: tuple[Style, ...] = "least", "most", "edge", "edge", "tiny", "small", "any", "any"
_SIGN = re.compile(r"""(?<![^\s(])['"]?([^\w\s,.:;()])['"]?(?=[\s,.;)]|$)""")
# What the example's values have in common is kept, if the statement seems to ask for such a thing.
_RISING = r"sorted|(?:in|de)creasing|(?:a|de)scending|chronolog|\w_1 <"
_DISTINCT = r"distinct|different|unique|permutation|twice|duplicates|\w ?(?:≠|!=)"
_ORDERED = r"[a-z]\w* ?<=? ?[a-z]|(?:to|and|than|most|exceed) [b-z]\b|before|earlier|later"


def variations(example: str, limits: Limits, number: int) -> list[str]:
    """They are the same every time. A long example has none."""
    if len(example) > _LONGEST_EXAMPLE:
        return []
    rng, parts, seen = Random(0), anatomy(example, limits), defaultdict[Column, list[str]](list)
    for each in parts.values:
        if each.column:
            seen[each.column].append(each.text)
    cues = {e for e in (_RISING, _DISTINCT, _ORDERED) if re.search(rf"(?i)\b(?:{e})", limits.given)}
    rules, made = {*_relations(seen, cues)}, dict[str, None]()
    for _ in range(number * _TRIES_FOR_EACH):
        variation = _Variation(parts, seen, limits, rng)
        text = variation.text(parts)
        if rules <= {*_relations(variation.columns, cues)}:
            made[text + "\n" * example.endswith("\n")] = None
        if len(made) == number:
            break
    return [*made]


def _relations(columns: Columns, cues: set[str]) -> Iterator[tuple[object, ...]]:
    keys = {at: [*map(_key, values)] for at, values in columns.items()}
    for at, values in keys.items():
        if at.kind == "cell":  # What stands only once may have to, as the start of a maze does.
            yield from ((at, sign) for sign, times in Counter(values).items() if times == 1)
        if _RISING in cues and at.kind == "0" and values == sorted(values):
            yield at, _RISING
        if _DISTINCT in cues and at.kind in ("0", "a") and len({*values}) == len(values):
            yield at, _DISTINCT
    for a, b in permutations([at for at in keys if at.kind == "0"][:_MOST_COLUMNS], 2):
        # A single value stands beside each of a list's.
        height = max(len(keys[a]), len(keys[b]))
        rows = [(keys[a][n % len(keys[a])], keys[b][n % len(keys[b])]) for n in range(height)]
        if _ORDERED in cues and a.block >= b.block and all(starmap(operator.le, rows)):
            yield a, b, _ORDERED
        if _DISTINCT in cues and a.block == b.block and all(starmap(operator.ne, rows)):
            yield a, b, _DISTINCT


def _key(text: str) -> tuple[float, str]:
    return (value_of(text), "") if NUMERAL.fullmatch(text) else (0, text)


class _Variation:
    def __init__(self, parts: Series, seen: Columns, limits: Limits, rng: Random) -> None:
        self.columns: Columns = defaultdict(list)  # What `text` has written.
        self._seen, self._limits, self._rng = seen, limits, rng
        self._share = rng.choice([0.2, 0.5, 1])  # Of the values that change.
        self._sizes = {each: self._size(int(each.text)) for each in parts.counters}
        self._numbers = dict[Column, tuple[fields.Number, Style]]()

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

    def _size(self, own: int) -> int:
        rng, size = self._rng, fields.size([own], [], [*self._limits.bounds])
        most = max(own, min(size.most, rng.choice([3, _LONGEST_LIST])))
        return own if rng.random() < 0.3 else rng.randint(min(max(size.least, 1), own), most)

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
        rng, seen, limits = self._rng, self._seen[column], self._limits
        if column.kind == "cell":
            common = [each for each in seen if seen.count(each) > 1]
            return rng.choice(common) if text in common else text
        if seen[1:] and rng.random() < 0.25:
            return rng.choice(self.columns[column] or seen)
        if TIME.fullmatch(text):
            return _time(text, rng)
        if DATE.fullmatch(text):
            return _date(text, rng, limits.says(r"MM\WDD"))
        if NUMERAL.fullmatch(text):
            return self._number(text, column)
        options = [*fields.choice(seen, limits).options]
        if not text.isalpha():
            signs = _SIGN.findall(limits.text)
            return rng.choice(options + signs * (column.is_alone and text in signs))
        is_keyword = not text.islower() and all(mentions(limits.text, each) for each in seen)
        is_sign = text == "x" and not column.is_alone  # As in 6x4, 0x1f and 3x^2.
        return rng.choice(options) if is_keyword or is_sign else self._word(text, column)

    def _number(self, text: str, column: Column) -> str:
        rng, seen = self._rng, [*filter(NUMERAL.fullmatch, self._seen[column])]
        if column not in self._numbers:
            self._numbers[column] = self._range(seen), rng.choice(_STYLES)
        kind, usual = self._numbers[column]
        picked = kind.pick(rng, usual if rng.random() < 0.7 else rng.choice(_STYLES))
        places = len(text.partition(".")[2])
        return f"{float(picked):.{places}f}" if places else picked.partition(".")[0]

    def _range(self, seen: list[str]) -> fields.Number:
        rng, limits, values = self._rng, self._limits, [*map(value_of, seen)]
        bounds = [
            each
            for each in limits.bounds
            if each.of not in ("length", "digits", "count")
            and each.low <= min(values) <= max(values) <= each.high
        ]
        if rng.random() < _BOLD_SHARE:
            own = rng.sample(bounds, min(len(bounds), 1))
            is_signed = any(-math.inf < each.low < 0 for each in own)
            bounds = own + [each._replace(high=math.inf) for each in bounds if not is_signed]
            limits = replace(limits, unstated=_BOLD_UNSTATED)
        return fields.number(seen, bounds, [], limits)

    def _word(self, text: str, column: Column) -> str:
        rng, seen, limits = self._rng, self._seen[column], self._limits
        letters = "".join(fields.choice([*"".join(seen)], limits).options)
        if not all(mentions(limits.text, each) for each in letters):
            more = string.ascii_uppercase if text.isupper() else string.ascii_lowercase
            is_any = re.search("(?i)printable|ASCII|punctuation", limits.given)
            letters += rng.choice(["", more, string.printable.strip() if is_any else ""])
        keeps_its_length = len(text) == 1 or not column.is_alone or rng.random() < 0.5
        size = len(text) if keeps_its_length else rng.randint(1, max(map(len, seen)))
        word = "".join(rng.choices(letters, k=size))
        return word.title() if text.istitle() else word


def _time(text: str, rng: Random) -> str:
    hour, *rest = text.split(":")
    hours = rng.choice([0, 12, 23, int(hour), int(hour), rng.randrange(24), rng.randrange(24)])
    others = (rng.choice([0, 59, int(each), rng.randrange(60)]) for each in rest)
    return f"{hours:0{len(hour)}}" + "".join(f":{each:02}" for each in others)


def _date(text: str, rng: Random, is_month_first: bool) -> str:
    """Often at the end of a month, of February or of a year."""
    sign, parts = text.strip(string.digits)[0], re.split(r"\D", text)
    order = "Ymd" if parts[0][2:] else "mdY" if is_month_first else "dmY"
    own = int(parts[order.index("Y")])
    year = rng.choice([own, own + rng.randint(-4, 4), own // 100 * 100, own // 100 * 100 + 100])
    first = date(year, rng.choice([1, 3, rng.randint(1, 12)]), 1)
    day = first + timedelta(rng.choice([-2, -1, 0, rng.randrange(28)]))
    return day.strftime(sign.join(f"%{each}" for each in order))
