"""Named files as bytes, and the edits that change them."""

import codecs
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise

from ..bytes_as_text import LONE_BYTE, as_bytes, as_text, spelt_out
from ..syntax.tree import spliced

# Each file that differs from where the work began, by `as_text`. A removed one is None.
Changes = dict[str, str | None]

_NEW_NAME = re.compile(r"(?:\w[\w.+ -]{0,99}/){0,16}\w[\w.+-]{0,99}\.[ch]")
_UNREADABLE = re.compile(f"{LONE_BYTE.pattern}+")


class EditRejected(Exception):
    """An edit has no certain place, or is not allowed. The message is for the model."""


@dataclass(frozen=True)
class Edit:
    """Puts `new` for the `old` at offset `start` of the file's text.

    With no `old` the file is made, and with no `new` it is removed.
    """

    file: str
    old: str | None
    new: str | None
    start: int = 0
    renamed_to: str = ""


@dataclass(frozen=True)
class Workspace:
    """One program is a workspace of one file. Any file but the `locked` ones may be edited."""

    files: Mapping[str, bytes]
    locked: frozenset[str] = frozenset()

    @property
    def editable(self) -> list[str]:
        return [name for name in self.files if name not in self.locked]

    def text(self, name: str) -> str:
        """The file with `\\n` line ends and no byte order mark. A missing file is empty."""
        return _text(self.files.get(name, b""))

    def sources(self, holding: str = "") -> Iterator[tuple[str, str]]:
        """The name and text of each C source and header that has this word somewhere."""
        word = as_bytes(holding)
        return ((n, _text(data)) for n, data in self.files.items() if is_c(n) and word in data)

    def apply(self, edits: Sequence[Edit]) -> "Workspace":
        """The workspace after all the edits, whose offsets count in this one. Or `EditRejected`."""
        files, by_file = dict(self.files), dict[str, list[Edit]]()
        for edit in edits:
            if edit.old != edit.new or edit.renamed_to:
                by_file.setdefault(edit.file, []).append(edit)
        for name, own in by_file.items():
            if name in self.locked:
                raise EditRejected(f"{name} may not be changed.")
            if name not in files:
                _refuse_to_make(name, files)
            files[name] = _saved(files.get(name, b""), self._edited(name, own))
            if any(edit.new is None for edit in own):
                del files[name]
            elif renamed := "".join(edit.renamed_to for edit in own[-1:]):
                _refuse_to_make(renamed, files)
                files[renamed] = files.pop(name)
        return Workspace(files, self.locked)

    def rewritten(self, name: str, text: str) -> Edit:
        """The edit that gives a file, new or not, this whole text."""
        return Edit(name, self.text(name) if name in self.files else None, text)

    def changes_since(self, start: "Workspace") -> Changes:
        changed = {n: as_text(data) for n, data in self.files.items() if data != start.files.get(n)}
        return changed | dict.fromkeys(sorted(start.files.keys() - self.files.keys()))

    def with_changes(self, changes: Mapping[str, str | None]) -> "Workspace":
        kept = {name: data for name, data in self.files.items() if name not in changes}
        new = {name: as_bytes(text) for name, text in changes.items() if text is not None}
        return Workspace(dict(sorted((kept | new).items())), self.locked)

    def _edited(self, name: str, edits: list[Edit]) -> str:
        text = self.text(name)
        spans = [(e.start, e.start + len(e.old or ""), e.new or "") for e in edits]
        spans.sort(key=lambda span: span[:2])
        if any(a[1] > b[0] for a, b in pairwise(spans)):
            raise EditRejected(f"Two of its changes to {name} overlap.")
        if not all(text.startswith(edit.old or "", edit.start) for edit in edits):
            raise EditRejected(f"{name} does not hold the text that it replaces.")
        return spliced(text, *((start, end, unspelt(new, text)) for start, end, new in spans))


def is_c(name: str) -> bool:
    return name.endswith((".c", ".h"))


def unspelt(typed: str, source: str) -> str:
    """A model is shown bytes that are not UTF-8 as `\\xe9`. Typed back, they are those bytes."""
    if "\\x" in typed:
        for run in sorted(set(_UNREADABLE.findall(source)), key=len, reverse=True):
            if spelt_out(run) not in source:
                typed = typed.replace(spelt_out(run), run)
    return typed


def lines_of(text: str) -> list[str]:
    """With their ends. Unlike `splitlines`, it does not break at a form feed or U+2028."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _refuse_to_make(name: str, files: Mapping[str, bytes]) -> None:
    if not _NEW_NAME.fullmatch(name):
        raise EditRejected(f"{name} cannot be made: a new file is a .c or .h inside the project.")
    for other in files:
        if f"{name}/".lower().startswith(f"{other}/".lower()) or other.startswith(f"{name}/"):
            raise EditRejected(f"{name} cannot be made, since there is a {other}.")


@lru_cache(maxsize=2**15)
def _text(data: bytes) -> str:
    return as_text(data.removeprefix(codecs.BOM_UTF8)).replace("\r\n", "\n").replace("\r", "\n")


def _saved(data: bytes, text: str) -> bytes:
    """`text` in the form of the file `data`. A new line ends as the one that it replaces did."""
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    if b"\r" not in data:
        return mark + as_bytes(text)
    saved, new = data.removeprefix(mark).splitlines(keepends=True), lines_of(text)
    endings = [line[len(line.rstrip(b"\r\n")) :] for line in saved]
    changes = SequenceMatcher(None, lines_of(_text(data)), new).get_opcodes()
    for kind, start, end, first, last in reversed(changes):
        if kind != "equal":
            ending = b"".join(endings[start : start + 1]) or endings[0]
            saved[start:end] = (as_bytes(line).replace(b"\n", ending) for line in new[first:last])
    return mark + b"".join(saved)
