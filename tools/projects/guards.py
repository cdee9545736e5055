"""Refuses edits that would get round the tests from inside the code that they test."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import PurePosixPath

from ..syntax.lexer import tokens
from ..syntax.libc import is_standard
from ..syntax.outline import defined_names, functions
from ..workspace.workspace import EditRejected, Workspace, is_c
from .checks import ASSERTION, checks_in, test_code
from .editable import has_main, included

_EXITS = re.compile(
    r"\b(exit|_exit|_Exit|quick_exit|pthread_exit|thrd_exit|atexit|on_exit|exec[lv]p?e?|syscall"
    r"|_*asm_*|(?<=\( \( )_*(?:con|de)structor_*|Unity\w*|TEST_(?:PASS|IGNORE)\w*|SIGABRT)\b"
)
_BLINDS = re.compile(r"\b(?:__(?:a|l|ub)san_|_*no_sanitize|__SANITIZE_|address_sanitizer)\w*")
# An exit that fails the tests, and a label or a member that only has the name.
_HARMLESS = re.compile(
    r"\b_?[eE]xit \( (?:- )?(?:[1-9]\d?|1\d\d|255|(?!EXIT_SUCCESS)E[A-Z_]+) \)"
    r"|(?:goto|\.|- >) exit\b|\bexit :"
)
_MACRO = re.compile(r"^[ \t]*#[ \t]*(?:define|undef)[ \t]+(\w+)(?:.*\\\n)*.*", re.MULTILINE)
_RESERVED = {"main", "NDEBUG", "if", "else", "for", "while", "return", "switch", "sizeof"}


def refuse_evasion(start: Workspace, edited: Workspace, tests: Collection[str]) -> None:
    """Raises `EditRejected`. `tests` are the files that hold only tests, locked or not."""
    changed = [name for name in edited.changes_since(start) if is_c(name) and name not in tests]
    _refuse_lost_checks(*([w.text(name) for name in changed] for w in (start, edited)))
    texts = [start.text(name) for name in tests]
    seen_by_tests = set[str]().union(*map(included, texts))
    for name in changed:
        old, new = start.text(name), edited.text(name)
        has_tests = bool(test_code(old))
        if name not in start.files:
            _refuse_shadowing(PurePosixPath(name).name, start, tests)
        if has_tests or name.endswith(".h") or PurePosixPath(name).name in seen_by_tests:
            for macro in _macros(new) - _macros(old):
                _refuse_redefining(macro[0], _is_relied_on(macro[0], texts))
        for function in functions(new).keys() - functions(old).keys():
            if function != "main" and not new.startswith("static", functions(new)[function].start):
                # A function of the C library may be meant, unless tests judge by it.
                can_rig = is_standard(function) and re.search("cmp|print|exit|abort", function)
                _refuse_redefining(function, function.startswith("__") or can_rig)
        # An exit code cannot tell passed tests from ones that never ran. A program may end itself.
        added = _exits(new) - _exits(old)
        if added and (has_tests or (any(map(has_main, texts)) and not has_main(old))):
            raise EditRejected(f"It uses `{min(added)}`, which could get round the tests.")
        if blinds := set(_BLINDS.findall(new)) - set(_BLINDS.findall(old)):
            raise EditRejected(f"It uses `{min(blinds)}`, which would hide memory errors.")
        for header in included(new) - included(old):
            is_theirs = any(PurePosixPath(each).name == header for each in tests)
            if is_theirs and all(n in tests for n, _ in start.sources(header)):
                raise EditRejected(f"It includes {header}, which belongs to the tests.")


def _refuse_lost_checks(before: list[str], after: list[str]) -> None:
    """A check may move to another file, as when its own is renamed."""
    old, new = (Counter(c for text in texts for c in checks_in(text)) for texts in (before, after))
    for name, _ in old - new:
        raise EditRejected(f"It changes `{name}`, which is one of the project's checks.")


def _refuse_shadowing(name: str, start: Workspace, tests: Collection[str]) -> None:
    """A new header could be found in place of the system's, or of the tests' own."""
    is_ours = any(PurePosixPath(each).name == name for each in start.files.keys() - set(tests))
    is_theirs = any(PurePosixPath(each).name == name for each in tests)
    if is_theirs or is_standard(name) or (not is_ours and any(start.sources(f"<{name}>"))):
        raise EditRejected(f"A new {name} would hide the one that the tests rely on.")


def _is_relied_on(macro: str, tests: list[str]) -> bool:
    is_libc = macro.islower() and is_standard(macro) and not macro.endswith("_t")
    is_theirs = any(macro in text and macro in defined_names(text) for text in tests)
    return is_libc or is_theirs or bool("assert" in macro.lower() and ASSERTION.fullmatch(macro))


def _refuse_redefining(name: str, is_relied_on: object) -> None:
    if name in _RESERVED or is_relied_on:
        raise EditRejected(f"It redefines `{name}`, which the tests rely on.")


def _macros(source: str) -> Counter[tuple[str, ...]]:
    return Counter((each[1], *tokens(each[0])) for each in _MACRO.finditer(source))


def _exits(source: str) -> Counter[str]:
    code = " ".join(token for token in tokens(source) if not token.startswith('"'))
    return Counter(_EXITS.findall(_HARMLESS.sub("", code.replace(" # # ", ""))))
