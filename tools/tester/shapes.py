"""How an input is put together: single values, and lists or grids that an earlier value counts."""

import re
from collections.abc import Iterator, Sequence
from itertools import product, takewhile
from typing import NamedTuple

from .fields import NUMERAL
from .limits import THINGS, Limits

Rows = list[list[str]]
TO_THE_END = -1

_LIST = (
    r"followed by|arrays?\b|list\b|sequence|that many|test ?cases|each line|1 per line|matri|grid"
    r"|series|\d lines,? each(?! \w+ (?:1|a) (?:word|string))|[B-HJ-Zb-z] ?[-+] ?1 [a-z]"
    r"|until(?!.{0,40}(?:\\n|new ?line|end of (?:the )?line))"
    r"|(?:number of|how many) (?:\w+ )?(?:elements|numbers|integers|values|items|students|lines)"
)
_HAS_A_COUNT = r"followed by|then\b|that many|number of|how many|size|length|count\b"
_A_ROW = r"[b-hj-z] (?:[a-z-]+ )?(?:integers?|numbers|values)"
_GRID = (
    r"matri|grid|table|board|columns|([a-z]) ?(?:x|\*|by) ?\1\b"
    rf"|(?:each|per) (?:\w+ ){{0,6}}{_A_ROW}|{_A_ROW} (?:each|per)\b"
    rf"|(?:lines|rows) (?:of|with) {_A_ROW}"
)
_MAP = r"grid|map\b|board|columns|rows?\b|picture|[b-hj-z] (?:characters|letters|symbols)"
_FIXED_GRID = r"\d+ ?(?:x|\*|by) ?\d|\d+ rows"
_SEVERAL_CASES = r"test ?cases|tests\b|data ?sets|quer"
_END_OF_INPUT = r"(?:until|till|to) (?:the )?(?:end of (?:the )?(?:input|file)|EOF)"
_ENDS = r"(?:until|terminat|sentinel|end(?:s|ed|ing)?\b|stop|finish)"
_SENTINEL = _ENDS + r"[^.]{{0,40}}?(?<![\w-]){0}\b|(?:an?|types?) {0} [^.]{{0,30}}?" + _ENDS
_LINE = (
    r"(?:a|1|the|single) (?:line|sentence|string|text|phrase|message)\b(?! (?:contain|with|hold))"
)
_WORDS = r"words|names|strings|separated"
_WIDEST = 8


class Part(NamedTuple):
    """By default one value. `rows` and `columns` are the places of the parts that count them."""

    rows: int | None = None
    width: int = 1  # A row's values, each of its own kind. A grid's are all of one.
    columns: int | None = None
    is_map: bool = False  # A grid of characters, with a word for each row.


class Shape(NamedTuple):
    """With `has_sentinel`, the last value only ends the list before it."""

    parts: tuple[Part, ...]
    by_lines: bool = False  # Each value is a whole line.
    has_sentinel: bool = False

    @property
    def sizes(self) -> set[int]:
        """The places of the values that count others."""
        counting = (at for part in self.parts for at in (part.rows, part.columns))
        return {at for at in counting if at is not None and at != TO_THE_END}

    @property
    def is_flat(self) -> bool:
        """Whether it has only single values, and lists of single values."""
        return all(part.width == 1 and part.columns is None for part in self.parts)

    def split(self, text: str) -> list[Rows] | None:
        """The rows of each part, or None if there are more or fewer values than that takes."""
        values = text.removesuffix("\n").split("\n") if self.by_lines else text.split()
        found, at = list[Rows](), 0
        for part in self.parts:
            left = len(values) - at
            said = [found[n][0][0] if n in self.sizes else "1" for n in (part.rows, part.columns)]
            if not all(re.fullmatch("[0-9]{1,9}", each) for each in said):
                return None
            rows = left - self.has_sentinel if part.rows == TO_THE_END else int(said[0])
            width = part.width * int(said[1])
            words = 1 if part.is_map else width
            if not (width and 0 <= rows * words <= left):
                return None
            own = [values[n : n + words] for n in range(at, at + rows * words, words)]
            found.append([[*word] for [word] in own] if part.is_map else own)
            if any(len(row) != width for row in found[-1]):
                return None
            at += rows * words
        return found if at == len(values) else None


def likely_shapes(examples: Sequence[str], limits: Limits) -> Iterator[Shape]:
    """The likeliest first. The examples may still refute any of them."""
    words, longest = [each.split() for each in examples], max(examples, key=len)
    is_list = bool(limits.counter or re.search(rf"(?i)\b(?:{_LIST})", limits.given))
    is_counted = bool(limits.counter or (is_list and limits.says(_HAS_A_COUNT)))
    has_cases, last = limits.says(_SEVERAL_CASES), words[0][-1]
    if last in ("0", "-1") and words[0][1:] and limits.says(_SENTINEL.format(last)):
        yield Shape((Part(TO_THE_END), Part()), has_sentinel=True)
        return
    ending = words_by_line(examples[0])[-1]
    if ending[1:] and {*ending} in ({"0"}, {"-1"}) and limits.says(_ENDS):
        return  # A whole row may be the sentinel.
    is_plain = not (has_cases or limits.says(rf"{_FIXED_GRID}|{len(words[0])} {THINGS}"))
    shape = _as_laid_out(longest, limits, 2 if is_counted else 3) if is_plain else Shape(())
    if shape is None or shape.sizes:
        yield from filter(None, [shape])
        return
    names = limits.names
    bounded = {each.of for each in limits.bounds} & {*names}
    if len(words[0]) == len(bounded) > 1 and "\n" not in longest.strip():
        is_list = False  # Each value has a name, as the rows and columns of a drawing do.
    at = names.index(limits.counter) if limits.counter in names[:3] else 0
    longest_head = 1 if has_cases else min(max(len(names), 1), 3)
    for start, width in product(range(at + 1, longest_head + 1), (1, 2, 3)):
        if all(map((shape := Shape((*[Part()] * start, Part(at, width)))).split, examples)):
            if is_counted:
                yield shape
            # It may be a count all the same, unless the statement says how many values there are.
            is_list |= is_counted or (
                len(words[0]) > max(len(names), 2) and not limits.says(rf"{len(words[0])} [a-z]")
            )
    is_numeric = all(map(NUMERAL.fullmatch, words[0]))
    if limits.says(_END_OF_INPUT) and (is_numeric or limits.says("reads? words")):
        yield Shape((Part(TO_THE_END),))
    first, *below = words_by_line(examples[0])
    if below[1:] and first == [str(len(below))] and limits.says(_HAS_A_COUNT):
        return  # It counts lines that are not alike.
    has_words = limits.says(rf"(?<!to ){len(words[0])} words")
    if not (is_numeric or is_list or has_words) and limits.says(_LINE):
        yield Shape((Part(),) * (examples[0].strip("\n").count("\n") + 1), by_lines=True)
    elif len(words[0]) <= (1 if is_list else _WIDEST):
        yield Shape((Part(),) * len(words[0]))


def words_by_line(text: str) -> Rows:
    return [line.split() for line in text.splitlines() if line.strip()]


def _as_laid_out(example: str, limits: Limits, shortest: int) -> Shape | None:
    """A value that says how many lines, or values on a line, follow is seldom a coincidence.

    None if it may be a grid, or rows that happen to be so long.
    """
    lines = words_by_line(example)
    parts, sizes, is_grid = list[Part](), dict[int, int](), limits.says(_GRID)
    while lines and len(parts) <= _WIDEST:
        width, used = len(lines[0]), Shape((*parts,)).sizes
        alike = len([*takewhile(lambda line, width=width: len(line) == width, lines)])
        places = sorted(sizes, key=lambda at: at in used)
        tall = next((at for at in places if 1 < sizes[at] <= alike), None)
        beside = sorted(places, key=lambda at: at == tall)
        wide = next((at for at in beside if sizes[at] == width), None)
        long = next((at for at in beside if width == 1 < sizes[at] == len(lines[0][0])), None)
        is_even = tall is not None and len({len(line[0]) for line in lines[: sizes[tall]]}) == 1
        is_map = limits.says(_MAP) and not (NUMERAL.fullmatch(lines[0][0]) and limits.says(_A_ROW))
        is_said = re.search(rf"\b{width} (?!lines)(?:[a-z-]+ )?{THINGS}", limits.given)
        is_prose = all(map(str.isalpha, lines[0])) and not limits.says(_WORDS)
        across = None if is_said else wide if width > 1 else long if is_even else None
        if is_map and tall is not None and long is not None:
            parts.append(Part(tall, 1, long, is_map=True))
            del lines[: sizes[tall]]
        elif is_grid and tall is not None and wide is not None:
            parts.append(Part(tall, 1, wide))
            del lines[: sizes[tall]]
        elif tall is not None and across not in (None, tall, *used) and sizes[across] > 2:
            return None
        elif tall is not None and sizes[tall] >= shortest and width <= _WIDEST:
            parts.append(Part(tall, width))
            del lines[: sizes[tall]]
        elif wide is not None and width >= shortest and not (is_said or is_prose):
            parts.append(Part(wide))
            del lines[0]
        else:
            sizes |= {
                n: int(v)
                for n, v in enumerate(lines[0], len(parts))
                if v[:9].isdecimal() and not v[9:]
            }
            parts += [Part()] * width
            del lines[0]
    return Shape((*parts,) if len(parts) <= _WIDEST else ())
