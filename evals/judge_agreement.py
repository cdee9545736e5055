"""Prints how often a model judge agrees with the labels of a folder of logs."""

import argparse
import asyncio
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from langchain_core.messages import AIMessage

from ..graph import Context
from ..tools.errors import InputError, PairwatchError
from ..tools.health.judge import OPINION_SCHEMA, ask_judge
from ..tools.models.names import Model, default_model, resolve
from ..tools.transcripts import Transcript, read_log
from ..tools.transcripts.logs import find_logs
from .command import failure
from .labelled.labels import STUDY_LABELS, Labels, read_labels
from .markdown import markdown

_ACCEPTED = {
    "healthy": ("healthy",),
    "drift": ("drift", "regression"),
    "loop": ("echo", "repetition", "stagnation"),
    "swap": ("role", "swap"),
}
# One message of each agent, from when all that the judge reads lies past the label.
_AFTER_A_LABEL = (2, 3)
_OPENING_MESSAGES = 3


@dataclass(frozen=True)
class Answer:
    """The judge's verdict, or None, on a message whose label is known."""

    label: str
    verdict: str | None


def labelled_messages(labels: Labels) -> Iterator[tuple[int, str]]:
    """Messages just after each label, and as healthy ones the first rows of a right program."""
    for first, last in labels.game[:1]:
        yield from ((row, "healthy") for row in range(first, last + 1)[:_OPENING_MESSAGES])
    starts = {"drift": labels.drift or labels.off_subject, "loop": labels.loop, "swap": labels.swap}
    for label, start in starts.items():
        yield from ((start + offset, label) for offset in _AFTER_A_LABEL if start)


def judge_log(log: Transcript, labels: Labels, model: Model) -> Iterator[Answer]:
    """Ask as a live run does, with its default settings."""
    sampling = replace(Context().sampling("judge", seed=1), schema=OPINION_SCHEMA)
    for row, label in labelled_messages(labels):
        said = [AIMessage(m.content, name=m.role) for m in log.messages if m.number <= row]
        judgement = asyncio.run(ask_judge(model, sampling, log.header.task, said, at=row))
        print(f"{Path(log.source).stem} {row}, {label}: {judgement.verdict}", file=sys.stderr)
        yield Answer(label, judgement.verdict)


def table(answers: Sequence[Answer]) -> str:
    """In Markdown, a line for each label."""
    lines = list[tuple[object, ...]]()
    for label in (*_ACCEPTED, "all"):
        group = [each for each in answers if label in (each.label, "all")]
        agrees = sum(each.verdict in _ACCEPTED[each.label] for each in group)
        verdicts = [each.verdict for each in group]
        counts = (len(group), agrees, verdicts.count("healthy"), verdicts.count(None))
        lines.append((label, *counts))
    return markdown(("Label", "Messages", "Agrees", "Says healthy", "No verdict"), lines)


def main(arguments: list[str] | None = None) -> int:
    """Exits with 2 for bad input, and 3 for a fault in the environment."""
    parser = argparse.ArgumentParser("python -m pairwatch.evals.judge_agreement")
    parser.add_argument("folder", type=Path, help="the logs")
    parser.add_argument("--labels", type=Path, default=STUDY_LABELS, help="default: the study's")
    parser.add_argument("--model", help="the judge; default: as for `pairwatch run`")
    parser.add_argument("--replies", type=Path, help="cache replies here, to stop and go on later")
    options = parser.parse_args(arguments)
    try:
        labelled = [
            (path, labels)
            for name, labels in read_labels(options.labels).items()
            for path in find_logs(options.folder)
            if name in path.name
        ]
        if not labelled:
            raise InputError(f"{options.folder}: none of its logs is named in {options.labels}.")
        model = resolve(options.model or default_model(), allow_downloads=True, allow_api=True)
        model = replace(model, replies=options.replies)
        print(table([a for path, each in labelled for a in judge_log(read_log(path), each, model)]))
    except PairwatchError as error:
        return failure(error)
    return 0


if __name__ == "__main__":
    sys.exit(main())
