"""Prints what the monitor stops and saves on recorded runs, beside two simpler rules."""

import argparse
import sys
from pathlib import Path

from ...tools.errors import PairwatchError
from ...tools.health import Thresholds
from ...tools.health.signals import SIGNALS
from ..command import failure
from .runs import read_runs
from .tables import cost_table, stops_table
from .watching import watch


def main(arguments: list[str] | None = None) -> int:
    """Exits with 2 for bad input."""
    parser = argparse.ArgumentParser("python -m pairwatch.evals.recorded", description=__doc__)
    parser.add_argument("folder", type=Path, help="files with one recorded run a line")
    parser.add_argument(
        "--off", nargs="+", choices=SIGNALS, default=[], help="signals to leave out"
    )
    parser.add_argument("--tuning", action="store_true", help="leave the held-out tasks unread")
    options = parser.parse_args(arguments)
    try:
        runs = [r for r in read_runs(options.folder) if not (options.tuning and r.is_held_out)]
        watched = [watch(run, Thresholds(off=options.off)) for run in runs]
    except PairwatchError as error:
        return failure(error)
    for title, held_out in (("Tasks for tuning", False), ("Held-out tasks", True)):
        if part := [each for each in watched if each.run.is_held_out == held_out]:
            print(f"## {title}\n\n{stops_table(part)}")
    print(f"## Cost\n\n{cost_table(watched)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
