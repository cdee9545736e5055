"""Edits that quote the old text beside the new: unified diffs, and search and replace."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..syntax.lexer import places_of, scan, tokens
from ..syntax.tree import spliced
from ..text import clip

_SEARCH = re.compile(r"^[ \t]*<{4,} *SEARCH.*\n", re.MULTILINE)
_DIVIDER = re.compile(r"^[ \t]*={4,}[ \t]*\n", re.MULTILINE)
_REPLACE = re.compile(r"^[ \t]*>{4,} *REPLACE.*", re.MULTILINE)
PATH = re.compile(r"(?<![\w./-])[\w./-]*(?:\w\.[A-Za-z]\w*|[Mm]akefile)\b")
_DIFF_START = re.compile(r"^(?:@@.*@@|--- .*\n\+\+\+ |```(?:diff|patch|udiff)\b)", re.MULTILINE)


class EditRejected(Exception):
    """An edit that has no certain place, or is not allowed. The message is for the model."""


@dataclass(frozen=True)
class Patch:
    """`line` is where a diff says that `old` starts; it only chooses among equal places."""

    old: str
    new: str
    file: str = ""
    line: int = 0

    def apply(self, source: str) -> str:
        """The old text is matched by its tokens, since models retype its layout and comments."""
        if not tokens(self.old):
            return self._by_comment(source)
        places = places_of(self.old, source)
        if not places:
            raise EditRejected(f"{self._quoted} is not in the program.")
        if len(places) > 1:
            line = self.line and self.line + self.old.count("\n", 0, next(scan(self.old)).start())
            places = [place for place in places if source.count("\n", 0, place[0]) + 1 == line]
        if len(places) != 1:
            raise EditRejected(f"{self._quoted} stands in more than one place.")
        return spliced(source, self._whole_lines(source, *places[0]))

    def _whole_lines(self, source: str, start: int, end: int) -> tuple[int, int, str]:
        """Takes in the indentation, and the comments that the old text has at its ends."""
        own = list(scan(self.old))
        before, after = self.old[: own[0].start()].strip(), self.old[own[-1].end() :].strip()
        if before and (head := source[:start].rstrip()).endswith(before):
            start = len(head) - len(before)
        if after and (tail := source[end:].lstrip()).startswith(after):
            end = len(source) - len(tail) + len(after)
        line_start, new = source.rfind("\n", 0, start) + 1, self.new.strip("\n")
        if "//" in new.rpartition("\n")[2] and source[end:].partition("\n")[0].strip():
            new += "\n"  # Or the comment would swallow the rest of the line.
        return (start if source[line_start:start].strip() else line_start), end, new

    def _by_comment(self, source: str) -> str:
        old = self.old.strip()
        if source.count(old) != 1:
            raise EditRejected("It quotes no code of the program, so its place is not known.")
        return source.replace(old, self.new.strip("\n"))

    @property
    def _quoted(self) -> str:
        return f"The text `{clip(' '.join(self.old.split()), 120)}`"


def read_patches(answer: str) -> list[Patch]:
    """The edits of either form in a reply, fenced or not."""
    return list(_search_and_replace(answer)) or list(_hunks(answer))


def _search_and_replace(answer: str) -> Iterator[Patch]:
    before, *parts = _SEARCH.split(answer)
    file = ""
    for part in parts:
        file = "".join(PATH.findall("\n".join(before.rstrip().split("\n")[-2:]))[-1:]) or file
        edit, *rest = _REPLACE.split(part, 1)
        halves = _DIVIDER.split(edit, 1)
        if not rest or len(halves) != 2:
            raise EditRejected("A SEARCH block lacks its ======= or its >>>>>>> REPLACE line.")
        yield Patch(halves[0], halves[1], file)
        before = rest[0]


def _hunks(answer: str) -> Iterator[Patch]:
    """Models miscount a hunk's lines, so it runs to the next header, fence or line of prose."""
    start = _DIFF_START.search(answer)
    lines = answer[start.start() :].split("\n") if start else []
    file, line, inside, fenced = "", 0, False, False
    old, new = list[str](), list[str]()
    for text, following in zip([*lines, "```"], [*lines[1:], "", ""], strict=False):
        is_header = text.startswith("+++ ") or (text[:4], following[:4]) == ("--- ", "+++ ")
        opens = bool(_DIFF_START.match(text)) or text.startswith("@@") or is_header
        # Within a fence, a line with no mark is context that lost its space.
        is_body = text[:1] in "+- \\" or (
            fenced and not text.startswith(("```", "diff ", "index "))
        )
        if inside and is_body and not opens:
            code = text[1:] if text[:1] in "+- " else text
            old += [code] * (text[:1] not in ("+", "\\"))
            new += [code] * (text[:1] not in ("-", "\\"))
            continue
        if old != new:
            yield Patch("\n".join(old), "\n".join(new), file, line)
        old, new, inside = [], [], opens
        fenced = opens if text.startswith("```") else fenced
        file = "".join(PATH.findall(text)[:1]) if is_header else file
        line = int(at[1]) if (at := re.match(r"@@ -(\d{1,9})", text)) else 0
