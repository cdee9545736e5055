"""A run's folder: its transcript, settings, best program and result."""

import hashlib
import itertools
import json
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel

from ..errors import SetupError
from ..text import write_atomically
from ..versions import FORMAT_VERSION
from .events import Header, Setup
from .transcript import SETTINGS_FILE, TRANSCRIPT_FILE, read_settings
from .upgrade import SNAPSHOT_FOLDER

_THREADS_FILE, _SOURCES_FILE = ".threads", ".sources"


class RunFolder:
    """The transcript is only appended to, and every other file is replaced in one step."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).absolute()
        self._transcript = self.path / TRANSCRIPT_FILE

    @classmethod
    def create(
        cls,
        parent: Path,
        settings: dict[str, Any],
        setup: Setup | None = None,
        follows: "RunFolder | None" = None,
    ) -> "RunFolder":
        """A new folder in `parent`, named for the time and the task. It appears whole."""
        now, task = datetime.now().astimezone(), settings["task"]
        name = re.sub(r"[^A-Za-z0-9]+", "-", task["name"])[:40].strip("-") or "task"
        header = Header(
            task=task["statement"],
            task_name=task["name"],
            protocol=settings["protocol"],
            started=now.isoformat(timespec="seconds"),
            setup=setup,
        )
        try:
            parent.mkdir(parents=True, exist_ok=True)
            draft = cls(_claimed(parent / f".{secrets.token_hex(8)}"))
            if settings.get("project"):  # It will hold the project's code, in many forms.
                draft.path.chmod(0o700)
            if follows:
                draft._inherit(follows, _SOURCES_FILE)
            draft.append(header)
            draft.write_settings(settings)
            return cls(_claimed(parent / f"{now:%Y%m%d-%H%M%S}-{name}", draft.path.rename))
        except OSError as error:
            raise SetupError(
                f"Cannot write a run folder in {parent}: {error.strerror}. "
                "Choose another place with --out or PAIRWATCH_RUNS."
            ) from error

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other processes out. The system frees the lock however this one ends."""
        try:
            held = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise SetupError(
                f"{self.path}: another pairwatch is running there. Wait for it, or end it."
            ) from None
        with held:
            yield

    @property
    def size(self) -> int:
        """Of the transcript, in bytes."""
        return self._transcript.stat().st_size

    def append(self, line: BaseModel) -> int:
        """Add a line to the transcript, and return its new size."""
        data = line.model_dump_json().encode() + b"\n"
        with self._transcript.open("ab", buffering=0) as file:
            before = file.tell()
            try:
                while data:
                    data = data[file.write(data) :]
            except OSError:
                file.truncate(before)  # A full disk must not leave half a line.
                raise
            return file.tell()

    def at_size(self, size: int) -> "RunFolder":
        """This folder or, if its transcript has gone on past `size`, a copy that ends there."""
        if self.size <= size:
            return self
        fork = RunFolder(_claimed(self.path))
        shutil.copymode(self.path, fork.path)
        fork._inherit(self, SETTINGS_FILE, _THREADS_FILE, _SOURCES_FILE)
        fork._transcript.write_bytes(self._transcript.read_bytes()[:size])
        return fork

    def _inherit(self, other: "RunFolder", *names: str) -> None:
        """Copies these files and the copy of a project, before this is a run with a transcript."""
        if (theirs := other.path / SNAPSHOT_FOLDER).is_dir():
            shutil.copytree(theirs, self.path / SNAPSHOT_FOLDER, symlinks=True)
        for name in names:
            with suppress(FileNotFoundError):
                shutil.copy(other.path / name, self.path)

    def note_sources(self, files: Sequence[Path]) -> None:
        self.write(_SOURCES_FILE, json.dumps([str(file.resolve()) for file in files]))

    def sources(self) -> list[Path] | None:
        """The user's files that the run was made of, if they were noted."""
        with suppress(FileNotFoundError):
            return [*map(Path, json.loads((self.path / _SOURCES_FILE).read_bytes()))]
        return None

    def admit(self, thread: str, key: str) -> None:
        """Let the checkpoints of this thread that hold this secret key go on with the run."""
        with (self.path / _THREADS_FILE).open("a") as file:
            file.write(f"{_ticket(thread, key)}\n")

    def admits(self, thread: str, key: str) -> bool:
        with suppress(OSError):
            return _ticket(thread, key) in (self.path / _THREADS_FILE).read_text().split()
        return False

    def drop_unfinished_line(self) -> None:
        """Take off what a killed run left of its last line, so that the next can follow."""
        with self._transcript.open("rb+") as file:
            data = file.read()
            whole = data.rfind(b"\n") + 1
            try:
                json.loads(data[whole:])
                file.write(b"\n")
            except ValueError:
                file.truncate(whole)

    def write(self, name: str, data: str | bytes) -> None:
        """Replace a file, so that a reader sees either the old one or the new."""
        (self.path / name).parent.mkdir(exist_ok=True)
        whole = data.removesuffix("\n") + "\n" if isinstance(data, str) else data
        write_atomically({self.path / name: whole})

    def keep(self, file: Path) -> Path:
        """Copies a file of the user's that is about to be replaced."""
        (self.path / "replaced").mkdir(0o700, exist_ok=True)
        names = _numbered(self.path / "replaced" / file.name)
        copy = next(each for each in names if not each.exists())
        return Path(shutil.copy2(file, copy))

    def write_settings(self, settings: dict[str, Any]) -> None:
        self.write(SETTINGS_FILE, json.dumps(settings | {"version": FORMAT_VERSION}, indent=2))

    def read_settings(self) -> dict[str, Any]:
        return read_settings(self.path)


def _ticket(thread: str, key: str) -> str:
    return hashlib.sha256(json.dumps([thread, key]).encode()).hexdigest()


def _numbered(wanted: Path) -> Iterator[Path]:
    yield wanted
    yield from (wanted.with_name(f"{wanted.name}-{count}") for count in itertools.count(2))


def _claimed(wanted: Path, make: Callable[[Path], object] = Path.mkdir) -> Path:
    """The first free name, which another process may take at any moment."""
    for path in _numbered(wanted):
        try:
            make(path)
            return path
        except OSError:
            if not os.path.lexists(path):
                raise
    raise AssertionError("the count never ends")
