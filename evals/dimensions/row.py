"""One flat row for each conversation."""

from pydantic import BaseModel

from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Intervention, Outcome
from .consistency import Consistency, consistency
from .effectiveness import Effectiveness, effectiveness
from .efficiency import Efficiency, efficiency
from .identity import Identity, identity


class Health(BaseModel):
    """What the monitor found, in the terms of the study's summary."""

    findings: int
    echo_findings: int
    drift_at: int | None
    regression_at: int | None
    swap_at: int | None
    last_loop_from: int | None
    interventions: int
    interventions_helped: int


# Pydantic lists the fields of the last base first.
class Row(Health, Effectiveness, Consistency, Efficiency, Identity):
    """Every measure of one conversation. docs/dimensions.md defines each column."""


def score(transcript: Transcript) -> Row:
    """Score a run as recorded, or an imported log after `replay`."""
    parts = (identity, efficiency, consistency, effectiveness, _health)
    return Row.model_validate({key: value for part in parts for key, value in part(transcript)})


def _health(transcript: Transcript) -> Health:
    findings = transcript.findings
    first = {finding.kind: finding.at for finding in reversed(findings)}
    return Health(
        findings=len(findings),
        echo_findings=sum(finding.kind == "echo" for finding in findings),
        drift_at=first.get("drift"),
        regression_at=first.get("regression"),
        swap_at=first.get("swap"),
        last_loop_from=_last_loop(transcript),
        interventions=len(transcript.of(Intervention)),
        interventions_helped=sum(outcome.helped for outcome in transcript.of(Outcome)),
    )


def _last_loop(transcript: Transcript) -> int | None:
    """Where the copying that the conversation ends in began."""
    ending = [message.number for message in transcript.messages[-2:]]
    loops = (each for each in transcript.findings if each.kind in ("echo", "repetition"))
    return min((loop.at for loop in loops if loop.until in ending), default=None)
