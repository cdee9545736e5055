"""Ranks a project's functions by how likely a request, and a failure, are to be about them."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from ..results import CheckResult, Place
from ..syntax.outline import definitions
from ..workspace.workspace import Workspace, is_c
from .checks import test_code

_WORD = re.compile(r"[A-Za-z_]\w*")
_DESCRIPTION = re.compile(r"[A-Za-z][^:\n]{8,}")
# Points for a function that a tool blames, that coverage does, that the words name, and that a
# failed test calls.
_BLAMED, _COVERED, _NAMED, _TESTED = 24.0, 24.0, 8.0, 3.0
# A function passes this share of its points to those that it calls, for this many calls deep.
_PASSED_ON, _DEPTH = 0.6, 4
_MAX_PLACES = 8
# Parsing this much takes about a second. Past it, a pattern finds the files that are worth it.
_PARSED_BYTES = 600_000
_DEFINITION = re.compile(r"^(?:\w[^\n;=(]{0,200}?\b)?(\w+)[ \t]*\([^;{}]{0,2000}\)\s*\{", re.M)


@dataclass(frozen=True, eq=False)
class Symbol:
    """A function, type, macro or variable, or a file that is not C. `line` is its first."""

    file: str
    name: str
    is_function: bool
    text: str
    line: int
    words: frozenset[str]

    def holds(self, place: Place) -> bool:
        return place.file == self.file and 0 <= place.line - self.line <= self.text.count("\n")


@lru_cache(maxsize=4096)
def symbols_of(name: str, source: str) -> tuple[Symbol, ...]:
    """In the order of the text."""
    if not is_c(name):
        return (Symbol(name, PurePosixPath(name).stem, False, source, 1, frozenset()),)
    found, line, position = list[Symbol](), 1, 0
    for each in definitions(source):
        line, position = line + source.count("\n", position, each.start), each.start
        if each.kind in ("function", "data"):
            text = source[each.start : each.end]
            words = frozenset(_WORD.findall(text))
            found.append(Symbol(name, each.name, each.kind == "function", text, line, words))
    return tuple(found)


def failed_tests(workspace: Workspace, result: CheckResult) -> list[tuple[Symbol, int]]:
    """The test functions that the failure points to or names, each with its line at fault."""
    found: dict[Symbol, int] = {}
    for place in [*result.places[:_MAX_PLACES], *_quoted_checks(workspace, result)]:
        for each in _tests_in(workspace, place.file):
            if each.holds(place):
                found.setdefault(each, place.line)
    failed = [test.name for test in result.tests if test.evidence][:_MAX_PLACES]
    for word in (word for name in failed for word in _WORD.findall(name) if "_" in word):
        for name, text in workspace.sources(word) if not found else ():
            own = (s for s in symbols_of(name, text) if s.is_function and s.name == word)
            found = {each: each.line for each in own if name in workspace.locked} or found
    return [*found.items()]


def ranked(
    workspace: Workspace, request: str, result: CheckResult, lines: Sequence[Place] = ()
) -> list[Symbol]:
    """The editable functions, and whatever else a tool blames, the likeliest first.

    `lines` are those that coverage suspects, the worst first.
    """
    said, tests = f"{request}\n{result.feedback}", [t for t, _ in failed_tests(workspace, result)]
    named, called = set(_WORD.findall(said)), set[str]().union(*(test.words for test in tests))
    helpers = _symbols(workspace, sorted(filter(is_c, workspace.locked)), called) if tests else []
    tested = called.union(*(s.words for s in helpers if s.is_function and s.name in called))
    own = _symbols(workspace, workspace.editable, named | tested, said)
    points = {
        each: _NAMED * (each.name in named and _is_code(each.name, said))
        + _TESTED * (each.name in tested)
        for each in own
        if each.is_function or not is_c(each.file)
    }
    points = _with_callees(points)
    for each, bonus in _by_wording(list(points), said):
        points[each] += bonus
    blamed = [place for place in result.places if place.file not in workspace.locked]
    for rank, place in enumerate(blamed[:_MAX_PLACES]):
        for each in symbols_of(place.file, workspace.text(place.file)):
            if each.holds(place):
                points[each] = points.get(each, 0) + _BLAMED / (1 + rank / 4)
    covered = (
        s for at in lines for s in symbols_of(at.file, workspace.text(at.file)) if s.holds(at)
    )
    for rank, each in enumerate(dict.fromkeys(covered)):
        points[each] = points.get(each, 0) + _COVERED / (1 + rank / 4)
    return sorted((each for each in points if each not in tests), key=lambda each: -points[each])


def chosen(suspects: Sequence[Symbol], workspace: Workspace, note: str) -> list[Symbol]:
    """Those that the Designer's note names, in its order; or else those of a file that it names."""
    by_name: dict[str, list[Symbol]] = {}
    others = _symbols(workspace, workspace.editable, set(_WORD.findall(note))) if note else []
    for each in dict.fromkeys([*suspects, *others]):
        by_name.setdefault(each.name, []).append(each)
    words = [word for word in dict.fromkeys(_WORD.findall(note)) if word in by_name]
    # "The print of a number" may not mean the function `print`, so such a word comes last.
    words.sort(key=lambda word: (not by_name[word][0].is_function, not _is_code(word, note)))
    found = [min(by_name[word], key=lambda each: each.file not in note) for word in words]
    return found or [each for each in suspects if each.file in note]


def _tests_in(workspace: Workspace, name: str) -> list[Symbol]:
    text = workspace.text(name)
    own = {found for section in test_code(text) for _, found in section.names}
    return [each for each in symbols_of(name, text) if name in workspace.locked or each.name in own]


def _quoted_checks(workspace: Workspace, result: CheckResult) -> Iterator[Place]:
    """A test that names no line often prints a description, which stands in its source."""
    for words in _DESCRIPTION.findall(result.feedback)[:_MAX_PLACES] if not result.places else ():
        for name, text in workspace.sources(f'"{words}'):
            yield Place(file=name, line=text.count("\n", 0, text.index(f'"{words}')) + 1)


def _symbols(
    workspace: Workspace, names: list[str], words: set[str], said: str = ""
) -> list[Symbol]:
    """Of these files or, if they are too large, of those nearest to the words."""
    if sum(len(workspace.files[name]) for name in names) > _PARSED_BYTES:
        room, nearest, names = _PARSED_BYTES, _nearest_files(workspace, names, words, said), []
        while room > 0 and (name := next(nearest, None)):
            if name not in names:
                names.append(name)
                room -= len(workspace.files[name])
    return [each for name in names for each in symbols_of(name, workspace.text(name))]


def _nearest_files(
    workspace: Workspace, names: list[str], words: set[str], said: str
) -> Iterator[str]:
    """Those that define the words, then what these call, then functions named like the talk."""
    homes: dict[str, list[str]] = {}
    for name in names:
        for function in _functions_in(workspace.text(name)):
            homes.setdefault(function, []).append(name)
    for _ in range(_DEPTH):
        wanted, words = sorted(words & homes.keys(), key=lambda w: (len(homes[w]), w)), set()
        for word in wanted:
            for name in homes.pop(word)[:_MAX_PLACES]:
                yield name
                symbols = symbols_of(name, workspace.text(name))
                words.update(*(each.words for each in symbols if each.name == word))
    terms = _terms(said)
    for function in sorted(homes, key=lambda each: -len(_terms(each) & terms)) if said else ():
        yield homes[function][0]


@lru_cache(maxsize=2**15)
def _functions_in(source: str) -> list[str]:
    return _DEFINITION.findall(source)


def _is_code(word: str, text: str) -> bool:
    return not word.islower() or not word.isalpha() or f"{word}(" in text or f"`{word}" in text


def _with_callees(points: dict[Symbol, float]) -> dict[Symbol, float]:
    by_name: dict[str, list[Symbol]] = {}
    for part in points:
        by_name.setdefault(part.name, []).append(part)
    newest = [part for part in points if points[part]]
    for _ in range(_DEPTH):
        callers, newest = newest, []
        for caller in callers:
            called = sorted(caller.words & by_name.keys())
            for callee in (each for word in called for each in by_name[word]):
                if points[callee] < points[caller] * _PASSED_ON:
                    points[callee] = points[caller] * _PASSED_ON
                    newest.append(callee)
    return points


def _by_wording(parts: Sequence[Symbol], said: str) -> Iterator[tuple[Symbol, float]]:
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
