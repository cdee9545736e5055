"""One flat row for each conversation, and the files that hold rows."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from ...tools.errors import accessing
from ...tools.spreadsheet import csv_text
from ...tools.text import write_atomically
from ...tools.transcripts.events import RunStatus

ROW_FORMATS = (".csv", ".jsonl")
_PUBLISHER = re.compile(r"\bhf:[\w.-]+/")

Fate = Literal["kept", "recovered", "lost", "never"]


class Row(BaseModel):
    """docs/dimensions.md defines each column. A measure that cannot be known is `None`."""

    source: str
    pair: str
    designer: str
    programmer: str
    task: str
    variant: str
    protocol: str
    seed: int | None
    status: RunStatus | None
    # Efficiency
    solved: bool | None = None
    fate: Fate | None = None
    first_passing: int | None = None
    messages_to_solve: int | None = None
    tokens_to_solve: int | None = None
    seconds_to_solve: float | None = None
    settled_at: int | None = None
    tokens_after_settled: int | None = None
    messages: int = 0
    tool_calls: int = 0
    tokens: int = 0
    input_tokens: int | None = None
    tokens_estimated: bool = False
    seconds: float | None = None
    # Consistency
    bleu_designer: float | None = None
    bleu_programmer: float | None = None
    bleu_across: float | None = None
    rouge_designer: float | None = None
    rouge_programmer: float | None = None
    rouge_across: float | None = None
    echo_share: float = 0
    repetition_share: float = 0
    designer_adherence: float | None = None
    programmer_adherence: float | None = None
    cut_share: float = 0
    # Effectiveness
    rounds: int | None = None
    compiled: int | None = None
    compile_errors: int | None = None
    no_code: int | None = None
    errors_resolved: int | None = None
    mechanical_fixes: int | None = None
    tests_passed: int | None = None
    tests: int | None = None
    tests_share: float | None = None
    # The monitor's findings
    findings: int = 0
    echo_findings: int = 0
    drift_at: int | None = None
    regression_at: int | None = None
    swap_at: int | None = None
    last_loop_from: int | None = None
    interventions: int = 0
    interventions_helped: int = 0

    @property
    def broke_off(self) -> bool:
        return bool(self.protocol) and self.status in (None, "error")


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are known, if any are."""
    known = [value for value in values if value is not None]
    return round(fmean(known), 4) if known else None


def grouped(rows: Iterable[Row], name: Callable[[Row], str]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(name(row), []).append(row)
    return groups


def shortener(rows: Sequence[Row]) -> Callable[[str], str]:
    """Drops `hf:ORG/` from the name of a model or a pair, unless two models would look alike."""
    models = {model for row in rows for model in (row.designer, row.programmer)}
    is_safe = len({_PUBLISHER.sub("", model) for model in models}) == len(models)
    return lambda name: _PUBLISHER.sub("", name) if is_safe else name


def write_rows(rows: Sequence[Row], path: Path) -> None:
    if path.suffix.lower() == ".jsonl":
        text = "".join(row.model_dump_json() + "\n" for row in rows)
    else:
        headings = (type(rows[0]) if rows else Row).model_fields
        text = csv_text([headings, *(dict(row).values() for row in rows)])
    with accessing(path, "written"):
        write_atomically({path: text.encode(errors="replace")})
