"""LangGraph's SQLite saver, with its file in the folder of the run that it saves."""

import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import Checkpoint
from langgraph.checkpoint.sqlite import SqliteSaver

log = logging.getLogger("pairwatch")

CHECKPOINT_FILE = "checkpoints.sqlite"


class RunSaver(SqliteSaver):
    """For one run. It is in memory until the run has a folder, and again if the disk fails."""

    def __init__(self) -> None:
        super().__init__(_connect(":memory:"))
        self._file: Path | None = None

    def put(self, config: RunnableConfig, checkpoint: Checkpoint, *more: Any) -> RunnableConfig:  # type: ignore[override]
        """Save a step."""
        run = checkpoint["channel_values"].get("run")
        if not run:  # Only the input so far, whose task `prepare` is about to store.
            checkpoint = {**checkpoint, "channel_values": {}}
        elif not self._file:
            self._file = Path(run["folder"], CHECKPOINT_FILE)
            with self._falling_back_to_memory():
                # A resumed run has been rebuilt from its transcript, which is never behind.
                self._remove_file()
                self._move(self._file)
        with self._falling_back_to_memory():
            return super().put(config, checkpoint, *more)
        return super().put(config, checkpoint, *more)

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], *more: Any, **named: Any
    ) -> None:  # type: ignore[override]
        """Save what a node returned."""
        writes = [(key, value) for key, value in writes if key != "task"]
        with self._falling_back_to_memory():
            return super().put_writes(config, writes, *more, **named)
        return super().put_writes(config, writes, *more, **named)

    def close(self) -> None:
        """Leave one whole file."""
        self.conn.close()

    @contextmanager
    def _falling_back_to_memory(self) -> Iterator[None]:
        """A full disk need not end the run: the transcript has all that `resume` needs."""
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            log.warning("%s cannot be written (%s). The run goes on without.", self._file, error)
            self._move(":memory:")
            with suppress(OSError):
                self._remove_file()  # The transcript may need the room.

    def _remove_file(self) -> None:
        for part in self._file.parent.glob(f"{CHECKPOINT_FILE}*") if self._file else ():
            part.unlink()

    def _move(self, place: str | Path) -> None:
        with self.lock:
            moved = _connect(place)
            self.conn.rollback()
            self.conn.backup(moved)
            moved.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")
            self.conn.close()
            self.conn = moved


def _connect(place: str | Path) -> sqlite3.Connection:
    return sqlite3.connect(place, check_same_thread=False)
