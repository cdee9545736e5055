"""Builds a test that the Designer has written for a bug report, beside the project's own."""

import shlex
from collections.abc import Collection
from pathlib import PurePosixPath

from ..c.find import find_program
from ..syntax.outline import functions, missing_names
from ..workspace.splitting import apply_reply
from ..workspace.workspace import Changes, EditRejected, Workspace
from .editable import has_main, included

# In a hidden folder, where no wildcard of the project's build finds it.
_OWN_PROGRAM = ".pairwatch/reproduction.c"


def reproduction_in(reply: str, workspace: Workspace, tests: Collection[str]) -> Changes:
    """A program of its own, or an addition to the project's tests. Raises `EditRejected`."""
    program = find_program(reply) or ""
    names_a_test = any(PurePosixPath(name).name in reply for name in tests if name.endswith(".c"))
    if "main" in functions(program) and not names_a_test:
        return {_OWN_PROGRAM: program}
    edited = apply_reply(Workspace(workspace.files, frozenset(workspace.files) - set(tests)), reply)
    if not (edited and (changes := edited.changes_since(workspace))):
        raise EditRejected("It holds no test.")
    return changes


def command_for(files: Changes, workspace: Workspace, test: str) -> str:
    """A program of its own is built after the project, which may make headers that it needs."""
    if not (program := files.get(_OWN_PROGRAM)):
        return test
    headers = (PurePosixPath(name).parent for name in workspace.files if name.endswith(".h"))
    folders = [f"-I{folder}" for folder in dict.fromkeys([PurePosixPath("."), *headers])]
    words = [*folders[:200], _OWN_PROGRAM, *_linked_with(program, workspace)]
    build = f"$CC -g -w $CPPFLAGS $CFLAGS {shlex.join(words)} $LDFLAGS -lm -lpthread $LDLIBS"
    return f"({test}\n) >/dev/null 2>&1; {build} -o .pairwatch/test && .pairwatch/test"


def _linked_with(program: str, workspace: Workspace) -> list[str]:
    """The sources that define what it calls, and what those call."""
    found, waiting = list[str](), [program]
    while waiting:
        for wanted in sorted(missing_names(waiting.pop())):
            for name, text in workspace.sources(wanted):
                is_source = name.endswith(".c") and name not in (*found, *workspace.locked)
                is_included = PurePosixPath(name).name in included(program)
                is_program = has_main(text) and "#if" not in text
                if is_source and not (is_included or is_program) and wanted in functions(text):
                    found.append(name)
                    waiting.append(text)
    return found
