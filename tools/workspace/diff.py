"""The difference between two workspaces: for people to read, and for `git apply`."""

import base64
import difflib
import hashlib
import string
import zlib
from collections.abc import Iterator

from ..bytes_as_text import as_text, spelt_out
from .workspace import Workspace, lines_of

_NO_NEWLINE = "\n\\ No newline at end of file\n"
# In git's binary form, a letter gives the length of each line.
_LENGTHS = string.ascii_uppercase + string.ascii_lowercase


def readable_diff(before: Workspace, after: Workspace) -> str:
    """Of the files as a model is shown them, whatever their encoding and line ends."""

    def texts(name: str) -> list[str | None]:
        return [each.text(name) if name in each.files else None for each in (before, after)]

    return "".join(spelt_out(_hunks(name, *texts(name))) for name in after.changes_since(before))


def git_diff(before: Workspace, after: Workspace, prefix: str = "") -> str:
    """Of the bytes. `prefix` leads from the top of the repository to the workspace."""
    return "".join(
        part
        for name in after.changes_since(before)
        for part in _for_git(prefix + name, before.files.get(name), after.files.get(name))
    )


def _for_git(name: str, old: bytes | None, new: bytes | None) -> Iterator[str]:
    yield f"diff --git a/{name} b/{name}\n"
    if old is None or new is None:
        yield f"{'new' if old is None else 'deleted'} file mode 100644\n"
    hunks = _hunks(name, *(None if data is None else as_text(data) for data in (old, new)))
    if spelt_out(hunks) == hunks and "\0" not in hunks:
        yield hunks
        return
    # The diff is handed on as text, so lines that are not UTF-8 need the binary form.
    yield f"index {_object_name(old)}..{_object_name(new)}\n"
    yield f"GIT binary patch\nliteral {len(new or b'')}\n"
    packed = zlib.compress(new or b"")
    for start in range(0, len(packed), len(_LENGTHS)):
        line = packed[start : start + len(_LENGTHS)]
        yield f"{_LENGTHS[len(line) - 1]}{base64.b85encode(line, pad=True).decode()}\n"
    yield "\n"


def _hunks(name: str, old: str | None, new: str | None) -> str:
    name += "\t" if " " in name else ""
    labels = (
        "/dev/null" if old is None else f"a/{name}",
        "/dev/null" if new is None else f"b/{name}",
    )
    lines = difflib.unified_diff(lines_of(old or ""), lines_of(new or ""), *labels)
    return "".join(line if line.endswith("\n") else line + _NO_NEWLINE for line in lines)


def _object_name(data: bytes | None) -> str:
    if data is None:
        return "0" * 40
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest()
