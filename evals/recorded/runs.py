"""Recorded runs, one a line: `id`, `set`, `outcome`, `label` and OpenAI-style `messages`."""

import gzip
import re
import zlib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from ...tools.errors import InputError, explain

_CLIPPED = re.compile(r"\n\[clipped (\d+) chars #\w+\]\n")
_TRIAL = re.compile(r"\A(\d+)-\d+\Z")


class RecordedRun(BaseModel):
    """The first message is the task. `outcome` is `success`, `failure` or unknown."""

    id: str
    set: str
    outcome: str | None = None
    label: dict[str, Any] | None = None
    messages: list[dict[str, Any]] = Field(min_length=1)

    @property
    def faults(self) -> list[str] | None:
        """As people labelled them, if they did."""
        return (self.label or {}).get("human")

    @property
    def is_showcase(self) -> bool:
        """Published as good work, though no benchmark judged it."""
        return "published_showcase" in (self.label or {})

    @property
    def is_held_out(self) -> bool:
        """A third of the tasks, with all their runs in any set."""
        task = _TRIAL.sub(r"\1", self.id.rpartition("/")[2])
        return zlib.crc32(task.encode()) % 3 == 0


def size_of(message: dict[str, Any]) -> int:
    """Characters of text and arguments, with any that the recording clipped from a result."""
    text = str(message.get("content") or "")
    clipped = _CLIPPED.search(text) if message.get("role") == "tool" else None
    calls = sum(len(call["function"]["arguments"]) for call in message.get("tool_calls") or ())
    return len(text) + calls + (int(clipped[1]) - len(clipped[0]) if clipped else 0)


def read_runs(folder: Path) -> list[RecordedRun]:
    """Those of every `.jsonl` and `.jsonl.gz` file in the folder."""
    runs: list[RecordedRun] = []
    for file in sorted(folder.glob("*.jsonl*")):
        try:
            with (gzip.open if file.suffix == ".gz" else open)(file, "rb") as lines:
                runs += [_parse(line, file, n) for n, line in enumerate(lines, 1) if line.strip()]
        except (OSError, EOFError) as error:
            raise InputError(f"{file}: cannot be read: {error}") from error
    if not runs:
        raise InputError(f"{folder}: holds no recorded runs (.jsonl or .jsonl.gz).")
    return runs


def _parse(line: bytes, file: Path, number: int) -> RecordedRun:
    try:
        return RecordedRun.model_validate_json(line)
    except ValidationError as error:
        raise InputError(f"{file}, line {number}: not a recorded run: {explain(error)}") from error
