"""The files that a model works on, and how a reply changes them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from .find import c_blocks, find_program, is_source_file, offered_blocks
from .merging import merged
from .outline import defined_names, definitions, functions
from .patches import Patch, Unplaced, read_patches
from .reply import Block, split_thinking
from .tokens import places_of, tokens

PROGRAM_FILE = "program.c"


@dataclass(frozen=True)
class File:
    """`name` is a path inside the workspace."""

    name: str
    text: str
    editable: bool = True


@dataclass(frozen=True)
class Workspace:
    """One program is a workspace of one file, into which a reply's several files are joined."""

    files: tuple[File, ...]

    @classmethod
    def of(cls, program: str | None) -> "Workspace":
        """A program, or with None the blank page for one."""
        return cls((File(PROGRAM_FILE, program or ""),))

    @property
    def program(self) -> str:
        """The text of the first file."""
        return self.files[0].text

    def apply(self, reply: str) -> "Workspace | None":
        """None if the reply holds no code. Raises `Unplaced` for an edit that has no sure place."""
        if len(self.files) == 1 and not self.program:
            return Workspace.of(program) if (program := find_program(reply)) else None
        workspace, edits = self, self._edits(reply)
        for edit in edits:
            workspace = workspace._edited(edit)
        return workspace if edits else None

    def _edits(self, reply: str) -> Sequence[Patch | list[Block]]:
        """A whole program outranks a patch beside it, which then only shows what has changed."""
        patches = read_patches(split_thinking(reply.replace("\r\n", "\n"))[0])
        if patches:
            blocks = [b for b in offered_blocks(reply) if _is_whole_program(b)]
            return [blocks] if blocks and not self._quotes(blocks[-1]) else patches
        blocks = [Block(reply, "c")] if is_source_file(reply) else offered_blocks(reply)
        code = [block for block in c_blocks(blocks) if self._is_top_level(block)]
        if not any(functions(block.code) and not self._quotes(block) for block in code):
            snippets = [b for b in blocks if b.label in ("", "c") and not functions(b.code)]
            if patches := list(self._old_then_new(snippets)):
                return patches
            loose = [b for b in snippets if b not in code and ";" in b.code and not self._quotes(b)]
            if loose:
                raise Unplaced("It gives loose statements, and not the code that they replace.")
        # An old version that is quoted for comparison must not undo the new one.
        changed = set[str]().union(*(functions(b.code) for b in code if not self._quotes(b)))
        code = [b for b in code if not (self._quotes(b) and changed & functions(b.code).keys())]
        if len(self.files) == 1:
            return [code] if code else []
        return [[block] for block in code]

    def _quotes(self, block: Block) -> bool:
        return any(places_of(block.code, file.text) for file in self.files)

    def _is_top_level(self, block: Block) -> bool:
        """Out of its function, a statement such as `int n;` looks like a global's definition."""
        known = set[str]().union(*(defined_names(file.text) for file in self.files))
        is_known = bool(definitions(block.code)) and defined_names(block.code) <= known
        opens_a_file = tokens(block.code)[:1] in (["#"], ["typedef"])
        return bool(functions(block.code) or block.file_name or opens_a_file or is_known)

    def _old_then_new(self, snippets: Sequence[Block]) -> Iterator[Patch]:
        for old, new in pairwise(snippets):
            if self._quotes(old) and not self._quotes(new) and {";", "{"} & {*tokens(new.code)}:
                yield Patch(old.code, new.code, old.file_name)

    def _edited(self, edit: Patch | list[Block]) -> "Workspace":
        file = self._file_for(edit)
        if not file.editable:
            raise Unplaced(f"{file.name} may not be changed.")
        text = edit.apply(file.text) if isinstance(edit, Patch) else merged(file.text, edit)
        return Workspace(tuple(replace(f, text=text) if f is file else f for f in self.files))

    def _file_for(self, edit: Patch | list[Block]) -> File:
        """The file that the edit names, or else the one that holds what it changes."""
        if len(self.files) == 1:
            return self.files[0]
        if name := edit.file if isinstance(edit, Patch) else edit[0].file_name:
            found = [f for f in self.files if f"/{name}".endswith(f"/{f.name}")]
            found = found or [f for f in self.files if f.name.endswith(f"/{name}")]
        elif isinstance(edit, Patch):
            found = [file for file in self.files if places_of(edit.old, file.text)]
        else:
            found = [f for f in self.files if defined_names(edit[0].code) & defined_names(f.text)]
        if len(found) != 1:
            raise Unplaced(f"It does not name one of {', '.join(f.name for f in self.files)}.")
        return found[0]


def _is_whole_program(block: Block) -> bool:
    has_marks = re.search(r"^(?:[+-]\s|@@|<<<<)", block.code, re.MULTILINE)
    return not has_marks and "#include" in block.code and "main" in functions(block.code)
