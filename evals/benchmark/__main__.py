"""Prints the tasks that each strategy solves for the same tokens. It can be stopped and rerun."""

import argparse
import json
import sys
from pathlib import Path

from ...tools.errors import PairwatchError
from ...tools.models.names import DEFAULT_MODELS
from ..command import failure
from ..study.running import Update
from .given import fates, recorded_drafts
from .solving import STRATEGIES, run_strategy
from .tables import given_table, tables
from .tasks import choose_tasks

_USUAL = [name for name in STRATEGIES if name != "free"]


def main(arguments: list[str] | None = None) -> int:
    """Exits with 2 for bad input, and 3 for a fault in the environment."""
    parser = argparse.ArgumentParser("python -m pairwatch.evals.benchmark", description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="a folder of your own tasks")
    parser.add_argument("--no-built-in", action="store_true", help="leave out the built-in tasks")
    parser.add_argument("--jobs", type=int, default=1, help="runs at once")
    parser.add_argument("--solving-only", action="store_true", help="skip mending and catching")
    parser.add_argument("--out", type=Path, default=Path("runs/benchmark"))
    parser.add_argument("--model", default=DEFAULT_MODELS[-1])
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--strategies", nargs="+", choices=STRATEGIES, default=_USUAL)
    parser.add_argument("--settings", type=json.loads, default={}, help="context keys, as JSON")
    given = parser.parse_args(arguments)
    try:
        tasks = choose_tasks(given.folder, not given.no_built_in)
        common = (tasks, given.model, given.seeds, given.out, _show, given.settings, given.jobs)
        results = {name: run_strategy(name, *common) for name in given.strategies}
        print(tables(results), flush=True)
        guided = [name for name in results if name.startswith("guided")]
        if guided and not given.solving_only:
            drafts = recorded_drafts(results.get("resample-with-fixes", results[guided[0]]), tasks)
            common = (drafts, given.model, given.out, given.settings, given.jobs)
            print(given_table({name: fates(name, *common) for name in guided}))
    except PairwatchError as error:
        return failure(error)
    return 0


def _show(update: Update) -> None:
    if update.status:
        print(f"{update.done}/{update.total} {update.run}: {update.status}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
