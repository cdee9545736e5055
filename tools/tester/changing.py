"""Other values in the place of an example's: numbers, words, signs, times and dates."""

import math
import re
import string
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from random import Random

from . import fields
from .anatomy import DATE, TIME, Column
from .fields import NUMERAL, Number, Style, mentions
from .limits import Limits, value_of

# A column mostly keeps to every range that could be its own. In this share, to just one of them.
_BOLD_SHARE, _BOLD_UNSTATED, _MOST_RANGES = 0.3, 200, 10
_STYLES: tuple[Style, ...] = "least", "most", "edge", "edge", "tiny", "small", "any", "any"
_SIGN = re.compile(r"""(?<![^\s(])['"]?([^\w\s,.:;()])['"]?(?=[\s,.;)]|$)""")


@dataclass(frozen=True)
class Supply:
    """For one column, of which the example has the values `seen`."""

    column: Column
    seen: list[str]
    limits: Limits

    def other(self, text: str, rng: Random, mood: Random) -> str:
        """`mood` is the same for the column's values in one input, which so are often alike."""
        if self.column.kind == "cell":
            return rng.choice(self._common) if text in self._common else text
        if TIME.fullmatch(text):
            return _time(text, rng)
        if DATE.fullmatch(text):
            return _date(text, rng, self._is_month_first)
        if NUMERAL.fullmatch(text):
            return self._number(text, rng, mood)
        return rng.choice(self._keywords) if self._keywords else self._word(text, rng)

    def _number(self, text: str, rng: Random, mood: Random) -> str:
        narrowest, *bold = self._ranges
        kind = mood.choice(bold) if mood.random() < _BOLD_SHARE else narrowest
        picked = kind.pick(rng, (mood if rng.random() < 0.7 else rng).choice(_STYLES))
        places = len(text.partition(".")[2])
        return f"{float(picked):.{places}f}" if places else picked.partition(".")[0]

    def _word(self, text: str, rng: Random) -> str:
        keeps_its_length = len(text) == 1 or not self.column.is_alone or rng.random() < 0.5
        size = len(text) if keeps_its_length else rng.randint(1, max(map(len, self.seen)))
        word = "".join(rng.choices(rng.choice(self._alphabets), k=size))
        return word.title() if text.istitle() else word

    @cached_property
    def _common(self) -> list[str]:
        return [each for each in self.seen if self.seen.count(each) > 1]

    @cached_property
    def _is_month_first(self) -> bool:
        return self.limits.says(r"MM\WDD")

    @cached_property
    def _ranges(self) -> list[Number]:
        seen, limits = [*filter(NUMERAL.fullmatch, self.seen)], self.limits
        low, high = min(map(value_of, seen)), max(map(value_of, seen))
        of_values = (e for e in limits.bounds if e.of not in ("length", "digits", "count"))
        bounds = [each for each in of_values if each.low <= low and high <= each.high]
        # A 0 that another value may have is more often invalid than a number that is too large.
        floors = [each._replace(high=math.inf) for each in bounds]
        alone = [[e] if -math.inf < e.low < 0 else [e, *floors] for e in bounds[:_MOST_RANGES]]
        wider = replace(limits, unstated=_BOLD_UNSTATED)
        bold = (fields.number(seen, each, [], wider) for each in alone or [[]])
        return [fields.number(seen, bounds, [], limits), *bold]

    @cached_property
    def _keywords(self) -> list[str]:
        """The words or signs that it may have. There are none if any word will do."""
        column, text = self.column, self.limits.text
        options = [*fields.choice(self.seen, self.limits).options]
        if column.kind != "a":
            signs = _SIGN.findall(text)
            return options + signs * (column.is_alone and column.kind in signs)
        is_sign = {*self.seen} == {"x"} and not column.is_alone  # As in 6x4, 0x1f and 3x^2.
        are_named = all(not each.islower() and mentions(text, each) for each in {*self.seen})
        return options if is_sign or are_named else []

    @cached_property
    def _alphabets(self) -> list[str]:
        own = "".join(fields.choice([*"".join(self.seen)], self.limits).options)
        if all(mentions(self.limits.text, each) for each in own):
            return [own]
        more = string.ascii_uppercase if own.isupper() else string.ascii_lowercase
        is_any = re.search("(?i)printable|ASCII|punctuation", self.limits.given)
        return [own, own + more, own + string.printable.strip() * bool(is_any)]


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
