"""Gives each part of a reply to its format, and applies them all or none."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

from ..replies import Block, answer_of, is_source_file, split_code
from . import formats
from .formats import Part
from .workspace import EditRejected, Workspace

# One fence may hold several files, each under a comment with its name.
_SECTION = re.compile(r"^(?=(?://|/\*)[ \t*=-]*(?:[Ff]ile:\s*)?[\w./-]+\.[ch][ \t*/=-]*$)", re.M)
_FENCE = re.compile("```+")


def apply_reply(workspace: Workspace, reply: str, *, cut_off: bool = False) -> Workspace | None:
    """None if the reply holds no code. Raises `EditRejected` if any part of it does not fit."""
    parts = sorted(_parts(answer_of(reply), workspace), key=lambda each: each[1].start)
    if cut_off and parts and not parts[-1][1].closed:
        raise EditRejected("It was cut off in the middle of an edit. Send a shorter one.")
    has_code, waiting = False, list[tuple[int, ModuleType | None, Part]]()
    for number, (marked, part) in enumerate(parts, 1):
        try:
            if edited := _applied(workspace, marked, part):
                workspace, has_code = edited, True
        except EditRejected:
            waiting.append((number, marked, part))  # It may only foretell what a later part does.
    for number, marked, part in waiting:
        try:
            workspace = _applied(workspace, marked, part) or workspace
        except EditRejected as refusal:
            which = f"Part {number} of {len(parts)} did not fit. " if len(parts) > 1 else ""
            raise EditRejected(f"{which}{refusal}") from None
    return workspace if has_code or waiting else None


@cache
def _formats() -> list[ModuleType]:
    names = (each.name for each in iter_modules(formats.__path__))
    return [import_module(f"{formats.__name__}.{name}") for name in sorted(names)]


def _applied(workspace: Workspace, marked: ModuleType | None, part: Part) -> Workspace | None:
    claiming = (f for f in _formats() if hasattr(f, "claims") and f.claims(part, workspace))
    found = marked or next(claiming, None)
    return workspace.apply(found.edits(part, workspace)) if found else None


def _parts(answer: str, shown: Workspace) -> Iterator[tuple[ModuleType | None, Part]]:
    """The spans that a format's marks enclose, then the blocks of code in what is left."""
    spans = [(x, f) for f in _formats() if hasattr(f, "SPAN") for x in f.SPAN.finditer(answer)]
    rest, position, heading = list[str](), 0, ""
    block_ends = [0, *[each.end() for each in _FENCE.finditer(answer)][1::2]]
    for span, found in sorted(spans, key=lambda each: each[0].start()):
        if span.start() >= position:
            between = answer[position : span.start()]
            block_end = block_ends[bisect(block_ends, span.start()) - 1]
            above = formats.heading_in(answer[max(position, block_end) : span.start()])
            heading = above if formats.PATH.search(above) else heading
            closed = span.end() < len(answer.rstrip()) or bool(span.groupdict().get("closed"))
            yield found, Part(span[0], shown, span.start(), heading, closed=closed)
            rest += [between, re.sub(r"[^\n]", " ", span[0])]
            position = span.end()
    previous = "", ""
    is_bare = not spans and is_source_file(answer)
    remainder = "".join([*rest, answer[position:]])
    for block in [Block(answer, "c")] if is_bare else split_code(remainder)[1]:
        part = Part("", shown, block.start, block.heading, block.label, block.closed, *previous)
        for section in filter(str.strip, _SECTION.split(block.code)):
            title = section.partition("\n")[0] if _SECTION.match(section) else ""
            # Such a comment is the file's own if the file opens with it already.
            is_own = not title or any(text.startswith(title) for _, text in shown.sources(title))
            code = section if is_own else section.partition("\n")[2]
            yield None, replace(part, text=code.strip("\n"), heading=title or block.heading)
        previous = block.code, block.heading
