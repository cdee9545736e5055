"""The kinds of value in an input. Each can be checked, picked at random and made smaller."""

import math
import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal, TypeVar

from .limits import Bound, Limits, value_of

Style = Literal["least", "most", "edge", "tiny", "small", "any"]
_Item = TypeVar("_Item")

NUMERAL = re.compile(r"(?:(?<![\w)])-)?\d{1,300}(?:\.\d{1,30})?")  # 12-9 has no negative number.
# Where these are the subject and no range is stated, it ends soon, or has no negative numbers.
_NARROW = r"fibonacci|month|day|hour|menu|choice|option|grade|score|mark\b|percent"
_UNSIGNED = (
    rf"{_NARROW}|factorial|power|exponent|prime|divi|gcd|lcm|common|digit|root|year|age\b|side"
    r"|radius|length|height|weight|seconds|price|amount|remainder|quotient|modul|times\b|collatz"
    r"|first \w\b|\w-?th\b|rows|binary|hexa|octal|roman"
)
_MAY_BE_NEGATIVE = (
    r"(?<!non-)(?<!non )(?<!not )(?<!not be )(?<!never )(?<!no )(?:negative|minus sign)"
)
_STRING_OF_DIGITS = (
    r"(?i)(?<!no )(?<!without )(?<!unnecessary )leading (?:0|zero)"
    r"|(?:begin|start)s? with (?:a )?(?:0|zero)|string of (?:\w+ ){0,4}digits|binary string"
)
_FIXED_DECIMALS = r"\d decimal(?! (?:number|value))"
_DIVIDES = re.compile(r"(?<!\w)[/%](?!\w)")
_OPTION = r"""(?:"[^"\s]+"|'[^'\s]+'|(?<![\w'])[^\s,](?![\w']))"""
_OPTIONS = re.compile(rf"{_OPTION}(?:, {_OPTION}){{0,30}},? or {_OPTION}")
_UNSTATED_LENGTH, _LONGEST, _MANY, _MANY_BITS = 12, 100_000, 7, 3
# Among tiny values, sums and products are often equal, and so take a program's rare branches.
_REACHES = {"tiny": 2, "small": 9}
_BOTH_CASES = r"upper|capital|case[- ]insens|(?:English|Latin) letters"
_ONLY_SMALL = r"(?is)(?!.*(?:upper|capital)).*(?:lower.?case|small) .*"
_LETTERS = re.compile(r"\bletters (?:from )?((?:\w, ){1,25}\w,? (?:and|or) \w)\b")
_LETTERS_AND_DIGITS = r"letters?(?:,| or| and) (?:a )?digits?"
_NEVER_EMPTY = r"(?:not|non|never).?(?:be )?empty|(?:at least 1|1 or more|1 to \d+) words?\b"
_FEW_LETTERS = r"(?:consist\w* of|only)(?: the \w+)? \W*\w\W*(?:,| and | or )"
# Past this, a program that computes in `float` rightly differs from one that does in `double`.
_LARGEST_REAL = 100


@dataclass(frozen=True)
class Number:
    """The statement allows `low` to `high`. From `least` to `most` is beyond doubt."""

    low: float
    high: float
    least: int
    most: int
    is_real: bool = False
    is_bounded: bool = True
    landmarks: tuple[int, ...] = ()
    spelling: str = ""  # A format, such as ".2f", if the examples and the statement fix one.

    def allows(self, text: str, surely: bool = False) -> bool:
        if not NUMERAL.fullmatch(text) or ("." in text and not self.is_real):
            return False
        low, high = (self.least, self.most) if surely else (self.low, self.high)
        is_spelt = not self.spelling or self._spelt(value_of(text)) == text
        return is_spelt and low <= value_of(text) <= high

    def pick(self, rng: Random, style: Style) -> str:
        least, most = self.least, self.most
        if style in ("least", "most"):
            return self._spelt(least if style == "least" else most)
        near = min(max(0, least), most)
        if style == "edge":
            value = rng.choice([least, near, most, *self.landmarks]) + rng.randint(-1, 1)
        else:
            reach = _REACHES.get(style) or 10 ** rng.randint(1, len(str(max(most, -least))))
            value = rng.randint(max(least, near - reach), min(most, near + reach))
        value = min(max(value, least), most)
        # Quarters are exact in binary, so no program has to round them.
        step = 2 if self.spelling == ".1f" else 1
        quarters = rng.randrange(0, 4, step) if self.is_real and value < most else 0
        return self._spelt(value + quarters / 4 if quarters else value)

    def smaller(self, text: str) -> Iterator[str]:
        whole = int(text.partition(".")[0])
        sign = -1 if whole < 0 else 1
        for size in dict.fromkeys([0, 1, 2, abs(whole) // 1000, abs(whole) // 10, abs(whole) // 2]):
            if size < abs(value_of(text)):
                yield self._spelt(sign * size)

    def _spelt(self, value: float) -> str:
        return format(value, self.spelling)


@dataclass(frozen=True)
class Text:
    """A word or a line."""

    alphabet: str
    length: Number
    is_bounded = True

    def allows(self, text: str, surely: bool = False) -> bool:
        is_spelt = set(text) <= set(self.alphabet) and text == text.strip()
        return is_spelt and self.length.allows(str(len(text)), surely)

    def pick(self, rng: Random, style: Style) -> str:
        # A few letters give runs and repeats, and a mirror image gives palindromes.
        letters = rng.choices(self.alphabet.strip(), k=rng.choice([1, 2, 3, 60]))
        size, has_words = int(self.length.pick(rng, style)), " " in self.alphabet
        spaces = " " if has_words and rng.random() < 0.7 else ""
        text = "".join(rng.choices([*letters, *spaces], k=size))
        if rng.random() < 0.2:
            text = text[: (size + 1) // 2] + text[: size // 2][::-1]
        return re.sub(r"^ | $|(?<= ) ", lambda _: self.alphabet[-1], text)

    def smaller(self, text: str) -> Iterator[str]:
        yield from map("".join, without_a_part(text))


@dataclass(frozen=True)
class Choice:
    """A word or sign of the statement's own, such as an operator."""

    options: tuple[str, ...]
    statement: str
    is_bounded = True

    def allows(self, text: str, surely: bool = False) -> bool:
        return text in self.options or (not surely and mentions(self.statement, text))

    def pick(self, rng: Random, style: Style) -> str:
        return rng.choice(self.options)

    def smaller(self, text: str) -> Iterator[str]:
        yield from ()


Field = Number | Text | Choice


def mentions(statement: str, word: str) -> bool:
    """Nearly every statement has "a", as an article."""
    return word != "a" and bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", statement))


def sort_key(value: str) -> tuple[float, str]:
    """Numbers go by their size, and other values by their spelling."""
    return (value_of(value), "") if NUMERAL.fullmatch(value) else (0, value)


def choice(seen: Sequence[str], limits: Limits) -> Choice:
    """The examples' words, and those listed with one of them, as in "R, P or S"."""
    options = set(seen)
    for listed in _OPTIONS.findall(re.sub(r"(?<=\w) \(\w+\)", "", limits.given)):
        words = {each.strip("\"'") or each for each in re.split(r",? or |, ", listed)}
        options |= words if words & set(seen) else set()
    return Choice(tuple(sorted(options)), limits.text)


def without_a_part(items: Sequence[_Item]) -> Iterator[list[_Item]]:
    """Without a half, then without a quarter, and so on. Of each size, only a few are tried."""
    size = len(items)
    while size:
        size //= 2
        for start in range(0, len(items), size or 1)[:8]:
            yield [*items[:start], *items[start + (size or 1) :]]


def is_number(seen: Sequence[str], limits: Limits) -> bool:
    """Digits that may start with a 0 are a text, unless they have a range and no length."""
    if not all(map(NUMERAL.fullmatch, seen)):
        return False
    if not (re.search(_STRING_OF_DIGITS, limits.given) and all(each[1:] for each in seen)):
        return True
    lengths = [each for each in limits.bounds if each.of in ("digits", "length")]
    ranges = [each for each in limits.bounds if each not in lengths]
    has_length = _span(lengths, [*map(len, seen)])[1] < math.inf
    is_plain = all(re.fullmatch(r"[1-9]\d*", each) for each in seen)
    return is_plain and not has_length and _span(ranges, [*map(int, seen)])[1] < math.inf


def with_digits(digits: Bound, limits: Limits) -> Bound:
    """The numbers that have so many."""
    high = 10 ** int(digits.high) - 1
    if digits.low > 1:
        return Bound("each", 10 ** (int(digits.low) - 1), high)
    return Bound("each", -high if limits.says(_MAY_BE_NEGATIVE) else -math.inf, high)


def number(seen: Sequence[str], sure: list[Bound], caps: list[Bound], limits: Limits) -> Number:
    """`caps` may be meant for another value, so they only narrow what is beyond doubt."""
    values = [*map(value_of, seen)]
    low, high = _span(sure, values)
    floor, ceiling = _span([*sure, *caps], values)
    is_unsigned = limits.says(_UNSIGNED) and not limits.says(_MAY_BE_NEGATIVE)
    largest = math.ceil(max(map(abs, values)))
    # Many values that are all small, such as throws of a die, are likely to be so by a rule.
    many = _MANY_BITS if largest == 1 else _MANY
    is_narrow = limits.says(_NARROW) or (len(seen) > many and largest < 10)
    usual = largest if is_narrow else max(largest, limits.unstated)
    most = min(ceiling, usual if high == math.inf else high)
    has_signs = limits.says(r"negative|absolute|sign|integers|numbers") and not is_unsigned
    least = -usual if has_signs and len(seen) <= many else min(1, *values)
    least = max(floor, least) if low == -math.inf and floor != 0 else floor
    divides = limits.says("divi|quotient|remainder|modul") or _DIVIDES.search(limits.given)
    if divides and not limits.says(r"by 0|is 0"):
        least = max(least, min(1, *values))
    is_real = "." in "".join(seen) or bool(re.search(r"(?i)\b(?:real\b|float)", limits.given))
    if is_real:
        least, most = (
            max(least, min(-_LARGEST_REAL, *values)),
            min(most, max(_LARGEST_REAL, *values)),
        )
    low = max(floor, min(0, *values)) if is_unsigned and low == -math.inf else floor
    least, most = math.ceil(least), math.floor(most)
    landmarks = tuple(each for each in limits.landmarks if least < each < most)
    is_bounded, spelling = high < math.inf, _spelling(seen, limits)
    return Number(low, ceiling, min(least, most), most, is_real, is_bounded, landmarks, spelling)


def _spelling(seen: Sequence[str], limits: Limits) -> str:
    places, widths = {len(each.partition(".")[2]) for each in seen}, {*map(len, seen)}
    if places == {0}:
        is_padded = len(widths) == 1 and any(re.match(r"0\d", each) for each in seen)
        return f"0{max(widths)}" * is_padded
    is_fixed = len(places) == 1 and re.search(_FIXED_DECIMALS, limits.given)
    return f".{max(places)}f" if is_fixed else ""


def size(seen: Sequence[int], own: list[Bound], caps: list[Bound], shortest: int = 1) -> Number:
    """A count or a length. `caps` may be meant for it where it has no bound of its own."""
    (low, high), (floor, ceiling) = _span(own, seen), _span(caps, seen)
    least = max(floor, min(shortest, *seen)) if low == -math.inf else max(low, 0)
    most = min(max(*seen, _UNSTATED_LENGTH), ceiling) if high == math.inf else min(high, _LONGEST)
    low = min(shortest, *seen) if low == -math.inf else least
    return Number(low, high, int(least), int(max(least, most)), is_bounded=high < math.inf)


def text(seen: Sequence[str], limits: Limits, is_line: bool) -> Text | None:
    """None if the examples have signs or digits whose place may follow a grammar."""
    own = set("".join(seen))
    signs = own - set(string.ascii_letters + " ")
    named = own - {"."} if limits.says(r"dots?\b") and own.isdisjoint(string.digits) else own
    units = {"length", *["digits"] * own.issubset(string.digits)}
    is_printable = re.search(r"(?i)printable|visible|ascii char|other characters", limits.given)
    digits = string.digits if re.search(_LETTERS_AND_DIGITS, limits.given) else ""
    if "digits" in units:
        alphabet = set("01" if own <= set("01") else string.digits)
    elif not limits.says("word|string|name|letter|character|line|text|sentence"):
        return None
    elif is_printable and not any(each.of == "digits" for each in limits.bounds):
        alphabet = {*string.ascii_letters, *string.digits, *string.punctuation, *" " * is_line}
        alphabet -= {" "} if limits.says(r"(?:no|not a|without) (?:white)?space") else set()
    elif signs == own and not any(map(str.isdigit, own)) and own <= set(limits.given):
        alphabet = own  # Such as brackets, which the statement lists.
    elif own <= (listed := set(re.findall(r"\b\w\b", "".join(_LETTERS.findall(limits.given))))):
        alphabet = listed
    elif named and all(mentions(limits.given, each) for each in named) and max(map(len, seen)) > 1:
        alphabet = {each for each in choice([*own], limits).options if len(each) == 1}
    elif not signs <= {*".,!?", *digits} or re.search(_FEW_LETTERS, limits.given):
        return None
    else:
        alphabet = own | set(string.ascii_lowercase if own & set(string.ascii_lowercase) else "")
        if own & set(string.ascii_uppercase) or limits.says(_BOTH_CASES):
            is_ruled_out = re.fullmatch(_ONLY_SMALL, limits.given)
            alphabet |= own if is_ruled_out else set(string.ascii_uppercase)
        alphabet |= {*digits, *" " * (is_line and limits.says("spaces|sentence"))}
    # A buffer's size has to hold the line break and the terminator too.
    spare = 2 if limits.says(r"including the (?:end|null|termin)") else 0
    bounds = [b._replace(high=b.high - spare) for b in limits.bounds if b.of in units]
    lengths = [*map(len, seen)]
    if set(lengths) == {1} and limits.says(r"(?:a|1) (?:\w+ ){0,2}(?:character|letter)\b"):
        bounds = [Bound("length", 1, 1)]
    may_be_empty = is_line and (bounds or limits.says("(?:may|can) be empty"))
    may_be_empty = may_be_empty and not limits.says(_NEVER_EMPTY)
    return Text("".join(sorted(alphabet)), size(lengths, bounds, [], 0 if may_be_empty else 1))


def _span(bounds: list[Bound], seen: Sequence[float]) -> tuple[float, float]:
    """A bound that an example breaks is about something else. `0 < x` is read as from 1."""
    kept = [each for each in bounds if each.low - 1 < min(seen) and max(seen) < each.high + 1]
    lows, highs = [each.low for each in kept], [each.high for each in kept]
    return max(lows, default=-math.inf), min(highs, default=math.inf)
