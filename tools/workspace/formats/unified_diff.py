"""Unified diffs, as git writes them and as models do: with wrong counts, or with no header."""

import textwrap
from collections.abc import Iterator

import regex

from ..locating import files_for, is_restated, only, replacement
from ..workspace import Edit, EditRejected, Workspace
from . import Part

_HEADER = r"diff --git |--- .*\n *\+\+\+ |@@(?: |$)"
_GIT = r"diff --git |index |(?:new|deleted) file mode|(?:old|new) mode|similarity index|rename "
# Within a fence, a line with no mark is context that lost its space.
SPAN = regex.compile(
    rf"^(?:(?<=```(?:u?diff|patch) *\n)|(?<=```.*\n)(?= *(?:{_HEADER})))"
    r"(?:(?! *```|.*SEARCH *$|\*\*\* Begin Patch).*\n)++(?= *```)"
    rf"|^(?={_HEADER})(?:(?:[-+ @\\]|{_GIT}).*(?:\n|\Z)"
    r"|\n(?!- [A-Z*`])(?=[-+ @\\]\S?.*\n[-+ @\\]))++",
    regex.MULTILINE,
)
_FILE = regex.compile(
    r"^(?=diff --git )|(?<!^diff --git .*\n(?:\w.*\n)*)^(?=--- .*\n\+\+\+ )", regex.M
)
_NAMES = regex.compile(r"^--- (?:a/)?([^\t\n]+).*\n\+\+\+ (?:b/)?([^\t\n]+).*\n?", regex.M)
_GIT_NAMES = regex.compile(rf"diff --git a/(.+) b/(.+)\n?((?:(?:{_GIT}).*\n?)*)")
_HUNK = regex.compile(r"^(@@.*)\n?", regex.M)
_NOWHERE = "/dev/null"


def edits(part: Part, workspace: Workspace) -> list[Edit]:
    text = textwrap.dedent(part.text) if regex.match(rf" +(?:{_HEADER})", part.text) else part.text
    found: list[Edit] = []
    for section in filter(str.strip, _FILE.split(text)):
        old = new = part.title
        if git := _GIT_NAMES.match(section):
            old = _NOWHERE if "new file" in git[3] else git[1]
            new, section = _NOWHERE if "deleted file" in git[3] else git[2], section[git.end() :]
        if names := _NAMES.match(section):
            old, new, section = names[1].strip(), names[2].strip(), section[names.end() :]
        # Without git's word for it, two names are only those of the old and the new version.
        renames = bool(git and "rename" in git[3])
        if not renames and _NOWHERE not in (old, new):
            old = new = old if old in workspace.files else new
        found += file_edits(part, workspace, old, new, section)
    return found


def file_edits(part: Part, workspace: Workspace, old: str, new: str, hunks: str) -> Iterator[Edit]:
    """What the hunks do to one file. A file that is made or removed has /dev/null for one name."""
    if old == _NOWHERE:
        text = "".join(f"{after}\n" for _, _, after in _hunks(hunks))
        text = text.removesuffix("\n") if "\n\\ No newline" in hunks else text
        if workspace.text(new).strip() not in ("", text.strip()):
            raise EditRejected(f"{new} cannot be made, since it is there already.")
        yield workspace.rewritten(new, text)
        return
    if new == _NOWHERE:
        name = only(files_for(workspace, old), "The file to remove")
        yield Edit(name, workspace.text(name), None)
        return
    for head, before, after in _hunks(hunks):
        numbers, _, under = head[2:].rpartition("@@")
        start = regex.match(r" *-(\d{1,9})", numbers or under)
        line = part.line_now(workspace, old, int(start[1])) if start else 0
        if not is_restated(part.shown, workspace, old, before, after):
            yield from replacement(workspace, old, before, after, line, under) * (before != after)
    if new != old:
        yield Edit(only(files_for(workspace, old), "The file to rename"), "", "", renamed_to=new)


def _hunks(text: str) -> Iterator[tuple[str, str, str]]:
    """Each one's header, old text and new. Models miscount, so a hunk runs to the next header."""
    pieces = ["", *_HUNK.split(text)]
    for head, body in zip(pieces[::2], pieces[1::2], strict=True):
        lines = [line for line in body.rstrip("\n").split("\n") if not line.startswith("\\ No")]
        old, new = (
            [line[1:] if line[:1] in "+- " else line for line in lines if line[:1] != other]
            for other in "+-"
        )
        if body.strip():
            yield head, "\n".join(old), "\n".join(new)
