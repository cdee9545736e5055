"""What every runner's build has in common: the files and the flags."""

import re
from pathlib import Path

from ..bytes_as_text import as_bytes
from ..syntax.outline import functions
from ..workspace.workspace import Workspace
from .cflags import split_flags

# Fills variables with a pattern, so that a program which passed on a lucky zero fails.
POISON = "-ftrivial-auto-var-init=pattern"
# Newer compilers refuse old-style C that is still taught, unless they are told otherwise.
_USUAL = ("-Wall", "-Wno-error=implicit-int", "-Wno-error=implicit-function-declaration")
# Sanitizers are pairwatch's to add, to the second build, and colours would hide the errors.
_OURS = ("-fsanitize", "-fno-sanitize", "-fdiagnostics-color", "-static")


def language_flags(cflags: str, sanitized: bool = False) -> list[str]:
    """A task's flags take the place of the usual ones, since -Werror would make those errors."""
    own = [flag for flag in split_flags(cflags) if not flag.startswith(_OURS)]
    # The first build has judged the warnings, and an optimiser would hide faults.
    return ["-std=gnu17", *(own if cflags else _USUAL), *["-w", "-O0"] * sanitized]


def write_files(workspace: Workspace, folder: Path) -> list[str]:
    """Write the workspace out, and return the names of its sources."""
    for file in workspace.files:
        (folder / file.name).parent.mkdir(parents=True, exist_ok=True)
        (folder / file.name).write_bytes(as_bytes(file.text))
    return [file.name for file in workspace.files if file.name.endswith(".c")]


def head_of_main(workspace: Workspace) -> str:
    """The definition of `main` up to its body, or nothing."""
    mains = ((file.text, functions(file.text).get("main")) for file in workspace.files)
    return next((text[main.start : main.body] for text, main in mains if main), "")


def is_void(head: str) -> bool:
    """Whether such a `main` returns no status."""
    return bool(re.match(r"void\s+main\b", head))
