"""What a model is shown of a project, within a number of characters."""

from dataclasses import dataclass
from functools import cached_property

from ..bytes_as_text import spelt_out
from ..results import CheckResult
from ..syntax.outline import functions
from ..text import clip
from ..workspace.formats.numbered_lines import numbered
from ..workspace.workspace import Workspace, is_c
from .suspects import Symbol, chosen, failed_tests, ranked, symbols_of

# Reading is most of a local model's time, so these hold even where the context has more room.
_MAP_SIZE, _TEST_SIZE, _EXAMPLES_SIZE, _TYPES_SIZE = 1200, 700, 1400, 900
_SMALL_PROJECT = 2000
_MAX_FUNCTIONS = 4


@dataclass(frozen=True)
class Showing:
    """One attempt's code, as far as the request and the failure point at it."""

    workspace: Workspace
    request: str
    result: CheckResult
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
        """The failed test, and the functions that the note names or else the next suspects."""
        tests = self._failed_test(room // 4)
        first = 2 * tries % max(len(self._suspects), 1)
        symbols = chosen(self._suspects, self.workspace, note) or self._suspects[first : first + 2]
        room -= len(tests)
        code = self._whole_files(min(room, _SMALL_PROJECT)) or self._functions(symbols, room)
        return {"tests": tests, "program": code}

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
        return ranked(self.workspace, self.request, self.result)

    def _whole_files(self, room: int) -> str:
        names = sorted(self.workspace.editable, key=lambda name: not name.endswith(".h"))
        if sum(len(self.workspace.files[name]) + len(name) + 12 for name in names) > room:
            return ""
        texts = {name: self._lines(self.workspace.text(name).rstrip(), 1) for name in names}
        return "\n\n".join(_fenced(name, text) for name, text in texts.items())

    def _functions(self, symbols: list[Symbol], room: int) -> str:
        """After the types and macros that they use. Only the first is ever shown in part."""
        workspace = self.workspace
        if not symbols:  # There is no function to show, so the files' beginnings have to do.
            names = workspace.editable[:_MAX_FUNCTIONS]
            starts = {n: self._lines(workspace.text(n)[: room // len(names)], 1) for n in names}
            return "\n\n".join(_fenced(name, text) for name, text in starts.items())
        first = symbols[0]
        blamed = (each.line for each in self.result.places if first.holds(each))
        shown = {first: self._around(first, next(blamed, first.line), room, self.has_numbers)}
        room -= len(shown[first])
        for each in symbols[1:_MAX_FUNCTIONS]:
            if (
                len(text := self._lines(each.text, each.line)) <= room
                and text not in shown.values()
            ):
                shown[each], room = text, room - len(text) - len(each.file) - 12
        used, room = frozenset[str]().union(*(each.words for each in shown)), min(room, _TYPES_SIZE)
        types: dict[Symbol, str] = {}
        near = [n for n in workspace.editable if n.endswith(".h") or n in {s.file for s in shown}]
        for name in (n for n in near if any(word in workspace.text(n) for word in used)):
            for each in symbols_of(name, workspace.text(name)):
                text = self._lines(each.text, each.line)
                is_new = text not in (*types.values(), *shown.values())
                if not each.is_function and each.name in used and len(text) <= room and is_new:
                    types[each], room = text, room - len(text) - len(name) - 12
        by_file: dict[str, list[str]] = {}
        for each, text in (types | shown).items():
            by_file.setdefault(each.file, []).append(text)
        return "\n\n".join(_fenced(name, "\n\n".join(texts)) for name, texts in by_file.items())

    def _failed_test(self, room: int) -> str:
        """The first one, around its line at fault."""
        found = failed_tests(self.workspace, self.result)
        return _fenced("", self._around(*found[0], min(room, _TEST_SIZE), False)) if found else ""

    def _example_tests(self, room: int) -> str:
        """A few of an exercise's tests that between them use most names: they are its interface."""
        files = [name for name in sorted(self.workspace.locked) if is_c(name) and "/" not in name]
        tests = [
            s for n in files for s in symbols_of(n, self.workspace.text(n)) if s.name != "main"
        ]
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

    def _around(self, symbol: Symbol, line: int, room: int, has_numbers: bool) -> str:
        """Its whole text or, if that is too long, its first line and those nearest to `line`."""
        text = numbered(symbol.text, symbol.line) if has_numbers else symbol.text
        if len(text) <= room:
            return text
        head, *lines = text.split("\n")
        at = max(0, line - symbol.line - 1)
        # What leads up to a line says more of it than what follows.
        nearest = sorted(range(len(lines)), key=lambda n: at - n if n <= at else 4 * (n - at))
        kept, room = list[int](), room - len(head) - 24
        for number in nearest:
            if (room := room - len(lines[number]) - 1) < 0:
                break
            kept.append(number)
        before, after = ([] if end in kept else ["/* ... */"] for end in (0, len(lines) - 1))
        return "\n".join([head[:200], *before, *(lines[n] for n in sorted(kept)), *after])


def _fenced(name: str, code: str) -> str:
    return f"{name}\n```{'c' if not name or is_c(name) else ''}\n{spelt_out(code)}\n```".strip()
