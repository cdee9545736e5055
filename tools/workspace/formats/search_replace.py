"""SEARCH and REPLACE blocks, with the markers of aider, Cline or Roo."""

import re

from ...syntax.lexer import places_of
from ..locating import files_called, is_restated, replacement
from ..workspace import Edit, EditRejected, Workspace
from . import Part

_OPENING = r"^[ \t]*(?:<{3,}|-{3,}) *SEARCH\b.*"
_CLOSING = r"^[ \t]*(?:>{3,}|\+{3,}) *REPLACE\b.*"
SPAN = re.compile(rf"{_OPENING}(?:\n(?!{_OPENING}|{_CLOSING}).*)*(?P<closed>\n{_CLOSING})?", re.M)
_DIVIDER = re.compile(r"^[ \t]*={3,}[ \t]*\n", re.M)
_START_LINE = re.compile(r"(?::start_line: *(\d{1,9}) *\n(?::end_line:.*\n)?)?(?:-{5,} *\n)?")
_FENCE = re.compile(r"^```.*\n", re.M)


def edits(part: Part, workspace: Workspace) -> list[Edit]:
    """An empty search makes a file."""
    body, *closing = re.split(_CLOSING, part.text.partition("\n")[2], flags=re.M)
    hint = _START_LINE.match(body)
    assert hint
    bare = _FENCE.sub("", body[hint.end() :])
    halves = [half.removesuffix("\n") for half in _DIVIDER.split(bare)]
    if not closing or len(halves) != 2:
        raise EditRejected("A SEARCH block needs one ======= line, and then a REPLACE line.")
    (old, new), name = halves, part.mention
    known = files_called(workspace, name) if name else []
    if name and not known and not old.strip():
        return [Edit(name, None, f"{new}\n")]
    line = part.line_now(workspace, "".join(known[:1]), int(hint[1] or 0))
    texts = map(part.shown.text, known)
    is_meant = part.title or any(old.strip() in text or places_of(old, text) for text in texts)
    name = name if is_meant else ""
    is_done = is_restated(part.shown, workspace, name, old, new)
    return [] if is_done else replacement(workspace, name, old, new, line)
