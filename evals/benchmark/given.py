"""Runs that start from a recorded draft: near misses to mend, and wrong programs to catch."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ...graph import build_graph
from ...tools.errors import SetupError
from ...tools.tester.inputs import can_be_compared
from ...tools.transcripts import read_transcript
from ...tools.transcripts.events import Attempt
from ..dimensions import Row
from ..dimensions.ranking import wilson
from .solving import STRATEGIES, TOKENS, Trial, as_the_run_sees, is_right

_MENDING_TOKENS = 300
_NEAR = 0.5  # Closeness from which a failed draft is taken to have one fault.
# A kind, a task's name and a seed. A `wrong` or `right` draft passes the task's first example, and
# its run is given no other test. A `near miss` fails.
_Key = tuple[str, str, int]


def recorded_drafts(rows: Sequence[Row], trial: Trial) -> dict[_Key, str]:
    """The first draft of each kind in each run."""
    drafts: dict[_Key, str] = {}
    for row in rows:
        task = trial.tasks[row.task]
        for attempt in read_transcript(row.source).of(Attempt):
            result, program = attempt.result, attempt.program or ""
            if result.status == "failed" and result.closeness >= _NEAR and not attempt.fixes:
                drafts.setdefault(("near miss", row.task, row.seed or 0), program)
            if as_the_run_sees(task).tests[0].name in result.passed_names and can_be_compared(task):
                kind = "right" if is_right(program, task) else "wrong"
                drafts.setdefault((kind, row.task, row.seed or 0), program)
    return drafts


def fates(strategy: str, drafts: dict[_Key, str], trial: Trial) -> dict[str, str]:
    """What the strategy makes of the drafts. Replies are cached, so a second go only tests."""
    out, replies = trial.out / f"{strategy}-given", trial.out / "replies"
    graph = build_graph(out=out, replies=replies, allow_downloads=True)

    def fate(key: _Key) -> tuple[str, bool, bool]:
        kind, name, seed = key
        task = as_the_run_sees(trial.tasks[name])
        context: Any = {"model": trial.model, "seed": seed, "max_tokens": _MENDING_TOKENS}
        if kind != "near miss":
            task = task.model_copy(update={"tests": task.tests[:1]})
            # A program that was given is otherwise let be.
            context |= {"max_tokens": TOKENS, "cross_check": "always"}
        context |= trial.settings | STRATEGIES[strategy]
        ended = graph.invoke({"task": task, "program": drafts[key]}, context=context)
        if ended["status"] == "error":
            raise SetupError(ended["reason"])
        doubted = ended["status"] == "unverified"
        return kind, is_right(ended["program"], trial.tasks[name]), doubted

    with ThreadPoolExecutor(trial.jobs) as pool:
        ends = list(pool.map(fate, drafts))
    return {
        "Strategy": strategy,
        "Near misses mended": _share([right for kind, right, _ in ends if kind == "near miss"]),
        "Wrong, mended": _share([right for kind, right, _ in ends if kind == "wrong"]),
        "Wrong, mended or in doubt": _share([r or d for kind, r, d in ends if kind == "wrong"]),
        "Right, doubted or spoilt": _share([d or not r for kind, r, d in ends if kind == "right"]),
    }


def _share(found: Sequence[bool]) -> str:
    low, high = wilson(sum(found), len(found)) if found else (0, 1)
    return f"{sum(found)} of {len(found)} ({low:.0%} to {high:.0%})"
