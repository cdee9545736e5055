"""Takes any example apart into its values, its lists and the punctuation between them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from .fields import mentions
from .limits import THINGS, Limits

TIME = re.compile(r"[012]?\d(?::[0-5]\d){1,2}(?!\d)")
DATE = re.compile(r"[12]\d{3}-\d\d-\d\d|\d\d?[./-]\d\d?[./-][12]\d{3}")
_WHOLE = r"(?:(?<![\w)])-)?\d{1,30}"
_DECIMAL = rf"(?<![\d.]){_WHOLE}\.\d{{1,9}}(?!\.?\d)"
_VALUE = re.compile(rf"{TIME.pattern}|{DATE.pattern}|{_DECIMAL}|{_WHOLE}|[A-Za-z]+|.")
_ANY_NUMBER_OF = (
    r"(?:\d+ (?:to|and)|at most|up to|max) \d+ (?:[\w-]+ ){0,2}\w+s\b|1 or more|until|EOF"
    r"|end of (?:the )?(?:input|file)|list|sequence|line of|sentence|text\b|(?:per|each) line"
)
_PICTURE = r"grid|map\b|board|picture|rows|columns"
# Each with how often it has to occur, since one plus or one point is more likely a part of a value.
_SEPARATORS = {" + ": 2, ", ": 1, ";": 1, " ": 1, ",": 1, "_": 1, ".": 2}


class Column(NamedTuple):
    """The part that values play, as the ages do in a list of names and ages."""

    block: int
    place: tuple[object, ...]
    kind: str  # "0" for a number, "a" for a word, "cell" for a picture's, or else the sign itself.
    is_alone: bool = False  # Nothing else is in its item.


@dataclass(eq=False)
class Value:
    text: str
    column: Column | None = None  # With none, it is never changed for its own sake.


@dataclass(eq=False)
class Series:
    """Parts in a fixed order or, in a list, any number of them. `counter` may say how many."""

    parts: "Sequence[Series | Value]"
    between: str = ""
    is_list: bool = False
    counter: Value | None = None

    @property
    def values(self) -> list[Value]:
        return [each for each in self._walk() if isinstance(each, Value)]

    @property
    def counters(self) -> list[Value]:
        lists = (each for each in self._walk() if isinstance(each, Series))
        return [*dict.fromkeys(each.counter for each in lists if each.counter)]

    def _walk(self) -> "Iterator[Series | Value]":
        yield self
        for part in self.parts:
            yield from part._walk() if isinstance(part, Series) else [part]


def anatomy(example: str, limits: Limits) -> Series:
    """Joined, its parts give the example again, without the last line break."""
    return _Reader(limits).whole(example.removesuffix("\n").split("\n"))


class _Reader:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._is_open = limits, limits.says(_ANY_NUMBER_OF)
        self._blocks = list[Series]()
        self._head = list[Value]()  # Those outside any list.
        self._used = set[Value | None]()  # As counters.

    def whole(self, lines: list[str]) -> Series:
        last, is_counted = lines[-1], lines[0] == str(len(lines) - 1)
        is_named = mentions(self._limits.text, last) or {*last} == {"0", " "}
        sentinel = [Value(lines.pop())] if is_named and lines[2:] and not is_counted else []
        while lines:
            block = self._list_of_lines(lines, bool(sentinel)) or self._line(lines[0])
            del lines[: len(block.parts) if block.between == "\n" else 1]
            self._blocks.append(block)
            self._head += [] if block.is_list else block.values
            self._used.update(block.counters)
        return Series([*self._blocks, *sentinel], "\n")

    def _counter(self, size: int) -> Value | None:
        sizes = [size, size + 1] if self._limits.says(r"[a-z] ?- ?1\b") else [size]
        fitting = [each for n in sizes for each in self._head if size > 1 and each.text == str(n)]
        return min(fitting, key=self._used.__contains__, default=None)

    def _list_of_lines(self, lines: list[str], has_sentinel: bool) -> Series | None:
        first, tall = lines[0], _run(lines, lambda line: " " in line or len(line))
        is_picture = tall > 1 and first[1:] and " " not in first and self._limits.says(_PICTURE)
        height = tall if is_picture else _run(lines, _pattern)
        is_row = self._counter(len(first.split())) and not _count_themselves(lines)
        if not (is_picture or self._counter(height)):
            is_even = height == len(lines) and (self._blocks or lines[2:])
            runs_on = self._is_open and lines[1:] and (has_sentinel or is_even)
            if is_row or not (runs_on or self._counter(len(lines))):
                return None
            height = len(lines)
        counter, rows = self._counter(height), lines[:height]
        self._used.add(counter)
        parts = [self._cells(row) if is_picture else self._line(row, rows) for row in rows]
        return Series(parts, "\n", True, counter)

    def _cells(self, row: str) -> Series:
        column, width = Column(len(self._blocks), (), "cell"), self._counter(len(row))
        return Series([Value(each, column) for each in row], "", bool(width), width)

    def _line(self, line: str, rows: Sequence[str] = ()) -> Series:
        """`rows` are those of the list that it is in."""
        (between, items), limits = _items(line), self._limits
        is_uniform = len({*map(_pattern, items)}) == 1
        is_said = re.search(rf"\b{len(items)} (?:\w+ )?{THINGS}", limits.given)
        is_even = len({len(each.split()) for each in rows}) < 2 and not (rows and is_said)
        counter = self._counter(len(items)) if between and is_uniform and is_even else None
        if not counter and between == " " and _count_themselves(rows or [line]) and not is_said:
            own, listed = Value(items[0]), [*map(self._item, items[1:])]
            return Series([own, Series(listed, " ", True, own)], " ")
        is_named = is_uniform and (len(items) <= len(limits.names) or is_said)
        is_long = len(items) > 2 or between == "_"
        if counter or (self._is_open and is_long and not (rows or is_named)):
            return Series([*map(self._item, items)], between, True, counter)
        return Series([self._item(e, _pattern(line), n) for n, e in enumerate(items)], between)

    def _item(self, item: str, *place: object) -> Series:
        texts, block = _VALUE.findall(item), len(self._blocks)
        columns = (Column(block, (*place, n), _pattern(e), e == item) for n, e in enumerate(texts))
        return Series([*map(Value, texts, columns)])


def _items(line: str) -> tuple[str, list[str]]:
    """What stands between its items, and those. "3N12E" has "3N" and "12E"."""
    for between, least in _SEPARATORS.items():
        if line.count(between) >= least and not DATE.fullmatch(line):
            return between, line.split(between)
    values = _VALUE.findall(line)
    if not re.search(r"\w", line):
        return "", values
    pairs = ["".join(values[at : at + 2]) for at in range(0, len(values), 2)]
    return "", pairs if len({*map(_pattern, pairs)}) == 1 else [line]


def _count_themselves(lines: Sequence[str]) -> bool:
    rows = [each.split() for each in lines]
    return all(row[:1] == [str(len(row) - 1)] for row in rows) and any(row[2:] for row in rows)


def _pattern(text: str) -> str:
    """With a 0 for each number and an a for each word."""
    kinds = ("0" if e[-1].isdigit() else "a" if e.isalpha() else e for e in _VALUE.findall(text))
    return "".join(kinds)


def _run(lines: list[str], key: Callable[[str], object]) -> int:
    first = key(lines[0])
    return len([*takewhile(lambda line: key(line) == first, lines)])
