"""A project's suspect statements, each after the code that leads up to it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from ..results import Place
from ..syntax.lexer import tokens
from ..syntax.outline import functions
from ..workspace.workspace import Workspace
from .editable import included

_LINES_BEFORE, _LINES_OF_A_STATEMENT = 14, 4
# In characters. After a page, the code starts afresh, so that it fits a small context.
_PAGE, _LONGEST_LEAD, _LONGEST_STATEMENT = 5000, 2000, 600


class Statement(NamedTuple):
    """It spans `start` to `end` of `source`, which is its file followed by that file's headers."""

    file: str
    source: str
    start: int
    end: int
    before: str
    rank: int  # Among the suspects, of which 0 is the worst.


def statements(workspace: Workspace, ranks: Sequence[tuple[int, Place]]) -> Iterator[Statement]:
    """In the order of the text. Each `before` goes on from the last, for the server's cache."""
    shown = ""
    for file in sorted({place.file for _, place in ranks}):
        own, end = workspace.text(file), 0
        source = "\n".join([own, *_headers(workspace, file)])
        starts = [0, *(each.end() for each in re.finditer(r"\n|\Z", own))]
        for line, rank in sorted((place.line, n) for n, place in ranks if place.file == file):
            start = starts[min(line, len(starts)) - 1]
            function = next((f for f in functions(own).values() if f.body <= start < f.end), None)
            later = starts[line : line + _LINES_OF_A_STATEMENT] or [start]
            stop = next((n for n in later if _is_whole(own[start:n])), later[0])
            if not function or start < end or stop - start > _LONGEST_STATEMENT:
                continue
            if len(shown) > _PAGE:
                shown, end = "", 0
            if end <= function.start:
                shown += "\n/* ... */\n}\n\n" * bool(shown) + own[function.start : function.body]
                end = function.body
            first = max(starts[max(line - 1 - _LINES_BEFORE, 0)], end, start - _LONGEST_LEAD)
            shown += "\n/* ... */\n" * (first > end) + own[first:start]
            yield Statement(file, source, start, end := stop, shown, rank)
            shown += own[start:end]


def _headers(workspace: Workspace, file: str) -> list[str]:
    wanted = included(workspace.text(file)) - {PurePosixPath(file).name}
    return [workspace.text(n) for n in workspace.editable if PurePosixPath(n).name in wanted]


def _is_whole(code: str) -> bool:
    found = tokens(code)
    return found.count("(") <= found.count(")") and found[-1:] in ([";"], ["{"], ["}"], [")"])
