"""The study's three dimensions, scored from a transcript without a model, and a ranking."""

from collections.abc import Sequence

from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Intervention, Outcome
from .consistency import MessageRow, add_consistency, message_rows
from .efficiency import add_effectiveness, add_efficiency
from .identity import identity
from .ranking import Standing, rank
from .row import Row

__all__ = ["Row", "Standing", "rank", "score"]


def score(transcript: Transcript, messages: Sequence[MessageRow] | None = None) -> Row:
    """Score a run as recorded, or an imported log after `replay`. `messages` are its own rows."""
    row = identity(transcript)
    add_consistency(row, message_rows(transcript) if messages is None else messages)
    for add in (add_efficiency, add_effectiveness, _add_findings):
        add(row, transcript)
    return row


def _add_findings(row: Row, transcript: Transcript) -> None:
    findings, last_two = transcript.findings, [each.number for each in transcript.messages[-2:]]
    first = {finding.kind: finding.at for finding in reversed(findings)}
    loops = (each for each in findings if each.kind in ("echo", "repetition"))
    row.findings, row.echo_findings = len(findings), sum(each.kind == "echo" for each in findings)
    row.drift_at, row.regression_at, row.swap_at = map(first.get, ("drift", "regression", "swap"))
    row.last_loop_from = min((loop.at for loop in loops if loop.until in last_two), default=None)
    row.interventions = len(transcript.of(Intervention))
    row.interventions_helped = sum(outcome.helped for outcome in transcript.of(Outcome))
