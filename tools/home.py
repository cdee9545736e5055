"""Where pairwatch keeps what it downloads and builds."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from .errors import SetupError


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
