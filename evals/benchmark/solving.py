"""Runs each strategy on the same tasks and budget, and counts what it solves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...tools.c.autofix.search import search
from ...tools.c.checking.checker import check_program, known_results
from ...tools.c.checking.coverage import suspect_lines
from ...tools.runners.choosing import find_runner
from ...tools.tasks import Task
from ...tools.transcripts import read_transcript
from ...tools.transcripts.events import Judgement
from ..dimensions import Row
from ..dimensions.efficiency import best_attempt
from ..study import Study, run_study
from ..study.running import Update
from .tasks import as_the_run_sees

TOKENS = 800
# In this order each draft is generated once: the later strategies find it in the cache.
STRATEGIES: dict[str, dict[str, Any]] = {
    "resample": {"protocol": "resample"},
    "first-draft": {"protocol": "resample", "max_rounds": 1},
    "resample-with-fixes": {"protocol": "resample", "fixes": True},
    "guided": {"protocol": "guided"},
    "guided-without-designer": {"designer_words": 0, "cross_check": "off"},
    "free": {"protocol": "free"},
}


@dataclass(frozen=True)
class Result:
    """`row.solved` holds only if the program passes the tests kept back, too."""

    row: Row
    model_seconds: float


def run_strategy(
    name: str,
    tasks: Sequence[Task],
    model: str,
    seeds: Sequence[int],
    out: Path,
    progress: Callable[[Update], object],
    settings: dict[str, Any],
    jobs: int = 1,
) -> list[Result]:
    """A study of one variant. `free` is slow and no rival, so it gets the first seed only."""
    study = Study.model_validate(
        {
            "name": name,
            "pairs": [(model, model)],
            "tasks": [as_the_run_sees(task) for task in tasks],
            "seeds": seeds[:1] if name == "free" else seeds,
            "settings": {"max_tokens": TOKENS, **settings},
            "variants": {name: STRATEGIES[name]},
            "servers": [{"concurrency": jobs}],
        }
    )

    def between_runs(update: Update) -> None:
        for cached in (known_results, search, suspect_lines):
            cached.cache_clear()  # Each run pays for its own tests.
        progress(update)

    options = {"replies": out / "replies", "allow_downloads": True}
    rows = run_study(study, out / name, progress=between_runs, **options)
    whole = {task.name: task for task in tasks}
    return [_verified(row, whole[row.task]) for row in rows]


def is_right(program: str | None, task: Task) -> bool:
    """Whether it passes every test, hidden ones included."""
    return check_program(program, task, find_runner()).status == "passed"


def _verified(row: Row, task: Task) -> Result:
    transcript = read_transcript(Path(row.source))
    if row.solved and (best := best_attempt(transcript)):
        row = row.model_copy(update={"solved": is_right(best.program, task)})
    calls = [*transcript.messages, *transcript.of(Judgement)]
    return Result(row, sum(call.usage.seconds for call in calls if call.usage))
