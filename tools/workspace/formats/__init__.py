"""The ways in which a model writes an edit. Each module in this folder is one.

A format has `edits(part, workspace)`, which returns a list of `Edit` or raises `EditRejected`. One
with marks of its own has a pattern `SPAN` that finds them anywhere in a reply. Any other has
`claims(part, workspace)`, and is offered each block of code that is left.
"""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from ..workspace import Workspace

PATH = re.compile(r"(?<![\w./-])[\w./-]*(?:\w\.[A-Za-z]\w*|[Mm]akefile)\b")
# A line that only names a file, as in "**src/list.c**" or "Updated Makefile:".
_WORDS_OF_A_TITLE = 3
_BARE_TITLE = re.compile(r"(?![-*] ).*\w\.[ch][`*: ]*")
_ANNOUNCEMENT = re.compile(
    r"(?i)\b(?:create|new (?:file|header))(?: (?:an?|the|new|file|header|source|called|named))*"
    r"\W+[\w./-]+\.[ch]\b"
)
_OTHER_LANGUAGES = {"sh", "bash", "shell", "console", "make", "makefile", "cmake", "python", "json"}


def heading_in(prose: str) -> str:
    """Its last two lines, of which one may be a fence. If they name no file, its last title."""
    lines = [*filter(str.strip, prose.split("\n"))]
    titles = [line for line in lines if _BARE_TITLE.fullmatch(line) and _is_title(line)]
    return "\n".join(lines[-2:] if any(map(PATH.search, lines[-2:])) else titles[-1:])


def _is_title(line: str) -> bool:
    is_short = len(re.findall(r"\w[\w./-]*", line)) <= _WORDS_OF_A_TITLE
    return is_short or bool(_ANNOUNCEMENT.search(line))


@dataclass(frozen=True)
class Part:
    """A span of a reply. `shown` is the workspace before any of the reply was applied."""

    text: str
    shown: Workspace
    start: int = 0
    heading: str = ""  # The line above it, and its fence's label.
    label: str = ""
    closed: bool = True
    previous: str = ""  # The block of code before it.
    previous_heading: str = ""

    @property
    def title(self) -> str:
        """The file that it is headed with."""
        name, line = self._naming
        return name if _is_title(line) else ""

    @property
    def mention(self) -> str:
        """The file that the line above it names, if only in passing."""
        return self._naming[0]

    @property
    def may_be_c(self) -> bool:
        has_c = re.search(r"[;{}]|^\s*#\s*[a-z]", self.text, re.M)
        return self.label not in _OTHER_LANGUAGES and bool(has_c)

    def line_now(self, workspace: Workspace, name: str, line: int) -> int:
        """Where a line that the model counted stands, once earlier parts have been applied."""
        then, now = self.shown.text(name), workspace.text(name)
        if then == now or not line:
            return line
        blocks = SequenceMatcher(None, then.split("\n"), now.split("\n")).get_matching_blocks()
        return next((line - old + new for old, new, size in blocks if old < line <= old + size), 0)

    @property
    def _naming(self) -> tuple[str, str]:
        lines = [line for line in self.heading.split("\n")[::-1] if PATH.search(line)]
        # In "```makefile" the label is the language, unless nothing else names a file.
        for line in sorted(lines, key=lambda line: line.strip("`").lower() == "makefile"):
            made = _ANNOUNCEMENT.search(line)
            name = PATH.findall(made[0] if made else line)[-1]
            # `node.next` looks like a file's name too.
            if name.endswith((".c", ".h")) or "/" in name or self._is_known(name):
                return name, line
        return "", ""

    def _is_known(self, name: str) -> bool:
        is_build_file = re.fullmatch(r"(?i:makefile)|.*\.(?:mk|txt|build|sh|am|ac)", name)
        return bool(is_build_file) or any(f"/{n}".endswith(f"/{name}") for n in self.shown.files)
