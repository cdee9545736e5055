"""Asks git about a user's repository."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

_SECONDS = 20


def git(folder: Path, *words: str, given: bytes = b"") -> bytes:
    # A repository's settings could name a program to run, and in a hook GIT_DIR would point our
    # changes at the user's repository.
    command = ["git", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", *words]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment["GIT_ALLOW_PROTOCOL"] = "none"  # A partial clone would fetch what it lacks.
    return subprocess.run(
        command,
        cwd=folder,
        env=environment,
        input=given,
        capture_output=True,
        check=True,
        timeout=_SECONDS,
    ).stdout


def repository_top(folder: Path) -> Path:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


def repository_prefix(folder: Path) -> str:
    """The way from the top of the folder's repository, where git takes a diff's paths from."""
    return "".join(f"{part}/" for part in folder.relative_to(repository_top(folder)).parts)


def tracked_paths(folder: Path) -> set[Path]:
    """The files that git tracks, and the folders on the way to them."""
    files = {folder / name for name in _said(folder, "ls-files", "-z").split("\0") if name}
    return files.union(*(each.parents for each in {file.parent / "_" for file in files}))


def exclude_files(top: Path) -> list[Path]:
    """The user's own rules, and then those of this clone."""
    if not (top / ".git").exists():  # Then no file is safe from them by being tracked.
        return []
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
    own = _said(top, "config", "--path", "core.excludesFile") or usual
    clone = _said(top, "rev-parse", "--git-path", "info/exclude") or ".git/info/exclude"
    return [(top / each).resolve() for each in (own, clone)]


def _said(folder: Path, *words: str) -> str:
    with suppress(OSError, subprocess.CalledProcessError):  # No git, or no repository.
        return os.fsdecode(git(folder, *words)).removesuffix("\n")
    return ""
