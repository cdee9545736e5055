"""Consistency: overlap within and across the roles, copying, and keeping to a role.

It is measured message by message. Nothing is made of what a reply lacks because it was cut short.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from pydantic import BaseModel

from ...tools.c.find import find_program
from ...tools.replies import split_thinking
from ...tools.syntax.outline import functions
from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Attempt, Ending, Message, Observation
from .efficiency import final_attempts, usage_of
from .overlap import overlap
from .row import Row, mean

_ROLES = ("designer", "programmer")
# Replies that are only run, and that no agent reads.
_TESTING = ("proofread", "tests", "reference", "inputs", "reproduce")


class MessageRow(BaseModel):
    """docs/dimensions.md defines each column."""

    number: int
    role: str
    turn: int
    tokens: int
    ended: Ending
    findings: str
    in_role: bool | None
    bleu_own: float | None = None
    rouge_own: float | None = None
    bleu_across: float | None = None
    rouge_across: float | None = None
    result: str | None = None
    tests_passed: int | None = None
    tests: int | None = None


def message_rows(transcript: Transcript) -> list[MessageRow]:
    """One for each message but a tool's call or result."""
    attempts = {attempt.at: attempt for attempt in final_attempts(transcript)}
    kinds, spoken = defaultdict[int, set[str]](set), 0
    for event in transcript.events:
        if isinstance(event, Message) and not event.tool_call_id:
            spoken = event.number
        elif isinstance(event, Observation):  # One of a tool's result is about its call.
            kinds[min(event.at, spoken)].update(finding.kind for finding in event.findings)
    rows, turns = list[MessageRow](), defaultdict[str, int](int)
    latest: dict[str, str | None] = {}  # Each speaker's last text, or None if that was cut.
    last_speaker = ""
    for message in filter(is_talk, transcript.messages):
        role, attempt = message.role, attempts.get(message.number)
        turns[role] += 1
        row = MessageRow(
            number=message.number,
            role=role,
            turn=turns[role],
            tokens=usage_of(message).output_tokens,
            ended=message.ended,
            findings=" ".join(sorted(kinds[message.number])),
            in_role=_is_in_role(message, attempt),
        )
        rows.append(row)
        if attempt:
            row.result, row.tests = attempt.result.status, len(attempt.result.tests) or None
            row.tests_passed = len(attempt.result.passed_names)
        if message.goal in _TESTING or not (text := answer_of(message)):
            continue
        is_whole = message.ended == "done" and message.wrote is None
        if is_whole and (own := latest.get(role)):
            row.bleu_own, row.rouge_own = overlap(text, own)
        if is_whole and last_speaker != role and (answered := latest.get(last_speaker)):
            row.bleu_across, row.rouge_across = overlap(text, answered)
        latest[role], last_speaker = text if is_whole else None, role
    return rows


def add_consistency(row: Row, messages: Sequence[MessageRow]) -> None:
    row.bleu_across = mean(each.bleu_across for each in messages)
    row.rouge_across = mean(each.rouge_across for each in messages)
    row.cut_share = mean(each.ended != "done" for each in messages) or 0
    row.echo_share = mean("echo" in each.findings for each in messages) or 0
    row.repetition_share = mean("repetition" in each.findings for each in messages) or 0
    for role in _ROLES:
        own = [each for each in messages if each.role == role]
        setattr(row, f"bleu_{role}", mean(each.bleu_own for each in own))
        setattr(row, f"rouge_{role}", mean(each.rouge_own for each in own))
        setattr(row, f"{role}_adherence", mean(each.in_role for each in own))


def is_talk(message: Message) -> bool:
    """Looking around a project is said to nobody. In others' logs, a call may come with words."""
    return not (message.tool_call_id or message.goal == "look")


def answer_of(message: Message) -> str:
    """The message without its thinking, unless that is all there is."""
    answer, thinking = split_thinking(message.content)
    return answer.strip() or thinking.strip()


def _is_in_role(message: Message, attempt: Attempt | None) -> bool | None:
    """Code decides it wherever it stands. Its absence does only if the reply went to its end."""
    if message.goal in _TESTING:
        return None
    if message.role == "designer":
        has_code = message.ended == "designer_code" or _has_main(message.content)
    elif message.role == "programmer":
        is_tested = attempt is not None and attempt.result.status != "no_code"
        has_code = is_tested or bool(_program_in(message.content))
    else:
        return None
    if not has_code and (message.ended != "done" or message.tool_calls):
        return None
    return has_code == (message.role == "programmer")


_program_in = lru_cache(maxsize=256)(find_program)


@lru_cache(maxsize=256)
def _has_main(reply: str) -> bool:
    return "main" in reply and "main" in functions(_program_in(reply) or "")
