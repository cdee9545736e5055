"""A run's folder: its transcript, settings, best program and result."""

import itertools
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel

from ..errors import InputError, SetupError
from ..tasks.task import Task
from ..text import read_utf8
from ..versions import FORMAT_VERSION, refuse_newer
from .events import Header, Setup
from .limits import MAX_LOG_BYTES
from .transcript import TRANSCRIPT_FILE

SETTINGS_FILE = "settings.json"
SNAPSHOT_FOLDER = "original"  # A project, as it was when its run began.


class RunFolder:
    """The transcript is only appended to, and every other file is replaced in one step."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).absolute()
        self._transcript = self.path / TRANSCRIPT_FILE

    @classmethod
    def create(
        cls, parent: Path, task: Task, protocol: str, setup: Setup | None = None
    ) -> "RunFolder":
        """A new folder in `parent`, named for the time and the task."""
        now = datetime.now().astimezone()
        name = re.sub(r"[^A-Za-z0-9]+", "-", task.name)[:40].strip("-") or "task"
        started = now.isoformat(timespec="seconds")
        try:
            folder = cls(_new_folder(parent / f"{now:%Y%m%d-%H%M%S}-{name}"))
            folder.append(
                Header(
                    task=task.statement,
                    task_name=task.name,
                    protocol=protocol,
                    started=started,
                    setup=setup,
                )
            )
        except OSError as error:
            raise SetupError(
                f"Cannot write a run folder in {parent}: {error.strerror}. "
                "Choose another place with --out or PAIRWATCH_RUNS."
            ) from error
        return folder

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
        fork = RunFolder(_new_folder(self.path))
        shutil.copy(self.path / SETTINGS_FILE, fork.path)
        if (project := self.path / SNAPSHOT_FOLDER).is_dir():
            shutil.copytree(project, fork.path / SNAPSHOT_FOLDER, symlinks=True)
        fork._transcript.write_bytes(self._transcript.read_bytes()[:size])
        return fork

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

    def write(self, name: str, text: str) -> None:
        """Replace a file, so that a reader sees either the old text or the new."""
        draft = self.path / f".{name}.new"
        try:
            draft.write_text(text.removesuffix("\n") + "\n", encoding="utf-8")
            draft.replace(self.path / name)
        finally:
            draft.unlink(missing_ok=True)

    def write_settings(self, settings: dict[str, Any]) -> None:
        """Store what the run was started with."""
        self.write(SETTINGS_FILE, json.dumps({"version": FORMAT_VERSION, **settings}, indent=2))

    def read_settings(self) -> dict[str, Any]:
        """What the run was started with."""
        file = self.path / SETTINGS_FILE
        if not file.is_file():
            raise InputError(f"{self.path}: not a run folder: it has no {SETTINGS_FILE}.")
        try:
            settings = json.loads(read_utf8(file, MAX_LOG_BYTES))
            refuse_newer(file, settings["version"])
        except InputError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{file}: not the settings of a run.") from error
        return settings


def _new_folder(wanted: Path) -> Path:
    wanted.parent.mkdir(parents=True, exist_ok=True)
    for count in itertools.count(1):
        path = wanted if count == 1 else wanted.with_name(f"{wanted.name}-{count}")
        try:
            path.mkdir()
        except FileExistsError:
            continue
        return path
    raise AssertionError("the count never ends")
