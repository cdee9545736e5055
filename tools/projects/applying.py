"""Writes a run's changes to the user's own files. Nothing else in pairwatch does."""

import os
import shutil
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from ..errors import InputError
from .project import Project
from .snapshot import Snapshot


def apply_changes(project: Project, snapshot: Snapshot, diff: str) -> list[str]:
    """All the files or none, and none if one has changed since it was copied."""
    saved = snapshot.saved(diff)
    for name, data in saved.items():
        path = project.path / name
        is_plain = path.is_file() and path.resolve() == path
        if not is_plain or path.read_bytes() not in (data, (snapshot.folder / name).read_bytes()):
            raise InputError(f"{path} has changed since the run began, so nothing was applied.")
    with ExitStack() as drafts:
        ready = {name: _draft(project.path / name, data, drafts) for name, data in saved.items()}
        for name, draft in ready.items():
            draft.replace(project.path / name)
    return [*saved]


def _draft(path: Path, data: bytes, drafts: ExitStack) -> Path:
    """Beside the file, so that a full disk shows before anything has been replaced."""
    descriptor, name = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    drafts.callback(Path(name).unlink, missing_ok=True)
    with os.fdopen(descriptor, "wb") as file:
        file.write(data)
    with suppress(PermissionError):
        os.chown(name, path.stat().st_uid, path.stat().st_gid)
    shutil.copymode(path, name)
    return Path(name)
