"""The envelope of Codex's `apply_patch`. Its hunks are those of a unified diff."""

import re

from ..workspace import Edit, EditRejected, Workspace
from . import Part
from .unified_diff import file_edits

SPAN = re.compile(
    r"\*\*\* Begin Patch.*(?:\n(?!\*\*\* End Patch|```).*)*(?P<closed>\n\*\*\* End Patch.*)?"
)
_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: *(.+)\n?(?:\*\*\* Move to: *(.+)\n?)?", re.M)
_ENDS = re.compile(r"^\*\*\* End (?:Patch|of File).*\n?", re.M)


def edits(part: Part, workspace: Workspace) -> list[Edit]:
    opening, *files = _FILE.split(_ENDS.sub("", part.text))
    if not files or opening.partition("\n")[2].strip():
        raise EditRejected("A patch names each file first, as in `*** Update File: list.c`.")
    found: list[Edit] = []
    for action, name, moved, hunks in zip(*(files[n::4] for n in range(4)), strict=True):
        old = "/dev/null" if action == "Add" else name.strip()
        new = "/dev/null" if action == "Delete" else (moved or name).strip()
        found += file_edits(part, workspace, old, new, hunks)
    return found
