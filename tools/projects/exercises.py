"""Exercism's C exercises, as they are downloaded and as they stand in the track's repository."""

import os
import re
from pathlib import Path

from ..errors import InputError
from ..text import read_text

COMMAND = "make test"
SECONDS = 20.0

_INSTRUCTIONS = [
    f".docs/{name}.md" for name in ("introduction", "instructions", "instructions.append")
]
_ASIDES = re.compile(
    r"^(?:\[[^\]\n]+\]: \S+|Welcome to .* on Exercism.*|If you .*`H\w+\.md`.*)$\n?", re.M
)
_IGNORE = re.compile(rb"\bTEST_IGNORE(?:\s*\(\s*\)|_MESSAGE\s*\(\s*\".*\"\s*\))\s*;")


def is_exercise(folder: str | Path) -> bool:
    """Whether the folder has the track's layout. It may be a sentence, too long for a path."""

    def has(*names: str) -> bool:
        return any(os.path.exists(Path(folder, name)) for name in names)  # noqa: PTH110

    is_marked = has(".exercism", ".meta/config.json", ".docs", "HELP.md")
    return has("test-framework/unity.c") and has("makefile", "Makefile") and is_marked


def instructions(folder: Path) -> str:
    """What is asked, without the README's welcome, its credits and its links."""
    files = [file for name in _INSTRUCTIONS if (file := folder / name).is_file()]
    files = files or [file for file in [folder / "README.md"] if file.is_file()]
    inside = (file for file in files if file.resolve().is_relative_to(folder))
    text = "\n\n".join(map(read_text, inside))
    text = re.split(r"^## Source\s*$", text, flags=re.MULTILINE)[0]
    if not (text := re.sub(_ASIDES, "", text).strip()):
        raise InputError(f"{folder}: the exercise has no instructions: README.md is missing.")
    return text


def turn_tests_on(copy: Path) -> None:
    """All tests but the first come switched off. Line numbers stay as they are."""
    for file in copy.glob("test_*.c"):
        if file.is_file() and not file.is_symlink():
            file.chmod(0o644)
            file.write_bytes(_IGNORE.sub(b"", file.read_bytes()))
