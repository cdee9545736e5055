"""Lines with their numbers, as a model is shown them: `12| total += n;`.

Each takes the place of the line with that number. A number given twice adds a line, and one with
no text removes its line.
"""

import re
from difflib import SequenceMatcher

from ...text import clip
from ..locating import files_called, files_for
from ..workspace import Edit, EditRejected, Workspace, lines_of
from . import Part

# Models also write a colon for the bar. That is told from prose by how the line starts and ends.
_COLON = r":(?! *[A-Z][a-z]+ [a-z]+ [a-z])(?=.*[;{}][ \t]*(?:/[/*].*)?$)"
_LINE = rf"^[ \t]*(\d{{1,7}})(?: ?\|(?!\|)|{_COLON}) ?(.*)"
_BARE_LINE = r"(?![ \t]*/[/*])(?:.*[;{}][ \t]*(?:/[/*].*)?$|[ \t]+(?:if|else|for|while)\b.*)"
SPAN = re.compile(rf"{_LINE}(?:\n(?:{_LINE}|{_BARE_LINE}))*", re.M)
_HOW_TO_ADD = "To add a line, give a number twice. To remove one, give its number alone."


def numbered(text: str, first: int = 1) -> str:
    return "\n".join(f"{n}| {line}".rstrip() for n, line in enumerate(text.split("\n"), first))


def edits(part: Part, workspace: Workspace) -> list[Edit]:
    given: dict[int, list[str]] = {}
    for number, code in re.findall(_LINE, part.text, re.M):
        given.setdefault(int(number), []).append(code)
    name = _likeliest_file(part, given)
    lines, found = lines_of(workspace.text(name)), list[Edit]()
    shown = [line.strip() for line in lines_of(part.shown.text(name))]
    changed = {n: codes for n, codes in given.items() if [*map(str.strip, codes)] != [shown[n - 1]]}
    _refuse_bare_lines(part.text, shown)
    _refuse_renumbering(changed, max(given), shown)
    for number, codes in changed.items():
        if not (now := part.line_now(workspace, name, number)):
            raise EditRejected(f"It changes line {number} of {name} twice.")
        old = lines[now - 1]
        indent = old[: len(old) - len(old.lstrip(" \t"))]
        new = "".join(f"{code if code[0].isspace() else indent + code}\n" for code in codes if code)
        found.append(Edit(name, old, new, sum(map(len, lines[: now - 1]))))
    return found


def _refuse_bare_lines(text: str, shown: list[str]) -> None:
    """A line with no number could be added, or replace the next. It may only repeat the next."""
    number = 0
    for line in text.split("\n"):
        found = re.match(_LINE, line)
        number = int(found[1]) if found else number + 1
        if not found and [line.strip()] != shown[number - 1 : number]:
            raise EditRejected(f"`{clip(line.strip(), 80)}` has no line number. {_HOW_TO_ADD}")


def _refuse_renumbering(changed: dict[int, list[str]], last: int, shown: list[str]) -> None:
    """If lines have moved and the last is not as it was, one would be lost or doubled."""
    old = sorted(shown[number - 1] for number in changed)
    new = sorted(code.strip() for codes in changed.values() for code in codes)
    has_moved = any(
        code.strip() == shown[other - 1] and re.search(r"\w", code)
        for number, [code, *added] in changed.items()
        for other in (number - 1, number + 1, number - 2, number + 2)
        if other in changed and code and not added
    )
    if has_moved and last in changed and len(old) == len(new) and old != new and all(new):
        raise EditRejected(f"It gives old lines new numbers. {_HOW_TO_ADD}")


def _likeness(line: str, code: str) -> float:
    return SequenceMatcher(None, line.strip(), code.strip()).ratio()


def _likeliest_file(part: Part, given: dict[int, list[str]]) -> str:
    """The title's. Else the one whose lines are most like these, or the one that is mentioned."""
    likeness: dict[str, float] = {}
    for name in files_for(part.shown, part.title):
        lines = lines_of(part.shown.text(name))
        if 0 < min(given) <= max(given) <= len(lines):
            likeness[name] = sum(_likeness(lines[n - 1], codes[0]) for n, codes in given.items())
    if not likeness:
        raise EditRejected(f"There is no line {max(given) if min(given) else 0} to replace.")
    best, *others = sorted(likeness, key=lambda name: -likeness[name])
    is_clear = not others or likeness[best] >= max(likeness[others[0]] + 0.1, len(given) / 3)
    mentioned = files_called(part.shown, part.mention) if part.mention else []
    meant = [name for name in mentioned if name in likeness and name not in part.shown.locked]
    if is_clear and (best in meant or not meant):
        return best
    if is_clear or len(meant) != 1:
        raise EditRejected("It does not name the file of its numbered lines, on a line of its own.")
    return meant[0]
