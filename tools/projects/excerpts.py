"""What a model is shown of a project, within a number of characters."""

from collections.abc import Sequence

from ..workspace.files import File
from .suspects import Part, blamed_lines, failed_tests, parts_of

# Reading is most of a local model's time, so these hold even where the context has more room.
_MAP_SIZE, _TEST_SIZE, _EXAMPLES_SIZE, _TYPES_SIZE = 1200, 700, 1400, 900
_SMALL_PROJECT = 2000
_MAX_FUNCTIONS = 4


def function_map(suspects: Sequence[Part], room: int) -> str:
    """A line for each file, with as many of the likeliest functions as fit."""
    listed: dict[str, list[str]] = {}
    room = min(room, _MAP_SIZE)
    for part in suspects:
        room -= len(part.name) + 2 + (part.file not in listed) * (len(part.file) + 2)
        if room < 0:
            break
        listed.setdefault(part.file, []).append(part.name)
    return "\n".join(f"{file}: {', '.join(names)}" for file, names in listed.items())


def whole_files(files: Sequence[File], room: int) -> str:
    """The editable files if they are few or an exercise's, and fit. Otherwise nothing."""
    editable = sorted((file for file in files if file.editable), key=lambda f: f.name[-1] != "h")
    size = sum(len(file.text) + len(file.name) + 12 for file in editable)
    limit = room if all(file.shown_whole for file in editable) else min(room, _SMALL_PROJECT)
    return "\n\n".join(_fenced(f.name, f.text) for f in editable) if size <= limit else ""


def code_of(parts: Sequence[Part], files: Sequence[File], failure: str, room: int) -> str:
    """The parts, after the types and macros that they use. Only the first is ever shown in part."""
    if not parts:  # There is no function to show, so the files' beginnings have to do.
        editable = [file for file in files if file.editable][:_MAX_FUNCTIONS]
        return "\n\n".join(_fenced(f.name, f.text[: room // len(editable)]) for f in editable)
    first = parts[0]
    lines = (line for file, line in blamed_lines(files, failure) if first.holds(file.name, line))
    shown = {first: _around(first, next(lines, first.line), room)}
    room -= len(shown[first])
    for part in parts[1:_MAX_FUNCTIONS]:
        if len(part.text) <= room and part.text not in shown.values():
            shown[part], room = part.text, room - len(part.text) - len(part.file) - 12
    used, room = frozenset[str]().union(*(part.words for part in shown)), min(room, _TYPES_SIZE)
    types: dict[Part, str] = {}
    for file in files:
        is_near = file.name.endswith(".h") or any(part.file == file.name for part in shown)
        for part in parts_of(file) if file.editable and is_near else ():
            is_new = part.text not in (*types.values(), *shown.values())
            if not part.is_function and part.name in used and len(part.text) <= room and is_new:
                types[part], room = part.text, room - len(part.text) - len(part.file) - 12
    by_file: dict[str, list[str]] = {}
    for part, text in (types | shown).items():
        by_file.setdefault(part.file, []).append(text)
    return "\n\n".join(_fenced(name, "\n\n".join(texts)) for name, texts in by_file.items())


def failed_test(files: Sequence[File], failure: str, room: int) -> str:
    """The first test that failed, around its line at fault."""
    found = failed_tests(files, failure)
    return _fenced("", _around(*found[0], min(room, _TEST_SIZE))) if found else ""


def example_tests(files: Sequence[File], room: int) -> str:
    """A few of an exercise's tests that between them use most names: they are its interface."""
    tests = [file for file in files if file.is_c and not file.editable and "/" not in file.name]
    parts = [part for file in tests for part in parts_of(file) if part.name != "main"]
    own = {part.name for part in parts if part.is_function}
    picked, known, room = list[Part](), set[str](), min(room, _EXAMPLES_SIZE)

    def novelty(part: Part) -> float:
        """Names of the interface count; those of Unity, of the tests and of prose do not."""
        names = (word for word in part.words - known - own if not word.startswith("TEST_"))
        count = sum(f"{w}(" in part.text or "_" in w or f".{w}" in part.text for w in names)
        return count / len(part.text) ** 0.5

    while fitting := [p for p in parts if p not in picked and len(p.text) <= room]:
        if not novelty(best := max(fitting, key=novelty)):
            break
        picked.append(best)
        known, room = known | best.words, room - len(best.text)
    texts = ("\n".join(filter(str.strip, p.text.split("\n"))) for p in parts if p in picked)
    return _fenced("", "\n".join(texts)) if picked else ""


def _around(part: Part, line: int, room: int) -> str:
    """Its whole text or, if that is too long, its first line and those up to and after `line`."""
    if len(part.text) <= room:
        return "\n".join(each.rstrip() for each in part.text.split("\n"))
    head, *lines = part.text.split("\n")
    at = max(0, line - part.line - 1)
    # What leads up to a line says more of it than what follows.
    nearest = sorted(range(len(lines)), key=lambda n: at - n if n <= at else 4 * (n - at))
    kept, room = list[int](), room - len(head) - 24
    for number in nearest:
        if (room := room - len(lines[number]) - 1) < 0:
            break
        kept.append(number)
    gap = ["/* ... */"]
    before, after = gap * (0 not in kept), gap * (len(lines) - 1 not in kept)
    return "\n".join([head[:200], *before, *(lines[n] for n in sorted(kept)), *after])


def _fenced(name: str, code: str) -> str:
    label = "c" if not name or name.endswith((".c", ".h")) else ""
    return f"{name}\n```{label}\n{code.strip()}\n```".strip()
