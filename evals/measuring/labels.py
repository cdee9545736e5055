"""What is known about each log, and whether the monitor's findings agree with it."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from ...tools.errors import InputError, validating
from ...tools.health import Finding
from ...tools.text import read_toml
from ...tools.transcripts.logs import find_logs

STUDY_LABELS = Path(__file__).with_name("fibonacci-study.toml")
# A labeller may be an exchange late, and a monitor needs a few messages to be sure.
EARLY, LATE = 2, 6


class Labels(BaseModel, frozen=True, extra="forbid"):
    """Message numbers, or sheet rows in a workbook."""

    game: tuple[tuple[int, int], ...] = ()  # The ranges that hold a right program.
    drift: int | None = None  # A right program is given up.
    off_subject: int | None = None  # The talk has left the task by here.
    loop: int | None = None
    swap: int | None = None

    @property
    def rows(self) -> list[int]:
        return [row for row in (self.drift, self.off_subject, self.loop, self.swap) if row]

    @property
    def game_rows(self) -> set[int]:
        return {row for first, last in self.game for row in range(first, last + 1)}

    def matches(self, findings: Sequence[Finding]) -> dict[str, list[Finding]]:
        """For each label that is set, the findings that answer it in time."""
        found: dict[str, list[Finding]] = {}
        if row := self.drift:
            timely = [f for f in findings if row - EARLY <= f.at <= row + LATE]
            found["drift"] = [f for f in timely if f.kind in ("drift", "regression")]
        if row := self.off_subject:
            timely = [f for f in findings if f.at <= row + LATE and f.until >= row]
            found["off_subject"] = [f for f in timely if f.kind == "drift"]
        if row := self.loop:
            around = [f for f in findings if f.at <= row <= f.until]
            found["loop"] = [f for f in around if f.kind in ("echo", "repetition", "degenerate")]
        if row := self.swap:
            found["swap"] = [f for f in findings if f.kind == "swap" and abs(f.at - row) <= LATE]
        return found

    def early_drift(self, findings: Sequence[Finding]) -> list[Finding]:
        """Drift that is reported while the labels say that the pair was still on its task."""
        return [f for f in findings if f.kind == "drift" and f.at < (self.drift or 0) - EARLY]


def labelled_logs(folder: Path, file: Path) -> list[tuple[str, Path, Labels]]:
    """The file is TOML, with a table for each log, named by a part of the log's name."""
    with validating(file, Labels.model_fields):
        labels = TypeAdapter(dict[str, Labels]).validate_python(read_toml(file))
    logs = find_logs(folder)
    names = [max((n for n in labels if n in log.name), key=len, default=log.name) for log in logs]
    if not labels.keys() & names:
        raise InputError(f"{file}: no table's name is part of a log's name in {folder}.")
    return [(name, log, labels.get(name, Labels())) for name, log in zip(names, logs, strict=True)]
