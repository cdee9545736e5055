"""Prints the tasks that each strategy solves for the same tokens. It can be stopped and rerun."""

import argparse
import json
import sys
from pathlib import Path

from ...tools.errors import PairwatchError
from ...tools.models.names import DEFAULT_MODELS
from ..command import failure
from ..study.running import Update
from .solving import STRATEGIES, run_strategy
from .tables import tables
from .tasks import choose_tasks


def main(arguments: list[str] | None = None) -> int:
    """Exits with 2 for bad input, and 3 for a fault in the environment."""
    parser = argparse.ArgumentParser("python -m pairwatch.evals.benchmark", description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of task folders")
    parser.add_argument("--out", type=Path, default=Path("runs/benchmark"))
    parser.add_argument("--model", default=DEFAULT_MODELS[-1])
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--strategies", nargs="+", choices=STRATEGIES, default=[*STRATEGIES])
    parser.add_argument("--settings", type=json.loads, default={}, help="context keys, as JSON")
    given = parser.parse_args(arguments)
    try:
        tasks = choose_tasks(given.folder)
        common = (tasks, given.model, given.seeds, given.out, _show, given.settings)
        print(tables({name: run_strategy(name, *common) for name in given.strategies}))
    except PairwatchError as error:
        return failure(error)
    return 0


def _show(update: Update) -> None:
    if update.status:
        print(f"{update.done}/{update.total} {update.run}: {update.status}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
