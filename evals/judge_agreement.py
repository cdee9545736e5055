"""Measures how often a model judge agrees with labelled conversations."""

import asyncio
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from ..tools.health.judge import SAMPLING, ask_judge
from ..tools.models.names import default_model, resolve
from .measuring import run, table
from .measuring.labels import STUDY_LABELS
from .measuring.moments import Half, Moment, agent_moments, study_moments, written_moments

_VERDICTS = {"drift": "drift", "finished": "repetition"}
_Judged = tuple[Moment, str | None]


def measure(
    folder: Path | None = None,
    *,
    labels: Path = STUDY_LABELS,
    agent_logs: Path | None = None,
    half: Half = "unused",
    model: str | None = None,
    replies: Path | None = None,
) -> Iterator[str]:
    """Asks the MODEL about the model-written conversations, the folder's logs that LABELS
    describes, and the recorded runs in AGENT_LOGS. HALF is `unused` or `tuning`. Replies are cached
    in REPLIES, so that it can be stopped and go on later."""
    moments = written_moments(half)
    moments += study_moments(folder, labels, half) if folder else []
    moments += agent_moments(agent_logs, half) if agent_logs else []
    found = resolve(model or default_model(), allow_downloads=True, allow_api=True)
    judge, judged, costs = replace(found, replies=replies), list[_Judged](), []
    for each in moments:
        said = asyncio.run(ask_judge(judge, SAMPLING, each.task, each.said, at=len(each.said)))
        print(f"{each.name!r}, {each.label}: {said.verdict or said.reason!r}", file=sys.stderr)
        judged.append((each, said.verdict))
        costs.append(said.usage)
    groups = {"all": moments}
    groups |= {m.source: [each for each in moments if each.source == m.source] for m in moments}
    groups |= {label: [m for m in moments if m.label in (label, "healthy")] for label in _VERDICTS}
    groups["subtle"] = [each for each in moments if each.subtle]
    groups["subtle drift"] = [each for each in groups["subtle"] if each.label != "finished"]
    rows = (_figures(name, [j for j in judged if j[0] in group]) for name, group in groups.items())
    yield table("Agreement", rows)
    yield (
        f"A judgement's median cost: {median(c.input_tokens for c in costs):.0f} tokens sent, "
        f"{median(c.output_tokens for c in costs):.0f} generated, "
        f"{median(c.seconds for c in costs):.1f} s."
    )


def _figures(name: str, group: Sequence[_Judged]) -> dict[str, Any]:
    """Giving no verdict is never right."""
    sound = [verdict == "healthy" for each, verdict in group if each.label == "healthy"]
    found = [verdict not in (None, "healthy") for each, verdict in group if each.label != "healthy"]
    accuracy = (sum(sound) / len(sound) + sum(found) / len(found)) / 2 if sound and found else None
    return {
        "Cases": name,
        "Sound, left alone": f"{sum(sound)} of {len(sound)}",
        "Trouble, found": f"{sum(found)} of {len(found)}",
        "Found and named": sum(verdict == _VERDICTS.get(each.label, "") for each, verdict in group),
        "No verdict": sum(verdict is None for _, verdict in group),
        "Balanced accuracy": None if accuracy is None else f"{accuracy:.2f}",
    }


if __name__ == "__main__":
    sys.exit(run(measure))
