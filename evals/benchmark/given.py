"""Runs that start from a recorded draft: near misses to mend, and wrong programs to catch."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ...graph import build_graph
from ...tools.errors import SetupError
from ...tools.progress import Progress
from ...tools.tasks import Task
from ...tools.tester.comparing import can_be_compared
from ...tools.transcripts import read_transcript
from ...tools.transcripts.events import Attempt
from .solving import STRATEGIES, TOKENS, Result, is_right
from .tasks import as_the_run_sees

Kind = Literal["near miss", "wrong", "right"]
_MENDING_TOKENS = 300
_NEAR = 0.5  # Closeness from which a failed draft is taken to have one fault.


@dataclass(frozen=True)
class Draft:
    """A `wrong` or `right` one passes the task's first example, and its run is given no other."""

    kind: Kind
    task: Task
    seed: int
    program: str


@dataclass(frozen=True)
class Fate:
    """What a run made of a draft."""

    kind: Kind
    ends_right: bool
    is_doubted: bool


def recorded_drafts(results: Sequence[Result], tasks: Sequence[Task]) -> list[Draft]:
    """The first draft of each kind in each run."""
    whole, drafts = {task.name: task for task in tasks}, dict[tuple[object, ...], Draft]()
    for row in (each.row for each in results):
        task, attempts = whole[row.task], read_transcript(Path(row.source)).of(Attempt)
        for kind, program in _kinds(attempts, task):
            drafts.setdefault((kind, row.task, row.seed), Draft(kind, task, row.seed or 0, program))
    return list(drafts.values())


def fates(
    name: str, drafts: Sequence[Draft], model: str, out: Path, settings: dict[str, Any], jobs: int
) -> list[Fate]:
    """Replies are cached, so a second go costs only the tests."""
    graph = build_graph(out=out / f"{name}-given", replies=out / "replies", allow_downloads=True)

    def fate(draft: Draft) -> Fate:
        task, is_failing = as_the_run_sees(draft.task), draft.kind == "near miss"
        budget = {"max_tokens": _MENDING_TOKENS if is_failing else TOKENS}
        if not is_failing:
            task = task.model_copy(update={"tests": task.tests[:1]})
            budget |= {"cross_check": "always"}  # A program that was given is otherwise let be.
        context: Any = {"model": model, "seed": draft.seed} | budget | settings | STRATEGIES[name]
        ended = graph.invoke({"task": task, "program": draft.program}, context=context)
        if ended["status"] == "error":
            raise SetupError(ended["reason"])
        progress = Progress.of(read_transcript(Path(ended["run_dir"])), watched=False)
        is_doubted = bool(progress.dispute(progress.best)) or ended["status"] == "unverified"
        return Fate(draft.kind, is_right(ended["program"], draft.task), is_doubted)

    with ThreadPoolExecutor(jobs) as pool:
        return list(pool.map(fate, drafts))


def _kinds(attempts: Sequence[Attempt], task: Task) -> Iterator[tuple[Kind, str]]:
    example = as_the_run_sees(task).tests[0].name
    for attempt in attempts:
        result, program = attempt.result, attempt.program or ""
        if result.status == "failed" and result.closeness >= _NEAR and not attempt.fixes:
            yield "near miss", program
        if example in result.passed_names and can_be_compared(task):
            yield "right" if is_right(program, task) else "wrong", program
