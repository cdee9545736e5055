"""Measures the tasks that each strategy solves for the same tokens."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import Json

from ...tools.errors import InputError, suggestion
from ...tools.models.names import DEFAULT_MODELS
from ..measuring import run, table
from .given import fates, recorded_drafts
from .solving import STRATEGIES, USUAL, Trial, choose_tasks, solved_within, totals


def measure(
    folder: Path | None = None,
    *,
    no_built_in: bool = False,
    jobs: int = 1,
    solving_only: bool = False,
    out: Path = Path("runs/benchmark"),
    model: str = DEFAULT_MODELS[-1],
    seeds: tuple[int, ...] = (1, 2),
    strategies: tuple[str, ...] = USUAL,
    settings: Json[dict[str, Any]] | None = None,
) -> Iterator[str]:
    """Runs the built-in tasks and those in the folder, JOBS at once. It can be stopped and rerun.
    SETTINGS are context keys, as JSON. --solving-only skips mending and catching."""
    for name in set(strategies) - STRATEGIES.keys():
        raise InputError(f"There is no strategy '{name}'.{suggestion(name, STRATEGIES)}")
    trial = Trial(choose_tasks(folder, not no_built_in), model, seeds, out, settings or {}, jobs)
    results = {name: trial.solve(name) for name in strategies}
    yield table("Solving", (totals(*each) for each in results.items() if each[1]))
    yield table("Solved within", (solved_within(*each) for each in results.items() if each[1]))
    guided = [name for name in results if name.startswith("guided")]
    if guided and not solving_only:
        drafts = recorded_drafts(results.get("resample-with-fixes", results[guided[0]]), trial)
        yield table("Mending and catching", (fates(name, drafts, trial) for name in guided))


if __name__ == "__main__":
    sys.exit(run(measure))
