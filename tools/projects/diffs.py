"""A project's attempt is its diff against the original. This makes one, and reads it back."""

import base64
import codecs
import hashlib
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from ..errors import InputError

_CONTEXT = 3
_NO_NEWLINE = "\\ No newline at end of file\n"
_HUNK = re.compile(r"@@ -(\d+),(\d+) \+\d+,(\d+) @@\n")
_Change = tuple[int, int, int, int]  # Old lines from and to, and the new ones in their place.


def is_diff(program: str) -> bool:
    """Whether an attempt is a project's."""
    return program.startswith("--- a/")


def unified(name: str, old: str, new: str) -> str:
    """With no `diff --git` line, so that git takes its paths from the folder that it is run in."""
    before, after = _lines(old), _lines(new)
    hunks: list[list[_Change]] = []
    for change in _changes(before, after):
        if not hunks or change[0] - hunks[-1][-1][1] > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(change)
    end = "\t" * (" " in name)
    header = f"--- a/{name}{end}\n+++ b/{name}{end}\n" * bool(hunks)
    return header + "".join(_hunk(each, before, after) for each in hunks)


def patched(texts: Mapping[str, str], diff: str) -> dict[str, str]:
    """The new text of each file that one of our own diffs changes."""
    changed: dict[str, list[str]] = {}
    lines, name, shift = iter(_lines(diff.replace(f"\n{_NO_NEWLINE}", "\0\n"))), "", 0
    for line in lines:
        if line.startswith("+++ b/") and (name := line[6:].rstrip("\t\n")) in texts:
            changed[name], shift = _lines(texts[name]), 0
        elif (hunk := _HUNK.fullmatch(line)) and name in changed:
            start, olds, news = map(int, hunk.groups())
            old, new = list[str](), list[str]()
            while (len(old) < olds or len(new) < news) and (line := next(lines, "")):
                old += [line[1:].removesuffix("\0\n")] * (line[0] != "+")
                new += [line[1:].removesuffix("\0\n")] * (line[0] != "-")
            start += shift - bool(olds)
            if changed[name][start : start + olds] != old:
                raise InputError(f"The earlier changes no longer fit {name}.")
            changed[name][start : start + olds] = new
            shift += news - olds
        elif not line.startswith("--- a/"):
            raise InputError("The earlier changes are not a diff of files that may be edited.")
    return {name: "".join(lines) for name, lines in changed.items()}


def as_saved(data: bytes, old: str, new: str) -> bytes:
    """`new` in the form of the file `data`, whose text is `old`. Other lines keep every byte."""
    mark = codecs.BOM_UTF8 * data.startswith(codecs.BOM_UTF8)
    saved, after = data.removeprefix(mark).splitlines(keepends=True), _lines(new)
    endings = [line[len(line.rstrip(b"\r\n")) :] for line in saved]
    usual = next(filter(None, endings), b"\n")
    encoding = "utf-8" if _is_utf8(data) else "windows-1252"
    for start, end, first, last in reversed(list(_changes(_lines(old), after))):
        ending = b"".join(endings[start : start + 1]) or usual
        saved[start:end] = (_encoded(x, encoding).replace(b"\n", ending) for x in after[first:last])
    return mark + b"".join(saved)


def for_git(name: str, old: bytes, new: bytes) -> str:
    """A diff of the bytes. Where its lines are not UTF-8, it is in git's binary form."""
    text = unified(name, old.decode(errors="surrogateescape"), new.decode(errors="surrogateescape"))
    if _is_utf8(text.encode(errors="surrogateescape")):
        return text
    packed, letters = zlib.compress(new), "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
    parts = (packed[at : at + len(letters)] for at in range(0, len(packed), len(letters)))
    body = "".join(
        f"{letters[len(p) - 1]}{base64.b85encode(p, pad=True).decode()}\n" for p in parts
    )
    ids = (hashlib.sha1(b"blob %d\0%s" % (len(each), each)).hexdigest() for each in (old, new))
    header = f"diff --git a/{name} b/{name}\nindex {'..'.join(ids)}\n"
    return f"{header}GIT binary patch\nliteral {len(new)}\n{body}\n"


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _changes(old: Sequence[str], new: Sequence[str]) -> Iterator[_Change]:
    """The equal ends are set aside first, so that a small edit of a large file is quick."""
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)
    middles = old[head : len(old) - tail], new[head : len(new) - tail]
    for kind, start, end, first, last in SequenceMatcher(None, *middles).get_opcodes():
        if kind != "equal":
            yield head + start, head + end, head + first, head + last


def _hunk(changes: Sequence[_Change], old: Sequence[str], new: Sequence[str]) -> str:
    start, end = max(0, changes[0][0] - _CONTEXT), min(len(old), changes[-1][1] + _CONTEXT)
    first, last = start + changes[0][2] - changes[0][0], end + changes[-1][3] - changes[-1][1]
    marked, position = list[str](), start
    for begin, stop, new_begin, new_stop in changes:
        marked += (f" {line}" for line in old[position:begin])
        marked += (f"-{line}" for line in old[begin:stop])
        marked += (f"+{line}" for line in new[new_begin:new_stop])
        position = stop
    marked += (f" {line}" for line in old[position:end])
    body = "".join(line if line.endswith("\n") else f"{line}\n{_NO_NEWLINE}" for line in marked)
    spans = f"-{start + (end > start)},{end - start} +{first + (last > first)},{last - first}"
    return f"@@ {spans} @@\n{body}"


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def _encoded(line: str, encoding: str) -> bytes:
    try:
        return line.encode(encoding)
    except UnicodeEncodeError:
        return line.encode(errors="replace")
