"""Consistency: overlap within and across the roles, copying, and keeping to a role."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from statistics import fmean

from pydantic import BaseModel

from ...tools.replies import split_thinking
from ...tools.syntax.outline import functions
from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Message, Observation
from ...tools.workspace.find import find_program
from .overlap import overlap


class Consistency(BaseModel):
    """High overlap is as often copying as agreement: read it beside the two shares."""

    bleu_designer: float | None
    bleu_programmer: float | None
    bleu_across: float | None
    rouge_designer: float | None
    rouge_programmer: float | None
    rouge_across: float | None
    echo_share: float
    repetition_share: float
    designer_adherence: float | None
    programmer_adherence: float | None


def consistency(transcript: Transcript) -> Consistency:
    """Measure one conversation."""
    messages = [message for message in transcript.messages if not message.tool_call_id]
    bleu: defaultdict[str, list[float]] = defaultdict(list)
    rouge: defaultdict[str, list[float]] = defaultdict(list)
    for comparison, text, reference in _comparisons(messages):
        scores = overlap(text, reference)
        bleu[comparison].append(scores[0])
        rouge[comparison].append(scores[1])
    program = cache(find_program)
    return Consistency(
        bleu_designer=mean(bleu["designer"]),
        bleu_programmer=mean(bleu["programmer"]),
        bleu_across=mean(bleu["across"]),
        rouge_designer=mean(rouge["designer"]),
        rouge_programmer=mean(rouge["programmer"]),
        rouge_across=mean(rouge["across"]),
        echo_share=_share(transcript, "echo"),
        repetition_share=_share(transcript, "repetition"),
        designer_adherence=mean(
            not _is_whole(program(each.content)) for each in messages if each.role == "designer"
        ),
        programmer_adherence=mean(
            bool(program(each.content)) for each in messages if each.role == "programmer"
        ),
    )


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are known, if any are."""
    known = [value for value in values if value is not None]
    return round(fmean(known), 4) if known else None


def answer_of(message: Message) -> str:
    """The message without its thinking, unless that is all there is."""
    answer, thinking = split_thinking(message.content)
    return answer.strip() or thinking.strip()


def _comparisons(messages: list[Message]) -> Iterable[tuple[str, str, str]]:
    """Each message against its speaker's last one, and against the one that it answers."""
    latest: dict[str, str] = {}
    last_speaker = None
    for message in messages:
        if not (text := answer_of(message)):
            continue
        if message.role in latest and message.role in ("designer", "programmer"):
            yield message.role, text, latest[message.role]
        if last_speaker is not None and last_speaker != message.role:
            yield "across", text, latest[last_speaker]
        latest[message.role], last_speaker = text, message.role


def _share(transcript: Transcript, kind: str) -> float:
    seen = transcript.of(Observation)
    flagged = {each.at for each in seen if any(finding.kind == kind for finding in each.findings)}
    return round(len(flagged) / max(len(transcript.messages), 1), 4)


def _is_whole(program: str | None) -> bool:
    return program is not None and "main" in functions(program)
