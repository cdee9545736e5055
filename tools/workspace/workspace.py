"""The files that a model works on, and how a reply changes them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ..replies import Block, c_blocks, split_thinking
from ..syntax.lexer import tokens
from ..syntax.outline import functions
from .files import File
from .find import find_program, is_source_file, offered_blocks
from .merging import merged
from .patches import EditRejected, Patch, read_patches
from .placing import is_quoted, is_top_level, place_blocks, place_patch

PROGRAM_FILE = "program.c"


@dataclass(frozen=True)
class Workspace:
    """One program is a workspace of one file, which `joins` the several files of a reply."""

    files: tuple[File, ...]
    joins: bool = False

    @classmethod
    def of(cls, program: str | None) -> "Workspace":
        """A program, or with None an empty file for one."""
        return cls((File(PROGRAM_FILE, program or ""),), joins=True)

    @property
    def program(self) -> str:
        """The text of the first file."""
        return self.files[0].text

    def with_texts(self, texts: dict[str, str]) -> "Workspace":
        """The same files, of which those named have new texts."""
        files = (replace(f, text=texts[f.name]) if f.name in texts else f for f in self.files)
        return replace(self, files=tuple(files))

    def apply(self, reply: str) -> "Workspace | None":
        """None if the reply holds no code. Raises `EditRejected` for an edit with no sure place."""
        if self.joins and not self.program:
            return Workspace.of(program) if (program := find_program(reply)) else None
        patches = read_patches(split_thinking(reply.replace("\r\n", "\n"))[0])
        is_bare = not patches and is_source_file(reply)
        blocks = [Block(reply, "c")] if is_bare else offered_blocks(reply)
        if not self.joins:
            return self._edit_files(blocks, patches)
        return self._edit_program(blocks, patches)

    def _edit_files(self, blocks: Sequence[Block], patches: list[Patch]) -> "Workspace | None":
        if not patches and (texts := place_blocks(self.files, blocks)):
            return self.with_texts(texts)
        if patches := patches or self._snippets(blocks):
            return self._patched(patches)
        return (
            self if any(functions(block.code) and self._quotes(block) for block in blocks) else None
        )

    def _edit_program(self, blocks: Sequence[Block], patches: list[Patch]) -> "Workspace | None":
        """A whole program outranks a patch beside it, which then only shows what has changed."""
        if patches:
            code = [block for block in blocks if _is_whole_program(block)]
            if not code or self._quotes(code[-1]):
                return self._patched(patches)
            return Workspace.of(merged(self.program, code))
        code = [b for b in c_blocks(blocks) if b.file_name or is_top_level(self.files, b.code)]
        has_new_code = any(functions(block.code) and not self._quotes(block) for block in code)
        if not has_new_code and (patches := self._snippets(blocks, code)):
            return self._patched(patches)
        # An old version that is quoted for comparison must not undo the new one.
        changed = set[str]().union(*(functions(b.code) for b in code if not self._quotes(b)))
        code = [b for b in code if not (self._quotes(b) and changed & functions(b.code).keys())]
        return Workspace.of(merged(self.program, code)) if code else None

    def _snippets(self, blocks: Sequence[Block], code: Sequence[Block] = ()) -> list[Patch]:
        """The edits among blocks that hold no function. Those in `code` can stand by themselves."""
        snippets = [b for b in blocks if b.label in ("", "c") and not functions(b.code)]
        if patches := list(self._old_then_new(snippets)):
            return patches
        if any(b not in code and ";" in b.code and not self._quotes(b) for b in snippets):
            raise EditRejected("It gives loose statements, and not the code that they replace.")
        return []

    def _quotes(self, block: Block) -> bool:
        return is_quoted(self.files, block.code)

    def _old_then_new(self, snippets: Sequence[Block]) -> Iterator[Patch]:
        for old, new in pairwise(snippets):
            if self._quotes(old) and not self._quotes(new) and {";", "{"} & {*tokens(new.code)}:
                yield Patch(old.code, new.code, old.file_name)

    def _patched(self, patches: Sequence[Patch]) -> "Workspace":
        workspace = self
        for patch in patches:
            file = workspace.files[0] if self.joins else place_patch(workspace.files, patch)
            workspace = workspace.with_texts({file.name: patch.apply(file.text)})
        return workspace


def _is_whole_program(block: Block) -> bool:
    has_marks = re.search(r"^(?:[+-]\s|@@|<<<<)", block.code, re.MULTILINE)
    return not has_marks and "#include" in block.code and "main" in functions(block.code)
