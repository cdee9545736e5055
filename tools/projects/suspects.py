"""Ranks a project's functions by how likely a request, and a failure, are to be about them."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from ..runners.diagnostics import line_at
from ..syntax.outline import definitions
from ..workspace.files import File
from .verdicts import file_at

_WORD = re.compile(r"[A-Za-z_]\w*")
_PLACE = re.compile(r"([\w./-]+\.[ch]):(\d{1,9})|\bline (\d{1,9})")
_CHECKS = re.compile(r"assert|check|expect|\bok\b", re.IGNORECASE)
# Points for a function that a tool blames, that the words name, and that a failed test calls.
_BLAMED, _NAMED, _TESTED = 12.0, 8.0, 3.0
# A function passes this share of its points to those that it calls, for this many calls deep.
_PASSED_ON, _DEPTH = 0.6, 4
_MAX_PLACES = 8


@dataclass(frozen=True, eq=False)
class Part:
    """A function, type, macro or variable, or a file that is not C. `line` is its first."""

    file: str
    name: str
    is_function: bool
    text: str
    line: int
    words: frozenset[str]

    def holds(self, file: str, line: int) -> bool:
        """Whether that line is one of its own."""
        return file == self.file and self.line <= line <= self.line + self.text.count("\n")


@lru_cache(maxsize=4096)
def parts_of(file: File) -> tuple[Part, ...]:
    """In the order of the text."""
    if file.editable and not file.is_c:
        return (Part(file.name, PurePosixPath(file.name).stem, False, file.text, 1, frozenset()),)
    parts, line, position = list[Part](), 1, 0
    for each in definitions(file.text) if file.is_c else ():
        line, position = line + file.text.count("\n", position, each.start), each.start
        if each.kind in ("function", "data"):
            text = file.text[each.start : each.end]
            words = frozenset(_WORD.findall(text))
            parts.append(Part(file.name, each.name, each.kind == "function", text, line, words))
    return tuple(parts)


def blamed_lines(files: Sequence[File], failure: str) -> list[tuple[File, int]]:
    """The lines that the failure points to. One with no file is taken for a test's assertion."""
    found: list[tuple[File, int]] = []
    for path, number, bare in _PLACE.findall(failure)[:_MAX_PLACES]:
        if path and (file := file_at(path, files)):
            found.append((file, int(number)))
        elif bare:
            tests = (file for file in files if file.name.endswith(".c") and not file.editable)
            line = int(bare)
            found += [(f, line) for f in tests if _CHECKS.search(line_at(line, f.text))][:1]
    return found


def failed_tests(files: Sequence[File], failure: str) -> list[tuple[Part, int]]:
    """The test functions that the failure points to or names, each with its line at fault."""
    found = {
        part: line
        for file, line in blamed_lines(files, failure)[::-1]
        for part in parts_of(file)
        if not file.editable and part.holds(file.name, line)
    }
    named = {word for word in _WORD.findall(failure) if "_" in word}
    for file in files:
        if not found and not file.editable and any(word in file.text for word in named):
            found = {p: p.line for p in parts_of(file) if p.is_function and p.name in named}
    return [*found.items()][::-1]


def ranked(files: Sequence[File], request: str, failure: str) -> list[Part]:
    """The editable functions, and whatever else a tool blames, the likeliest first."""
    parts = [part for file in files if file.editable for part in parts_of(file)]
    said, blamed = f"{request}\n{failure}", blamed_lines(files, failure)
    named, tests = set(_WORD.findall(said)), failed_tests(files, failure)
    tested = set[str]().union(*(test.words for test, _ in tests))
    for helper in (p for f in files if tests and not f.editable for p in parts_of(f)):
        if helper.is_function and any(helper.name in test.words for test, _ in tests):
            tested |= helper.words
    points = {
        part: _NAMED * (part.name in named and _is_code(part.name, said))
        + _TESTED * (part.name in tested)
        for part in parts
        if part.is_function or not part.file.endswith((".c", ".h"))
    }
    points = _with_callees(points)
    for part, bonus in _by_wording(list(points), said):
        points[part] += bonus
    for rank, (file, line) in enumerate(blamed):
        for part in (each for each in parts_of(file) if file.editable):
            if part.holds(file.name, line):
                points[part] = points.get(part, 0) + _BLAMED / (1 + rank)
    return sorted(points, key=lambda part: -points[part])


def chosen(suspects: Sequence[Part], files: Sequence[File], note: str) -> list[Part]:
    """The parts that the Designer's note names, in its order; or else those of a file it names."""
    by_name: dict[str, list[Part]] = {}
    others = (part for file in files if file.editable for part in parts_of(file))
    for part in dict.fromkeys([*suspects, *others]):
        by_name.setdefault(part.name, []).append(part)
    words = [word for word in dict.fromkeys(_WORD.findall(note)) if word in by_name]
    # "The print of a number" may not mean the function `print`, so such a word comes last.
    words.sort(key=lambda word: (not by_name[word][0].is_function, not _is_code(word, note)))
    found = [min(by_name[word], key=lambda part: part.file not in note) for word in words]
    return found or [part for part in suspects if part.file in note]


def _is_code(word: str, text: str) -> bool:
    return not word.islower() or not word.isalpha() or f"{word}(" in text or f"`{word}" in text


def _with_callees(points: dict[Part, float]) -> dict[Part, float]:
    by_name: dict[str, list[Part]] = {}
    for part in points:
        by_name.setdefault(part.name, []).append(part)
    newest = [part for part in points if points[part]]
    for _ in range(_DEPTH):
        callers, newest = newest, []
        for caller in callers:
            for callee in (
                p for word in sorted(caller.words & by_name.keys()) for p in by_name[word]
            ):
                if points[callee] < points[caller] * _PASSED_ON:
                    points[callee] = points[caller] * _PASSED_ON
                    newest.append(callee)
    return points


def _by_wording(parts: Sequence[Part], said: str) -> Iterator[tuple[Part, float]]:
    """Rare words count most, and far more in a function's name than in its body."""
    wanted = _terms(said)
    bodies = [frozenset[str]().union(*map(_terms, part.words)) & wanted for part in parts]
    counts = Counter(term for body in bodies for term in body)
    rarity = {t: math.log(1 + len(parts) / n) / math.log(1 + len(parts)) for t, n in counts.items()}
    for part, body in zip(parts, bodies, strict=True):
        in_name = sum(rarity[term] for term in sorted(_terms(part.name) & body))
        yield part, 4 * in_name + sum(rarity[term] for term in sorted(body)) / 2


@lru_cache(maxsize=2**16)
def _terms(text: str) -> frozenset[str]:
    """The words within names, cut short so that "parses" meets "parser"."""
    return frozenset(w.lower().removesuffix("s")[:5] for w in re.findall(r"[A-Z]?[a-z]{3,}", text))
