"""Efficiency: how soon a right program came, whether it lasted, and what was spent."""

from typing import Literal

from pydantic import BaseModel

from ...tools.progress import Progress
from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Attempt, Judgement, Usage
from .identity import ending

# For logs without token counts: the usual rule of thumb for English and for code.
CHARACTERS_PER_TOKEN = 4

Fate = Literal["kept", "recovered", "lost", "never"]


class Efficiency(BaseModel):
    """`tokens` are generated ones. A measure that cannot be known is `None`."""

    solved: bool | None = None
    fate: Fate | None = None
    first_passing: int | None = None
    messages_to_solve: int | None = None
    tokens_to_solve: int | None = None
    seconds_to_solve: float | None = None
    settled_at: int | None = None
    tokens_after_settled: int | None = None
    messages: int
    tokens: int
    input_tokens: int | None
    tokens_estimated: bool
    seconds: float | None


def efficiency(transcript: Transcript) -> Efficiency:
    """Measure one conversation."""
    calls = _calls(transcript)
    scores = Efficiency(
        messages=len(transcript.messages),
        tokens=sum(usage.output_tokens for _, usage in calls),
        input_tokens=sum(usage.input_tokens for _, usage in calls) or None,
        tokens_estimated=any(usage.estimated for _, usage in calls),
        seconds=max((event.elapsed for event in transcript.events), default=0) or None,
    )
    progress = Progress.of(transcript, watched=False)
    best = progress.best
    if not _has_verdict(transcript, best):
        return scores
    scores.solved, scores.fate = False, "never"
    if best:
        scores.settled_at = best.at
        scores.tokens_after_settled = sum(use.output_tokens for at, use in calls if at > best.at)
    if best and progress.answers(best) and best.result.trusted:
        scores.solved, scores.fate = True, _fate(transcript)
        scores.first_passing = best.at
        scores.messages_to_solve = sum(each.number <= best.at for each in transcript.messages)
        scores.tokens_to_solve = sum(use.output_tokens for at, use in calls if at <= best.at)
        scores.seconds_to_solve = best.elapsed or None
    return scores


def best_attempt(transcript: Transcript) -> Attempt | None:
    """The program that a run would end with."""
    return Progress.of(transcript, watched=False).best


def final_attempts(transcript: Transcript) -> list[Attempt]:
    """One attempt a round: the reply's program after its mechanical fixes."""
    return list({each.at: each for each in transcript.of(Attempt) if each.at}.values())


def _has_verdict(transcript: Transcript, best: Attempt | None) -> bool:
    """A run without real tests, or cut short by a fault, says nothing about its models."""
    status = ended.status if (ended := ending(transcript)) else None
    if status == "unverified":
        return bool(best and best.result.doubt)
    if best and best.result.status == "passed":
        return bool(best.result.tests)
    if status is None:
        return not transcript.header.protocol and bool(transcript.of(Attempt))
    return status != "error"


def _fate(transcript: Transcript) -> Fate:
    right = [each.result.trusted for each in final_attempts(transcript) if each.program]
    if True not in right:  # The right program was the one given.
        return "lost" if right else "kept"
    if all(right[right.index(True) :]):
        return "kept"
    return "recovered" if right[-1] else "lost"


def _calls(transcript: Transcript) -> list[tuple[int, Usage]]:
    """What each model call cost, by message number. A tool's result costs nothing."""
    replies = [
        (message.number, message.usage or _estimate(message.content))
        for message in transcript.messages
        if not message.tool_call_id
    ]
    return replies + [(judgement.at, judgement.usage) for judgement in transcript.of(Judgement)]


def _estimate(text: str) -> Usage:
    return Usage(output_tokens=-(-len(text) // CHARACTERS_PER_TOKEN), estimated=True)
