"""Builds pairwatch's own C files with the user's compiler, once, into the cache."""

import hashlib
import os
import subprocess
from pathlib import Path

from ..errors import SetupError
from ..home import cache_folder
from ..scratch import scratch_folder
from ..text import clip

_built: dict[object, Path] = {}


def build_own(source: Path, compiler: Path, *flags: str) -> Path:
    """The built file. Only for sources that ship with pairwatch: this runs outside the sandbox."""
    # Every start of a program asks, and finding the cache costs as much as a short program's run.
    key = source, compiler, flags, os.environ.get("PAIRWATCH_HOME")
    if key not in _built or not _built[key].exists():
        _built[key] = _build(source, compiler, flags)
    return _built[key]


def _build(source: Path, compiler: Path, flags: tuple[str, ...]) -> Path:
    identity = (source.read_bytes(), str(compiler), compiler.stat().st_mtime_ns, flags)
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    built = cache_folder("c") / f"{source.stem}-{digest}{'.o' if '-c' in flags else ''}"
    if not built.exists():
        with scratch_folder(built.parent) as folder:
            draft = folder / built.name
            command = [compiler, "-std=gnu11", "-O1", *flags, source, "-o", draft]
            done = subprocess.run(command, capture_output=True, text=True, errors="replace")
            if done.returncode:
                raise SetupError(
                    f"{compiler} cannot build a C program. Are the C library's headers "
                    f"installed? It said: {clip(done.stderr.strip(), 400)}"
                )
            draft.replace(built)  # Atomic, since another run may be building it too.
    return built
