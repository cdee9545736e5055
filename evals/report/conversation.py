"""Lays a conversation out as cards that are shown and stretches that are folded."""

import base64
import gzip
import json
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise

from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Intervention
from ..dimensions.efficiency import best_attempt, final_attempts
from .cards import Card, cards_of

# A reader needs to see both agents go round twice to believe a loop.
LOOP_OPENING = 4
# Folding fewer cards than this hides more than it saves.
SHORTEST_FOLD = 3


class Fold:
    """Messages that the page unpacks only when asked."""

    def __init__(self, cards: list[Card], looping: set[int]) -> None:
        numbers = [number for card in cards for number in card.numbers]
        self.cards, self.count = cards, len(numbers)
        self.first, self.last = min(numbers), max(numbers)
        self.is_loop = sum(card.message.number in looping for card in cards) > len(cards) / 2
        self.distinct = sum({card.said: len(card.parts) for card in cards}.values())

    def packed(self, heading: Callable[[Card], str], contents: Callable[[Card], str]) -> str:
        """For the page's script: each card's HTML, with equal contents once, as gzipped JSON."""
        known: dict[str, int] = {}
        cards = [
            {
                "numbers": card.numbers,
                "role": card.message.role,
                "heading": heading(card),
                "contents": known.setdefault(contents(card), len(known)),
            }
            for card in self.cards
        ]
        packed = json.dumps({"cards": cards, "contents": list(known)}).encode()
        return base64.b64encode(gzip.compress(packed, compresslevel=6, mtime=0)).decode()


def layout(transcript: Transcript, room: int, stop_at: int | None) -> list[Card | Fold]:
    """Fold the loops; if more than `room` cards remain, show those where something happens."""
    cards = cards_of(transcript)
    holder = {number: card.message.number for card in cards for number in card.numbers}
    looping = set(_looping(cards))
    landmarks = [holder[number] for number in _landmarks(transcript, stop_at) if number in holder]
    others = [card.message.number for card in cards if card.message.number not in looping]
    shown = set([*dict.fromkeys([*others[: room // 4], *landmarks, *others])][:room])
    items: list[Card | Fold] = []
    for is_shown, group in groupby(cards, key=lambda card: card.message.number in shown):
        stretch = list(group)
        items += stretch if is_shown or len(stretch) < SHORTEST_FOLD else [Fold(stretch, looping)]
    return items


def _looping(cards: list[Card]) -> Iterator[int]:
    """Cards deep in an episode of copying, and those said word for word several times."""
    times = Counter[str]()
    for card in cards:
        number, said = card.message.number, card.said
        times[said] += 1
        findings = (each for part in card.parts for each in part.findings)
        loops = (each for each in findings if each.kind in ("echo", "repetition"))
        if times[said] > LOOP_OPENING or any(number - f.at >= LOOP_OPENING for f in loops):
            yield number


def _landmarks(transcript: Transcript, stop_at: int | None) -> Iterator[int]:
    """The messages worth showing, the most telling first."""
    best = best_attempt(transcript)
    yield from (best.at if best else 0, stop_at or 0)
    yield from (message.number for message in transcript.messages[-2:])
    yield from {finding.kind: finding.at for finding in reversed(transcript.findings)}.values()
    yield from (intervention.at for intervention in transcript.of(Intervention))
    steps = pairwise(final_attempts(transcript))
    changes = [after.at for before, after in steps if before.result.rank != after.result.rank]
    yield from sorted([*changes, *(finding.at for finding in transcript.findings)])
