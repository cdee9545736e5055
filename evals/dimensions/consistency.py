"""Consistency: overlap within and across the roles, copying, and keeping to a role."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from ...tools.c.find import find_program
from ...tools.replies import split_thinking
from ...tools.syntax.outline import functions
from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Message, Observation
from .overlap import overlap
from .row import Row, mean


def add_consistency(row: Row, transcript: Transcript) -> None:
    messages = [message for message in transcript.messages if not message.tool_call_id]
    overlaps: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    for comparison, text, reference in _comparisons(messages):
        overlaps[comparison].append(overlap(text, reference))
    for comparison, scores in overlaps.items():
        setattr(row, f"bleu_{comparison}", mean(bleu for bleu, _ in scores))
        setattr(row, f"rouge_{comparison}", mean(rouge for _, rouge in scores))
    for kind in ("echo", "repetition"):
        seen = transcript.of(Observation)
        flagged = {each.at for each in seen if any(found.kind == kind for found in each.findings)}
        setattr(row, f"{kind}_share", round(len(flagged) / max(len(transcript.messages), 1), 4))
    program = cache(find_program)
    designs = (program(each.content) or "" for each in messages if each.role == "designer")
    row.designer_adherence = mean("main" not in functions(code) for code in designs)
    row.programmer_adherence = mean(
        bool(program(each.content)) for each in messages if each.role == "programmer"
    )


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
