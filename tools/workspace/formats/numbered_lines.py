"""Lines with their numbers, as a model is shown them: `12| total += n;`.

Each takes the place of the line with that number. A number given twice adds a line, and one with
no text removes its line.
"""

import re
from collections.abc import Container
from difflib import SequenceMatcher

from ..locating import files_for
from ..workspace import Edit, EditRejected, Workspace, lines_of
from . import Part

# Models also write a colon for the bar. That is told from prose by how the line starts and ends.
_COLON = r":(?! *[A-Z][a-z]+ [a-z]+ [a-z])(?=.*[;{}][ \t]*(?:/[/*].*)?$)"
_LINE = rf"^[ \t]*(\d{{1,7}})(?: ?\|(?!\|)|{_COLON}) ?(.*)"
_MISCOUNT = 2
SPAN = re.compile(rf"{_LINE}(?:\n{_LINE})*", re.M)


def numbered(text: str, first: int = 1) -> str:
    return "\n".join(f"{n}| {line}".rstrip() for n, line in enumerate(text.split("\n"), first))


def edits(part: Part, workspace: Workspace) -> list[Edit]:
    given: dict[int, list[str]] = {}
    for number, code in re.findall(_LINE, part.text, re.M):
        given.setdefault(int(number), []).append(code)
    name = _likeliest_file(part, given)
    lines, found = lines_of(workspace.text(name)), list[Edit]()
    shown = lines_of(part.shown.text(name))
    for number, codes in given.items():
        number = _meant(number, codes[0], shown, given) if len(codes) == 1 else number
        if [code.strip() for code in codes] == [shown[number - 1].strip()]:
            continue
        if not (now := part.line_now(workspace, name, number)):
            raise EditRejected(f"It changes line {number} of {name} twice.")
        old = lines[now - 1]
        indent = old[: len(old) - len(old.lstrip(" \t"))]
        new = "".join(f"{code if code[0].isspace() else indent + code}\n" for code in codes if code)
        found.append(Edit(name, old, new, sum(map(len, lines[: now - 1]))))
    return found


def _meant(number: int, code: str, lines: list[str], given: Container[int]) -> int:
    """The number is taken for a miscount if the code is plainly a neighbour's, and not its own."""
    near = range(max(number - _MISCOUNT, 1), min(number + _MISCOUNT, len(lines)) + 1)
    likeness = {n: _likeness(lines[n - 1], code) for n in near}
    alike = [n for n in near if likeness[n] > 0.85]
    is_miscount = len(alike) == 1 and alike[0] not in given and likeness[number] < 0.5
    return alike[0] if is_miscount and code.strip() != lines[alike[0] - 1].strip() else number


def _likeness(line: str, code: str) -> float:
    return SequenceMatcher(None, line.strip(), code.strip()).ratio()


def _likeliest_file(part: Part, given: dict[int, list[str]]) -> str:
    """The one that is named, or else the one whose lines of those numbers are most like these."""
    likeness: dict[str, float] = {}
    for name in files_for(part.shown, part.title):
        lines = lines_of(part.shown.text(name))
        if 0 < min(given) <= max(given) <= len(lines):
            likeness[name] = sum(_likeness(lines[n - 1], codes[0]) for n, codes in given.items())
    if not likeness:
        raise EditRejected(f"There is no line {max(given) if min(given) else 0} to replace.")
    best, *others = sorted(likeness, key=lambda name: -likeness[name])
    if others and likeness[best] < max(likeness[others[0]] + 0.1, len(given) / 3):
        raise EditRejected("It does not name the file of its numbered lines.")
    return best
