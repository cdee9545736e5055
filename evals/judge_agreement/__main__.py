"""Prints how often a model judge agrees with labelled conversations."""

import argparse
import asyncio
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from ...tools.errors import PairwatchError
from ...tools.health.judge import SAMPLING, ask_judge
from ...tools.models.names import Model, default_model, resolve
from ..command import failure
from ..labelled.labels import STUDY_LABELS
from .cases import Half, LabelledCase, agent_cases, study_cases, written_cases
from .table import JudgedCase, table


def judge_cases(cases: Sequence[LabelledCase], model: Model) -> Iterator[JudgedCase]:
    """Tells of each case on standard error, since a real model takes a while."""
    for case in cases:
        judgement = asyncio.run(
            ask_judge(model, SAMPLING, case.task, case.messages, at=len(case.messages))
        )
        said = judgement.verdict or judgement.reason
        print(f"{case.source} {case.name!r}, {case.label}: {said!r}", file=sys.stderr)
        yield JudgedCase(case, judgement)


def main(arguments: list[str] | None = None) -> int:
    """Exits with 2 for bad input, and 3 for a fault in the environment."""
    parser = argparse.ArgumentParser("python -m pairwatch.evals.judge_agreement")
    parser.add_argument("folder", type=Path, nargs="?", help="logs that --labels describes")
    parser.add_argument("--labels", type=Path, default=STUDY_LABELS, help="default: the study's")
    parser.add_argument("--agent-logs", type=Path, help="a folder of recorded runs, one a line")
    parser.add_argument("--half", choices=get_args(Half), default="unused", help="default: unused")
    parser.add_argument("--model", help="the judge; default: as for `pairwatch run`")
    parser.add_argument("--replies", type=Path, help="cache replies here, to stop and go on later")
    options = parser.parse_args(arguments)
    try:
        cases = list(written_cases(options.half))
        if options.folder:
            cases += study_cases(options.folder, options.labels, options.half)
        if options.agent_logs:
            cases += agent_cases(options.agent_logs, options.half)
        model = resolve(options.model or default_model(), allow_downloads=True, allow_api=True)
        print(table(list(judge_cases(cases, replace(model, replies=options.replies)))))
    except PairwatchError as error:
        return failure(error)
    return 0


if __name__ == "__main__":
    sys.exit(main())
