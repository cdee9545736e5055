"""Lines from within a function: after the ones that they replace, or between unchanged ones."""

import re

from ...syntax.lexer import places_of, tokens
from ..locating import files_for, is_quoted, nearest_lines, replacement
from ..omissions import commented, omissions
from ..workspace import Edit, EditRejected, Workspace
from . import Part, whole_file, whole_function

# An excerpt that would remove more lines than this has more likely been put in the wrong place.
_MOST_LINES_LOST = 3
# The words above a block: it replaces the one before, goes beside it, or only shows a call.
_REPLACES = re.compile(
    r"(?im)^\W*(?:(?:change|replace) \w+ )?(?:with|to|by|becomes|should be)(?: this)?\W*$"
)
_ADDS = re.compile(r"(?i)\b(?:add|insert|append)\b")
_BESIDE = re.compile(r"(?im)\b(?:after|below|before|above) \w|^\W*(?:after|and add|add)\W*$")
_USAGE = re.compile(r"(?im)\bexample (?:usage|call)|^\W*usage\W*$|\bcan (?:now )?(?:call|use) it\b")


def claims(part: Part, workspace: Workspace) -> bool:
    others = (each.claims(part, workspace) for each in (whole_file, whole_function))
    is_code = part.label in ("", "c", "h", "cpp", "c++") and (part.label or _ends_as_c(part.text))
    is_c = part.may_be_c or (part.label == "c" and part.previous and _REPLACES.search(part.heading))
    return bool(is_code and is_c) and not _USAGE.search(part.heading) and not any(others)


def edits(part: Part, workspace: Workspace) -> list[Edit]:
    code = commented(part.text)
    for start, end in reversed(omissions(code, "")):
        if not tokens(code[:start]) or not tokens(code[end:]):
            code = code[:start] + code[end:]
    code = code.strip("\n").rstrip()
    is_old = is_quoted(workspace, code) or is_quoted(part.shown, code)
    if _replaces_the_previous(part, workspace, is_old):
        return replacement(workspace, "", part.previous, code)
    # A faulty line may be quoted with a remark, and then be mended by another part.
    if is_old or not tokens(code) or (_has(part.shown, code) and not _has(workspace, code)):
        return []
    names = [n for n in files_for(workspace, part.title) if n not in workspace.locked]
    found = [(name, *span) for name in names for span in _between_ends(code, workspace.text(name))]
    if len(found) != 1 or omissions(code, workspace.text(found[0][0])):
        raise EditRejected(
            "It gives loose statements, and not the code that they replace. "
            + nearest_lines(workspace, names, code)
        )
    name, start, end = found[0]
    source = workspace.text(name)
    old, line = source[start:end], source.count("\n", 0, start) + 1
    margin = code[: len(code) - len(code.lstrip(" \t"))]
    return replacement(workspace, name, _as_typed(old, source, start, margin), code, line)


def _ends_as_c(text: str) -> bool:
    return any(line.rstrip().endswith((";", "{", "}")) for line in text.split("\n"))


def _replaces_the_previous(part: Part, workspace: Workspace, is_old: bool) -> bool:
    """A whole function that is quoted is not what a line or two replaces."""
    old, new = part.previous, part.text
    if not (tokens(old) and is_quoted(workspace, old)):
        return False
    if is_old and not (_REPLACES.search(part.heading) and is_quoted(part.shown, old)):
        return False
    is_beside = _BESIDE.search(f"{part.previous_heading}\n{part.heading}")
    is_added = is_beside and _ADDS.search(part.heading) and not places_of(old, new)
    return not is_added and old.count("\n") <= new.count("\n") + _MOST_LINES_LOST


def _has(workspace: Workspace, code: str) -> bool:
    return any(places_of(code, text) for _, text in workspace.sources(max(tokens(code), key=len)))


def _between_ends(code: str, source: str) -> list[tuple[int, int]]:
    """Each stretch of about its length that opens and closes with its first and last lines."""
    lines = [line for line in code.split("\n") if tokens(line)]
    if len(lines) < 3 or not all(word in source for word in tokens(lines[0] + lines[-1])):
        return []
    depth = tokens(code).count("{") - tokens(code).count("}")
    return [
        (start, end)
        for start, opened in places_of(lines[0], source)
        for closes, end in places_of(lines[-1], source[: opened + 2 * len(code) + 400])
        if closes >= opened
        and (old := source[start:end]).count("\n") <= code.count("\n") + _MOST_LINES_LOST
        and tokens(old).count("{") - tokens(old).count("}") == depth
    ]


def _as_typed(old: str, source: str, start: int, margin: str) -> str:
    """With the indentation that the excerpt has, so that its unchanged lines compare equal."""
    indent = source[source.rfind("\n", 0, start) + 1 : start]
    lost = indent.removesuffix(margin) if indent.isspace() else ""
    return "\n".join(line.removeprefix(lost) for line in f"{lost}{margin}{old}".split("\n"))
