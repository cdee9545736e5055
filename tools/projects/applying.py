"""Writes a run's changes to the user's own files. Nothing else in pairwatch does."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..text import write_atomically
from ..workspace.workspace import Workspace


def refuse_if_changed(folder: Path, known: Sequence[Workspace], attempt: Workspace) -> None:
    """Each file to be written has to be in a `known` state, or as it is to become."""
    for name in _changed(known, attempt):
        path = folder / name
        is_plain = path.resolve() == path and (path.is_file() or not os.path.lexists(path))
        now = path.read_bytes() if path.is_file() else None
        if not is_plain or now not in [each.files.get(name) for each in (*known, attempt)]:
            raise InputError(f"{path} has changed since the run began, so nothing was applied.")


def apply_changes(folder: Path, known: Sequence[Workspace], attempt: Workspace) -> list[Path]:
    """All the files or none. Returns those that were written or removed."""
    refuse_if_changed(folder, known, attempt)
    changed = {folder / name: attempt.files.get(name) for name in _changed(known, attempt)}
    written = {path: data for path, data in changed.items() if data is not None}
    for path in written:
        path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(written)
    for path in changed.keys() - written.keys():
        path.unlink(missing_ok=True)
    return [*changed]


def _changed(known: Sequence[Workspace], attempt: Workspace) -> list[str]:
    return sorted({name for each in known for name in attempt.changes_since(each)})
