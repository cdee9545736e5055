"""Reads pairwatch's own task file."""

import re
import tomllib
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...text import clip


def read_task_file(text: str, path: Path) -> dict[str, Any]:
    """Its keys, not yet checked."""
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        # Escaped, since the cause may be a curly quote or a no-break space.
        at = re.search(r"at line (\d+)", str(error))
        line = ": " + clip(ascii(text.split("\n")[int(at[1]) - 1]), 120) if at else ""
        raise InputError(f"{path}: not a task file in TOML: {error}{line}") from error
