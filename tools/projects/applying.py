"""Writes a run's changes to the user's own files. Nothing else in pairwatch does."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..bytes_as_text import as_text
from ..errors import InputError
from ..text import write_atomically
from ..workspace.workspace import Changes, Workspace


def to_write(folder: Path, known: Sequence[Workspace], attempt: Workspace) -> Changes:
    """What the folder lacks of the attempt. Each such file has to be in a `known` state."""
    if not folder.is_dir():
        raise InputError(f"{folder}: the project is no longer there, so nothing was applied.")
    changes: Changes = {}
    for name in sorted({name for each in known for name in attempt.changes_since(each)}):
        path = folder / name
        is_plain = path.resolve() == path and (path.is_file() or not os.path.lexists(path))
        now = path.read_bytes() if path.is_file() else None
        if not is_plain or now not in [each.files.get(name) for each in (*known, attempt)]:
            raise InputError(f"{path} has changed since the run began, so nothing was applied.")
        if now != (data := attempt.files.get(name)):
            changes[name] = None if data is None else as_text(data)
    return changes


def apply_changes(folder: Path, known: Sequence[Workspace], attempt: Workspace) -> list[Path]:
    """All the files or none, as they stand after any tests. Returns those that have changed."""
    changed = {folder / name: text for name, text in to_write(folder, known, attempt).items()}
    written = {path: data for path, data in changed.items() if data is not None}
    for path in written:
        path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(written)
    for path in changed.keys() - written.keys():
        path.unlink(missing_ok=True)
    return [*changed]
