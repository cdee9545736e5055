"""The measurements as Markdown tables."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from langchain_core.embeddings import Embeddings

from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Message
from ..markdown import markdown
from ..replay import Analysis, replay, share_after
from .baselines import BLEU_THRESHOLD, bleu_stop, exact_repeat_stop
from .cost import OPENING, embedding_cost, measure_cost
from .games import measure_games
from .labels import LATE, Labels

_BLEU = f"BLEU >= {BLEU_THRESHOLD / 100}"


@dataclass(frozen=True)
class Log:
    """A replayed conversation. `seconds` is the CPU time to read and replay it without tests."""

    name: str
    analysis: Analysis
    labels: Labels
    seconds: float = 0.0


def stops_table(logs: Sequence[Log]) -> str:
    """Where each rule stops each log, and the share of the text that this saves."""
    lines: list[list[object]] = []
    for log in logs:
        analysis, first = log.analysis, log.labels.first
        transcript = analysis.transcript
        cells: list[object] = [log.name, analysis.messages, analysis.first_passing, first]
        for stop in (analysis.stop_at, exact_repeat_stop(transcript), bleu_stop(transcript)):
            late = " LATE" if first and (stop is None or stop > first + LATE) else ""
            cells.append(
                f"{stop} ({share_after(transcript, stop):.1%}){late}" if stop else f"none{late}"
            )
        kinds = {f.kind for f in analysis.findings if f.at <= (analysis.stop_at or 0) <= f.until}
        lines.append([*cells[:5], ", ".join(sorted(kinds)), *cells[5:]])
    headings = ("Log", "Messages", "First passing", "First label", "Monitor", "On", "Exact repeat")
    return _table("Stops, and the text that they save", (*headings, _BLEU), lines)


def labels_table(logs: Sequence[Log]) -> str:
    """Each label beside the findings that answer it."""
    lines: list[list[object]] = []
    for log in logs:
        findings = log.analysis.findings
        for label, found in log.labels.matches(findings).items():
            spans = ", ".join(f"{f.kind} {f.at}-{f.until}" for f in found)
            lines.append([log.name, f"{label} {getattr(log.labels, label)}", spans or "MISSED"])
        for early in log.labels.early_drift(findings):
            lines.append([log.name, "none", f"EARLY drift {early.at}"])
    return _table("Labels", ("Log", "Label", "Found as"), lines)


def games_tables(logs: Sequence[Log]) -> str:
    """How often the player of `fibonacci-open` agrees with the labels, and where it does not."""
    games = measure_games(
        (log.analysis.transcript, {row for a, b in log.labels.game for row in range(a, b + 1)})
        for log in logs
    )
    names = {log.analysis.source: log.name for log in logs}
    counts = [
        [names[n.source], n.in_game_rows, n.recognised, n.unwinnable, n.others, n.false_games]
        for n in games.lines
    ]
    headings = ("Log", "In game rows", "Recognised", "Unwinnable", "Others", "Taken for games")
    differing = [
        [names[d.source], d.row, "game" if d.labelled_game else "no game", d.reason]
        for d in games.disagreements
    ]
    return _table("Distinct programs that compile", headings, counts) + _table(
        "Where the player disagrees", ("Log", "Row", "Label", "The player"), differing
    )


def conversations_table(title: str, logs: Sequence[Log]) -> str:
    """Which rules stop conversations that have no labels, and what the monitor finds in them."""
    stops = [
        (each.stop_at, exact_repeat_stop(each.transcript), bleu_stop(each.transcript))
        for each in (log.analysis for log in logs)
    ]
    lines: list[list[object]] = [
        [log.name, log.analysis.messages, *stop, _kinds(log.analysis)]
        for log, stop in zip(logs, stops, strict=True)
    ]
    totals = [sum(map(bool, column)) for column in zip(*stops, strict=True)]
    lines.append([f"Stopped, of {len(logs)}", "", *totals, ""])
    headings = ("Conversation", "Messages", "Monitor", "Exact repeat", _BLEU, "Findings")
    return _table(title, headings, lines)


def cost_table(logs: Sequence[Log]) -> str:
    """The monitor's CPU time and the size of its state."""
    lines: list[list[object]] = []
    for log in logs:
        cost = measure_cost(log.analysis.transcript)
        times = [f"{ms:.2f}" for ms in (cost.overall, cost.opening, cost.opening_again)]
        lines.append([log.name, *times, f"{cost.largest_state / 1000:.1f}", f"{log.seconds:.1f}"])
    headings = ("Log", "Median ms", f"First {OPENING}", "The same, after the rest", "State KB")
    return _table("Cost", (*headings, "Read and replay, s"), lines)


def embeddings_table(groups: dict[str, Sequence[Log]], embeddings: Embeddings) -> str:
    """What changes when the monitor has embeddings. The recorded test results stand."""
    transcripts: list[Transcript] = [log.analysis.transcript for log in next(iter(groups.values()))]
    cost = embedding_cost(transcripts, embeddings)
    lines: list[list[object]] = []
    for group, logs in groups.items():
        for log in logs:
            transcript = _as_far_as_labelled(log)
            both = replay(transcript), replay(transcript, embeddings=embeddings)
            before, after = (_outcome(each, log.labels) for each in both)
            if before != after:
                lines.append([f"{log.name} ({group})", before, after])
    title = f"With all-MiniLM-L6-v2 (median {cost:.0f} ms a message): outcomes that change"
    return _table(title, ("Conversation", "Without", "With"), lines)


def _as_far_as_labelled(log: Log) -> Transcript:
    """Embedding thousands of later messages would take minutes, and no label could judge it."""
    transcript, rows = log.analysis.transcript, log.labels.rows
    end = max(rows) + LATE if rows else math.inf
    events = [e for e in transcript.events if not isinstance(e, Message) or e.number <= end]
    return transcript.model_copy(update={"events": events})


def _outcome(analysis: Analysis, labels: Labels) -> str:
    answers = labels.matches(analysis.findings)
    found = [f"{label} {'found' if each else 'MISSED'}" for label, each in answers.items()]
    stop = f"stop at {analysis.stop_at}" if analysis.stop_at else "no stop"
    return f"{stop}; {', '.join(found) or _kinds(analysis) or 'no finding'}"


def _kinds(analysis: Analysis) -> str:
    return ", ".join(sorted({finding.kind for finding in analysis.findings}))


def _table(title: str, headings: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    return f"### {title}\n\n{markdown(headings, lines)}\n"
