"""Changes that bring a statement nearer to another line: one that a model wrote, or a twin."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher, get_close_matches
from functools import lru_cache
from itertools import pairwise

from ..syntax.lexer import scan, tokens
from ..syntax.tree import Span
from .doubts import TOKEN, shared

_JOINTS = ("&&", "||")
_JUMPS = ("return", "goto", "break", "continue")
_MOST_TWINS, _LIKENESS = 3, 0.6
_LONGEST_TWIN = 200  # In characters.


def rewrites(code: str, other: str, source: str) -> Iterator[Span]:
    """From the first token that differs: the rest of its line, that token, and each difference."""
    real, said = _spans(code), _spans(other)
    old, new = [each[2] for each in real], [each[2] for each in said]
    at = shared(old, new)
    if at in (len(old), len(new)) or not (
        at or SequenceMatcher(None, old, new).ratio() > _LIKENESS
    ):
        return
    line_end = sum("\n" not in code[real[at][0] : each[1]] for each in real)
    ways = [(at, line_end, at, len(new)), (at, at + 1, at, at + 1)]
    steps = SequenceMatcher(None, old[at:line_end], new[at:]).get_opcodes()
    differences = [[at + n for n in places] for kind, *places in steps if kind != "equal"]
    for first, stop, begin, until in differences:
        # The model may add more conditions than are missing.
        ends = [n for n in range(begin + 1, until) if new[n] in _JOINTS]
        ways += ((first, stop, begin, end) for end in (*ends, until))
    for one, later in pairwise(differences):  # A bracket may open in one and close in the next.
        if any(_shape(" ".join(new[one[2] : one[3]]))):
            ways.append((one[0], later[1], one[2], later[3]))
    for first, stop, begin, until in ways:
        start, end = _gap(real, first), _gap(real, stop)
        text = other[_gap(said, begin) : _gap(said, until)]
        if "\n" in code[start:end] + text:  # A line break stays where it is.
            start, text = real[first][0] if first < stop else start, text.lstrip()
        # Without one of its conditions, code often passes weak tests and is still wrong.
        is_weaker = _conditions(new[begin:until]) < _conditions(old[first:stop])
        if _is_known(text, source) and not is_weaker and _shape(text) == _shape(code[start:end]):
            yield start, end, text


def insertions(code: str, other: str, source: str) -> Iterator[Span]:
    """The other line may be missing before the code, if it is a statement that leads on to it."""
    real, said = _spans(code), _spans(other)
    if real and said[1:] and said[0][2] not in _JUMPS and _shape(other) == _shape(";"):
        line = code[: real[0][0]] + other[said[0][0] : said[-1][1]]
        is_overwritten = "=" in code[: shared(code, line)]
        if _is_known(line, source) and not is_overwritten:
            yield 0, 0, f"{line}\n"


def twins(code: str, source: str) -> list[str]:
    """Other lines of the source that read nearly like the first of the code, the nearest first."""
    words = tuple(tokens(code.partition("\n")[0]))
    lines = _lines(source).get(words[:1], {})
    nearest = get_close_matches(words, lines.keys() - {words}, _MOST_TWINS, _LIKENESS)
    return [lines[tuple(each)] for each in nearest]


@lru_cache(maxsize=4)
def _lines(source: str) -> dict[tuple[str, ...], dict[tuple[str, ...], str]]:
    """By its first token, the tokens of each line, and its text."""
    found = dict[tuple[str, ...], dict[tuple[str, ...], str]]()
    for line in source.split("\n"):
        if len(line) <= _LONGEST_TWIN and (words := tuple(tokens(line))):
            found.setdefault(words[:1], {})[words] = line
    return found


def _spans(code: str) -> list[Span]:
    """Its tokens, with an operator or a string as one."""
    found = list[Span]()
    for token in scan(code):
        if not found or token.start() >= found[-1][1]:
            end = max((TOKEN.match(code, token.start()) or token).end(), token.end())
            found.append((token.start(), end, code[token.start() : end]))
    return found


def _gap(spans: list[Span], before: int) -> int:
    """Where the layout before a token starts, but for the indentation of the first."""
    return spans[before - 1][1] if before else spans[0][0]


def _is_known(code: str, source: str) -> bool:
    """A name that the file does not have is only the model's guess at how things are called."""
    return all(name in source for name in re.findall(r"\b[^\W\d]\w*", code))


def _conditions(words: list[str]) -> int:
    return sum(each in _JOINTS for each in words)


def _shape(code: str) -> list[int]:
    """The brackets that it leaves open, and whether it ends a statement."""
    found = tokens(code)
    return [*(found.count(a) - found.count(b) for a, b in ("()", "[]", "{}")), found[-1:] == [";"]]
