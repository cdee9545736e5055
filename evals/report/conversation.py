"""Lays a conversation out as turns that are shown and stretches that are folded."""

import base64
import gzip
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from ...tools.health.findings import Finding
from ...tools.transcripts import Transcript
from ...tools.transcripts.events import (
    Attempt,
    Intervention,
    Judgement,
    Message,
    Observation,
    Outcome,
)
from ..dimensions.efficiency import best_attempt, final_attempts

# A reader needs to see both agents go round twice to believe a loop.
LOOP_OPENING = 4
# Folding fewer messages than this hides more than it saves.
SHORTEST_FOLD = 3


@dataclass
class Card:
    """A message and what happened because of it. Each attempt comes with the program before."""

    message: Message
    attempts: list[tuple[Attempt, str | None]] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    judgements: list[Judgement] = field(default_factory=list)
    interventions: list[Intervention] = field(default_factory=list)
    helped: bool | None = None


@dataclass
class Fold:
    """Messages that the page unpacks only when asked."""

    first: int
    last: int
    count: int
    distinct: int
    is_loop: bool


def layout(transcript: Transcript, room: int, stop_at: int | None) -> list[Card | Fold]:
    """Fold the loops; if more than `room` messages remain, show those where something happens."""
    turns = _turns(transcript)
    looping = _looping(transcript)
    landmarks = list(_landmarks(transcript, stop_at))
    others = [number for number in turns if number not in looping]
    wanted = dict.fromkeys([*others[: room // 4], *landmarks, *others])
    shown = set([number for number in wanted if number in turns][:room])
    items: list[Card | Fold] = []
    for is_shown, group in groupby(turns, key=shown.__contains__):
        numbers = list(group)
        if is_shown or len(numbers) < SHORTEST_FOLD:
            items += [turns[number] for number in numbers]
        else:
            distinct = len({turns[number].message.content for number in numbers})
            is_loop = sum(number in looping for number in numbers) > len(numbers) / 2
            items.append(Fold(numbers[0], numbers[-1], len(numbers), distinct, is_loop))
    return items


def pack_folded(transcript: Transcript, items: list[Card | Fold]) -> str:
    """The folded messages for the page's script: JSON, each text once, gzipped, in base64."""
    shown = {item.message.number for item in items if isinstance(item, Card)}
    results = {attempt.at: attempt.result.summary for attempt in final_attempts(transcript)}
    texts: dict[str, int] = {}
    messages = [
        (
            message.number,
            message.role,
            results.get(message.number, ""),
            texts.setdefault("\n".join([message.content, *tool_calls(message)]), len(texts)),
        )
        for message in transcript.messages
        if message.number not in shown
    ]
    packed = json.dumps({"messages": messages, "texts": list(texts)}).encode()
    return base64.b64encode(gzip.compress(packed, compresslevel=6, mtime=0)).decode()


def tool_calls(message: Message) -> list[str]:
    """Each call as `name(arguments)`."""
    return [
        f"{call.get('name')}({json.dumps(call.get('args'), ensure_ascii=False)})"
        for call in message.tool_calls
    ]


def _turns(transcript: Transcript) -> dict[int, Card]:
    turns = {message.number: Card(message) for message in transcript.messages}
    previous: str | None = None
    for attempt in transcript.of(Attempt):
        if attempt.at in turns:
            turns[attempt.at].attempts.append((attempt, previous))
        previous = attempt.program or previous
    for event in [*transcript.findings, *transcript.events]:
        turn = turns.get(getattr(event, "at", 0))
        if turn and isinstance(event, Finding):
            turn.findings.append(event)
        elif turn and isinstance(event, Judgement):
            turn.judgements.append(event)
        elif turn and isinstance(event, Intervention):
            turn.interventions.append(event)
        elif turn and isinstance(event, Outcome):
            turn.helped = event.helped
    return turns


def _looping(transcript: Transcript) -> set[int]:
    """Messages deep in an episode of copying, and those said word for word several times."""
    looping = {
        seen.at
        for seen in transcript.of(Observation)
        for finding in seen.findings
        if finding.kind in ("echo", "repetition") and seen.at - finding.at >= LOOP_OPENING
    }
    times: defaultdict[str, int] = defaultdict(int)
    for message in transcript.messages:
        said = message.content + str(tool_calls(message))
        times[said] += 1
        if times[said] > LOOP_OPENING:
            looping.add(message.number)
    return looping


def _landmarks(transcript: Transcript, stop_at: int | None) -> Iterator[int]:
    """The messages worth showing, the most telling first."""
    best = best_attempt(transcript)
    yield from (best.at if best else 0, stop_at or 0)
    yield from (message.number for message in transcript.messages[-2:])
    yield from {finding.kind: finding.at for finding in reversed(transcript.findings)}.values()
    yield from (intervention.at for intervention in transcript.of(Intervention))
    changes = [
        after.at
        for before, after in pairwise(final_attempts(transcript))
        if before.result.rank != after.result.rank
    ]
    yield from sorted([*changes, *(finding.at for finding in transcript.findings)])
