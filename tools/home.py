"""Where pairwatch keeps what it downloads and builds."""

import logging
import os
from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from .errors import SetupError

_SILENT_SECONDS = 3


def cache_folder(name: str) -> Path:
    """A folder of the cache, created if need be. `PAIRWATCH_HOME` moves the cache."""
    home = os.environ.get("PAIRWATCH_HOME") or user_cache_path("pairwatch")
    folder = Path(home).expanduser().absolute() / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(
            f"Cannot create {folder}: {error.strerror}. Set PAIRWATCH_HOME to a writable folder."
        ) from error
    return folder


def taking_turns(lock: Path) -> AbstractContextManager[object]:
    """Holds a lock on a part of the cache, which other runs share."""
    try:
        return FileLock(lock).acquire(timeout=_SILENT_SECONDS)
    except Timeout:
        logging.getLogger("pairwatch").info("Waiting for another run, which holds %s.", lock)
        return FileLock(lock).acquire()
