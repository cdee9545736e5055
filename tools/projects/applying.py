"""Writes a run's changes to the user's own files. Nothing else in pairwatch does."""

import os
from pathlib import Path

from ..errors import InputError
from ..text import write_atomically
from ..workspace.workspace import Workspace


def refuse_if_changed(folder: Path, start: Workspace, attempt: Workspace) -> None:
    """Each file to be written has to be as it was copied, or as it is to become."""
    for name in attempt.changes_since(start):
        path = folder / name
        is_plain = path.resolve() == path and (path.is_file() or not os.path.lexists(path))
        now = path.read_bytes() if path.is_file() else None
        if not is_plain or now not in (start.files.get(name), attempt.files.get(name)):
            raise InputError(f"{path} has changed since the run began, so nothing was applied.")


def apply_changes(folder: Path, start: Workspace, attempt: Workspace) -> list[Path]:
    """All the files or none. Returns those that were written or removed."""
    refuse_if_changed(folder, start, attempt)
    changed = {folder / name: attempt.files.get(name) for name in attempt.changes_since(start)}
    written = {path: data for path, data in changed.items() if data is not None}
    for path in written:
        path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(written)
    for path in changed.keys() - written.keys():
        path.unlink(missing_ok=True)
    return [*changed]
