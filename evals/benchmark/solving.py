"""Runs each strategy on the same tasks and budget, and counts what it solves."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...tools.c.autofix.search import search
from ...tools.c.checking.checker import check_program, known_results
from ...tools.c.checking.coverage import suspect_lines
from ...tools.errors import InputError
from ...tools.runners.choosing import find_runner
from ...tools.tasks import Task, builtin_tasks, load_task
from ...tools.transcripts import read_transcript
from ...tools.transcripts.events import Judgement
from ..dimensions import Row, rank
from ..dimensions.efficiency import best_attempt
from ..study import Study, Update, run_study

TOKENS = 800
# In this order each draft is generated once: the later strategies find it in the cache.
STRATEGIES: dict[str, dict[str, Any]] = {
    "resample": {"protocol": "resample"},
    "first-draft": {"protocol": "resample", "max_rounds": 1},
    "resample-with-fixes": {"protocol": "resample", "fixes": True},
    "guided": {"protocol": "guided"},
    "guided-without-designer": {"designer_words": 0, "cross_check": "off"},
}
USUAL = tuple(STRATEGIES)
STRATEGIES |= {
    "guided-without-notes": {"designer_words": 0},
    "guided-without-tester": {"cross_check": "off"},
    "guided-with-plan": {"plan_first": True},
    "free": {"protocol": "free"},
}
_LEFT_OUT = "fibonacci-open"  # It has no one right answer, and no test to keep back.
_TOKEN_MARKS, _SECOND_MARKS = (TOKENS // 4, TOKENS // 2, TOKENS), (15, 30, 60, 120)


class Trial(NamedTuple):
    tasks: dict[str, Task]
    model: str
    seeds: Sequence[int]
    out: Path
    settings: dict[str, Any]
    jobs: int

    def solve(self, strategy: str) -> list[Row]:
        """The runs that ended. `solved` says if their program passes the hidden tests too."""
        study = {
            "name": strategy,
            "pairs": [(self.model, self.model)],
            "tasks": [as_the_run_sees(task) for task in self.tasks.values()],
            "seeds": self.seeds[:1] if strategy == "free" else self.seeds,  # Slow, and no rival.
            "settings": {"max_tokens": TOKENS, **self.settings},
            "variants": {strategy: STRATEGIES[strategy]},
            "servers": [{"concurrency": self.jobs}],
        }
        options = {"replies": self.out / "replies", "allow_downloads": True, "progress": _between}
        rows = run_study(Study.model_validate(study), self.out / strategy, **options)
        for row in rows:
            if (row.solved or row.status == "unverified") and (
                best := best_attempt(read_transcript(row.source))
            ):
                row.solved = is_right(best.program, self.tasks[row.task])
        return [row for row in rows if row.solved is not None]


def choose_tasks(folder: Path | None, built_in: bool) -> dict[str, Task]:
    inside = sorted(folder.glob("[!.]*")) if folder else []
    places = [path for path in inside if path.is_dir() or path.suffix == ".toml"]
    if not places and (folder or not built_in):
        raise InputError(f"{folder or 'FOLDER'}: not a folder of task folders or task files.")
    ours = [task for task in builtin_tasks() if built_in and task.name != _LEFT_OUT]
    tasks = {task.name: task for task in [*map(load_task, places), *ours]}
    for name, task in tasks.items():
        if {test.hidden for test in task.tests} != {True, False}:
            raise InputError(f"{name}: needs both visible tests and hidden ones to keep back.")
    return tasks


def as_the_run_sees(task: Task) -> Task:
    """Without its hidden tests, so that not even their verdicts can steer a run."""
    return task.model_copy(update={"tests": tuple(t for t in task.tests if not t.hidden)})


def is_right(program: str | None, task: Task) -> bool:
    return check_program(program, task, find_runner()).status == "passed"


def totals(strategy: str, rows: Sequence[Row]) -> dict[str, str]:
    [standing], seconds = rank(rows), sum(row.seconds or 0 for row in rows)
    logs = [read_transcript(row.source) for row in rows]
    calls = [call.usage for log in logs for call in (*log.messages, *log.of(Judgement))]
    return {
        "Strategy": strategy,
        "Solved": f"{standing.solved} of {standing.runs}",
        "95% interval": f"{standing.low:.0%} to {standing.high:.0%}",
        "Wrong, yet `solved`": str(sum(r.status == "solved" and not r.solved for r in rows)),
        "Right, yet `unverified`": str(sum(r.status == "unverified" for r in rows if r.solved)),
        "Tokens written": f"{sum(row.tokens for row in rows):,}",
        "Tokens read": f"{sum(row.input_tokens or 0 for row in rows):,}",
        "Seconds": f"{seconds:,.0f}",
        "Seconds per solved": f"{seconds / standing.solved:.0f}" if standing.solved else "-",
        "Time outside the model": f"{1 - sum(c.seconds for c in calls if c) / seconds:.1%}",
    }


def solved_within(strategy: str, rows: Sequence[Row]) -> dict[str, object]:
    spent = [(row.tokens_to_solve or 0, row.seconds_to_solve or 0) for row in rows if row.solved]
    return {
        "Strategy": strategy,
        **{f"{mark} tokens": sum(tokens <= mark for tokens, _ in spent) for mark in _TOKEN_MARKS},
        **{f"{mark} s": sum(seconds <= mark for _, seconds in spent) for mark in _SECOND_MARKS},
    }


def _between(update: Update) -> None:
    for cached in (known_results, search, suspect_lines):
        cached.cache_clear()  # Each run pays for its own tests.
    if update.status:
        print(f"{update.done}/{update.total} {update.run}: {update.status}", file=sys.stderr)
