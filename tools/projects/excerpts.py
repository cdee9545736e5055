"""What a model is shown of a project, within a number of characters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice

from ..bytes_as_text import spelt_out
from ..results import CheckResult, Place
from ..syntax.outline import functions
from ..text import clip, fenced
from ..workspace.formats.numbered_lines import numbered
from ..workspace.workspace import Workspace, is_c
from .suspects import Symbol, chosen, failed_tests, ranked, symbols_of

# Reading is most of a local model's time, so these hold even where the context has more room.
_MAP_SIZE, _TEST_SIZE, _EXAMPLES_SIZE, _TYPES_SIZE = 500, 700, 1400, 500
_CODE_SIZE, _FUNCTION_SIZE = 6600, 1100
# A server reads a prompt once and then has it, so several tries at one place cost little more.
_TRIES_AT_A_PLACE = 4
_SMALL_PROJECT, _MAX_FILES = 2000, 8
_MAX_FUNCTIONS, _WORST_LINES = 20, 60


@dataclass(frozen=True)
class Showing:
    """One attempt's code, as far as the request and the failure point at it."""

    workspace: Workspace
    request: str
    result: CheckResult
    lines: Sequence[Place] = ()  # Those that coverage suspects, the worst first.
    has_numbers: bool = False

    def function_map(self, room: int) -> str:
        """A line for each file, with as many of the likeliest functions as fit."""
        listed: dict[str, list[str]] = {}
        room = min(room, _MAP_SIZE)
        for each in self._suspects:
            room -= len(each.name) + 2 + (0 if each.file in listed else len(each.file) + 2)
            if room < 0:
                break
            listed.setdefault(each.file, []).append(each.name)
        return "\n".join(f"{file}: {', '.join(names)}" for file, names in listed.items())

    def code(self, room: int, note: str, tries: int) -> dict[str, str]:
        """The failed test, the likeliest functions, and after them any that the note names."""
        tests = self._failed_test(room // 4)
        room -= len(tests)
        if whole := self._whole_files(min(room, _SMALL_PROJECT)):
            return {"tests": tests, "program": whole, "more": ""}
        size, worst = min(room * 2 // 3, _CODE_SIZE), self.lines[:_WORST_LINES]
        pages = self._pages(size, ())
        if any(each.holds(line) for page in pages[1:] for each in page for line in worst):
            pages = self._pages(size, worst)
        shown = pages[tries // _TRIES_AT_A_PLACE % len(pages)]
        named = chosen(self._suspects, self.workspace, note)
        texts = ((each, self._excerpt(each, min(room // 6, _CODE_SIZE))) for each in named)
        more = dict(islice((e for e in texts if len(e[1]) > 2 * len(shown.get(e[0], ""))), 2))
        types = self._types(shown, min(room // 8, _TYPES_SIZE))
        code = _by_file(types | shown) or self._beginnings(room)
        return {"tests": tests, "program": code, "more": f"{_by_file(more)}\n\n" if more else ""}

    def exercise(self, room: int, afresh: bool) -> dict[str, str]:
        """Its files whole, with tests that show their interface. Empty if they do not fit."""
        task = clip(self.request.strip(), room // 2)
        tests = ("" if afresh else self._failed_test(room // 4)) or self._example_tests(room // 4)
        plain = Showing(self.workspace, self.request, self.result)
        if not (whole := plain._whole_files(room - len(tests))):
            return {}
        # That an empty file does not build is no news.
        is_stub = not any(functions(self.workspace.text(name)) for name in self.workspace.editable)
        told = {"feedback": "" if is_stub else self.result.feedback} if afresh else {}
        return {"task": task, "tests": tests, "program": whole} | told

    @cached_property
    def _suspects(self) -> list[Symbol]:
        return ranked(self.workspace, self.request, self.result, self.lines)

    def _whole_files(self, room: int) -> str:
        names = sorted(self.workspace.editable, key=lambda name: not name.endswith(".h"))
        if sum(len(self.workspace.files[name]) + len(name) + 12 for name in names) > room:
            return ""
        texts = {name: self._lines(self.workspace.text(name).rstrip(), 1) for name in names}
        return "\n\n".join(_fenced(name, text) for name, text in texts.items())

    def _pages(self, size: int, lines: Sequence[Place]) -> list[dict[Symbol, str]]:
        """The likeliest functions, as many on each page as fit. The first may be twice as long.

        Of another that has some of the `lines`, little more than those is shown. The last
        fifth of a page is kept for such functions.
        """
        pages: list[dict[Symbol, str]] = [{}]
        for each in self._suspects[: 2 * _MAX_FUNCTIONS]:
            worst = [at.code for at in lines if each.holds(at)]
            needed = 80 + sum(len(code) + 12 for code in worst) * 3 // 2 if worst else size
            room = min(needed, _FUNCTION_SIZE) if pages[0] else 2 * _FUNCTION_SIZE
            full = size if worst else size * 4 // 5
            text = self._excerpt(each, min(room, full))
            unfilled = (page for page in pages if len(page) < _MAX_FUNCTIONS)
            fits = (p for p in unfilled if not p or sum(map(len, [text, *p.values()])) <= full)
            if (page := next(fits, None)) is None:
                pages.append(page := {})
            page[each] = text
        return pages

    def _types(self, shown: dict[Symbol, str], room: int) -> dict[Symbol, str]:
        """The types and macros that the failing lines use, and then those functions."""
        workspace, found = self.workspace, dict[Symbol, str]()
        blamed = re.findall(r"\w+", " ".join(each.code for each in self.result.places))
        used = frozenset(blamed).union(*(each.words for each in shown))
        near = [n for n in workspace.editable if n.endswith(".h") or n in {s.file for s in shown}]
        symbols = (each for name in near for each in symbols_of(name, workspace.text(name)))
        for each in sorted(symbols, key=lambda each: each.name not in blamed):
            if not each.is_function and each.name in used:
                text = self._lines(each.text, each.line)
                if len(text) <= room and text not in (*found.values(), *shown.values()):
                    found[each], room = text, room - len(text) - len(each.file) - 12
        return found

    def _beginnings(self, room: int) -> str:
        """For files that have no function to show."""
        names = self.workspace.editable[:_MAX_FILES]
        starts = {n: self._lines(self.workspace.text(n)[: room // len(names)], 1) for n in names}
        return "\n\n".join(_fenced(name, text) for name, text in starts.items())

    def _excerpt(self, symbol: Symbol, room: int) -> str:
        lines = [each.line for each in (*self.result.places, *self.lines) if symbol.holds(each)]
        return _around(symbol, lines or [symbol.line], room, self.has_numbers)

    def _failed_test(self, room: int) -> str:
        """The first one, around its line at fault."""
        for test, line in failed_tests(self.workspace, self.result):
            return _fenced("", _around(test, [line], min(room, _TEST_SIZE)))
        return ""

    def _example_tests(self, room: int) -> str:
        """A few of an exercise's tests that between them use most names: they are its interface."""
        files = [name for name in sorted(self.workspace.locked) if is_c(name) and "/" not in name]
        symbols = (each for name in files for each in symbols_of(name, self.workspace.text(name)))
        tests = [each for each in symbols if each.name != "main"]
        own = {each.name for each in tests if each.is_function}
        picked, known, room = list[Symbol](), set[str](), min(room, _EXAMPLES_SIZE)

        def novelty(test: Symbol) -> float:
            """Names of the interface count; those of Unity, of the tests and of prose do not."""
            names = (word for word in test.words - known - own if not word.startswith("TEST_"))
            count = sum(f"{w}(" in test.text or "_" in w or f".{w}" in test.text for w in names)
            return count / len(test.text) ** 0.5

        while fitting := [each for each in tests if each not in picked and len(each.text) <= room]:
            if not novelty(best := max(fitting, key=novelty)):
                break
            picked.append(best)
            known, room = known | best.words, room - len(best.text)
        lines = (line for each in tests if each in picked for line in each.text.split("\n"))
        return _fenced("", "\n".join(filter(str.strip, lines))) if picked else ""

    def _lines(self, text: str, first: int) -> str:
        return numbered(text, first) if self.has_numbers else text


def _around(symbol: Symbol, lines: Sequence[int], room: int, has_numbers: bool = False) -> str:
    """Its whole text or, if that is too long, its first line and those nearest to `lines`."""
    own = (numbered(symbol.text, symbol.line) if has_numbers else symbol.text).split("\n")

    def distance(at: int) -> float:
        """What leads up to a line says more of it than what follows."""
        gaps = (line - symbol.line - at for line in lines)
        return min((gap if gap > 0 else -2 * gap) + rank / 16 for rank, gap in enumerate(gaps))

    nearest = [0, *sorted(range(1, len(own)), key=distance)]
    sizes = accumulate(len(own[at]) + 1 for at in nearest)
    kept = set(nearest[: max(1, sum(size <= room + 1 for size in sizes))])
    kept |= {at + 1 for at in kept if at + 2 in kept}  # A mark for one line would save nothing.
    marked = (at for at in range(len(own)) if kept & {at, at - 1})
    shown = (own[at] if at in kept else "/* ... */" for at in marked)
    return "\n".join(shown)[: 2 * room + 200]


def _by_file(texts: dict[Symbol, str]) -> str:
    by_file: dict[str, list[str]] = {}
    for each, text in texts.items():
        by_file.setdefault(each.file, []).append(text)
    return "\n\n".join(_fenced(name, "\n\n".join(own)) for name, own in by_file.items())


def _fenced(name: str, code: str) -> str:
    return f"{name}\n{fenced(spelt_out(code), 'c' if not name or is_c(name) else '')}".strip()
