"""The format of labelled conversations: a JSON record on each line, with OpenAI-style messages."""

import re
import zlib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from ...tools.errors import InputError, validating
from ...tools.transcripts.log_file import LogFile

# A model wrote and labelled these. `healthy` ones make progress and `stuck` ones do not; the
# programs in them are run against any `cases`. The judge's have an `ending`: `healthy`, `drift` or
# `finished`. A `subtle` one keeps the task's words while it drifts, or only looks like trouble.
WRITTEN = Path(__file__).with_name("written")

_CLIPPED = re.compile(r"\n\[clipped (\d+) chars #\w+\]\n")
_TRIAL = re.compile(r"\A(\d+)-\d+\Z")


class RecordedRun(BaseModel):
    """The first message is the task. `outcome` is `success`, `failure` or unknown."""

    id: str
    set: str
    outcome: str | None = None
    label: dict[str, Any] | None = None
    messages: list[dict[str, Any]] = Field(min_length=1)

    def labelled(self, key: str) -> Any:
        """`human` is the faults that people found; a `published_showcase` stands for good work."""
        return (self.label or {}).get(key)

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


def read_runs(folder: Path, pattern: str = "*.jsonl*") -> list[RecordedRun]:
    runs: list[RecordedRun] = []
    for file in sorted(folder.glob(pattern)):
        for line, record in enumerate(LogFile.read(file).records(), 1):
            with validating(f"{file}, line {line}: not a recorded run"):
                runs.append(RecordedRun.model_validate(record))
    if not runs:
        raise InputError(f"{folder}: holds no recorded runs (.jsonl or .jsonl.gz).")
    return runs
