"""Prints how the monitor fares on a folder of labelled logs, as Markdown."""

import argparse
import sys
from pathlib import Path

from ...tools.errors import PairwatchError
from ...tools.tasks import load_task
from ..command import failure
from .labels import STUDY_LABELS


def main(arguments: list[str] | None = None) -> int:
    """Exits with 2 for bad input, and 3 for a fault in the environment."""
    parser = argparse.ArgumentParser("python -m pairwatch.evals.labelled", description=__doc__)
    parser.add_argument("folder", type=Path, help="the logs")
    parser.add_argument("--task", help="test the logs' programs against this task")
    parser.add_argument("--rows", type=int, help="test only the programs up to this row")
    parser.add_argument(
        "--labels",
        type=Path,
        default=STUDY_LABELS,
        help="a TOML file (default: the study's labels)",
    )
    parser.add_argument(
        "--embeddings", action="store_true", help="also show what all-MiniLM-L6-v2 changes"
    )
    parser.add_argument("--progress", type=Path, help="logs or runs that should not be stopped")
    options = parser.parse_args(arguments)

    from .measure import measure
    from .minilm import MiniLM

    try:
        task = load_task(options.task) if options.task else None
        embeddings = MiniLM() if options.embeddings else None
        logs = options.folder, options.labels
        for table in measure(*logs, task, embeddings, options.progress, options.rows):
            print(table, end="", flush=True)
    except PairwatchError as error:
        return failure(error)
    return 0


if __name__ == "__main__":
    sys.exit(main())
