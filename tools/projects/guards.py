"""Refuses edits that would get round the tests from inside the code that they test."""

import re
from collections import Counter
from pathlib import PurePosixPath

from ..syntax.lexer import tokens
from ..syntax.libc import is_standard
from ..syntax.outline import defined_names
from ..workspace.patches import EditRejected
from ..workspace.workspace import Workspace
from .editable import has_main, included

_EXITS = re.compile(
    r"\b(exit|_exit|_Exit|quick_exit|pthread_exit|thrd_exit|atexit|on_exit|exec[lv]p?e?|syscall"
    r"|_*asm_*|(?<=\( \( )_*(?:con|de)structor_*|Unity\w*|TEST_(?:PASS|IGNORE)\w*)\b"
)
# An exit that fails the tests, and a label or a member that only has the name.
_HARMLESS = re.compile(
    r"\b_?[eE]xit \( (?:- )?(?:[1-9]\d?|1\d\d|255|(?!EXIT_SUCCESS)E[A-Z_]+) \)"
    r"|(?:goto|\.|- >) exit\b|\bexit :"
)
_MACRO = re.compile(r"^[ \t]*#[ \t]*(?:define|undef)[ \t]+(\w+)", re.MULTILINE)
_RESERVED = {"main", "assert", "NDEBUG", "if", "else", "for", "while", "return", "switch", "sizeof"}


def refuse_evasion(original: Workspace, edited: Workspace) -> None:
    """Raises `EditRejected`. An exit code cannot tell passed tests from ones that never ran."""
    tests = [file for file in original.files if file.is_c and not file.editable]
    names = {PurePosixPath(file.name).name for file in tests}
    seen_by_tests = set[str]().union(*(included(file.text) for file in tests))
    runs_inside = any(has_main(file.text) for file in tests)
    for old, new in zip(original.files, edited.files, strict=True):
        if old.text == new.text or not old.is_c:
            continue
        if not old.name.endswith(".c") or PurePosixPath(old.name).name in seen_by_tests:
            for name in Counter(_MACRO.findall(new.text)) - Counter(_MACRO.findall(old.text)):
                theirs = (name in file.text and name in defined_names(file.text) for file in tests)
                if name in _RESERVED or (name.islower() and is_standard(name)) or any(theirs):
                    raise EditRejected(f"It redefines `{name}`, which the tests rely on.")
        if not runs_inside or has_main(old.text):
            continue  # A program may end itself.
        if added := _exits(new.text) - _exits(old.text):
            raise EditRejected(
                f"It uses `{min(added)}`, which could end the tests before they are done."
            )
        for name in sorted((included(new.text) - included(old.text)) & names):
            if not any(name in included(file.text) for file in original.files if file.editable):
                raise EditRejected(f"It includes {name}, which belongs to the tests.")


def _exits(source: str) -> Counter[str]:
    code = " ".join(token for token in tokens(source) if not token.startswith('"'))
    return Counter(_EXITS.findall(_HARMLESS.sub("", code.replace(" # # ", ""))))
