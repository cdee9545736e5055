"""Gathers each message with all that happened because of it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...tools.findings import Finding
from ...tools.progress import Progress
from ...tools.transcripts import Transcript, events
from .wording import why_drafted, why_intervened


@dataclass
class Card:
    """Each attempt comes with the program before it, and each intervention with its reason."""

    message: events.Message
    results: dict[str, "Card"] = field(default_factory=dict)  # By the id of the tool call.
    draft_reason: str = ""  # Why a fresh draft was asked for.
    attempts: list[tuple[events.Attempt, str | None]] = field(default_factory=list)
    reference: events.Reference | None = None
    reproduction: events.Reproduction | None = None
    comparisons: list[events.Comparison] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # Opened or extended here.
    judgements: list[events.Judgement] = field(default_factory=list)
    interventions: list[tuple[events.Intervention, str]] = field(default_factory=list)
    helped: bool | None = None

    @property
    def parts(self) -> list["Card"]:
        """Itself, and the results of its tool calls."""
        return [self, *self.results.values()]

    @property
    def numbers(self) -> list[int]:
        """Of the messages that it holds."""
        return [part.message.number for part in self.parts]

    @property
    def said(self) -> str:
        """Equal for two cards that differ only in numbers and ids."""
        calls = [(call.get("name"), call.get("args")) for call in self.message.tool_calls]
        return "\n".join([json.dumps(calls), *(part.message.content for part in self.parts)])


def cards_of(transcript: Transcript) -> list[Card]:
    """In order. A tool's result is inside the card of its call."""
    cards: dict[int, Card] = {}
    progress, previous = Progress(watched=False), None
    for event in transcript.events:
        # A comparison stands under the Designer's reply that led to it.
        at = progress.messages if isinstance(event, events.Comparison) else getattr(event, "at", 0)
        match event, cards.get(at):
            case events.Message() as message, _:
                reason = why_drafted(message, progress, transcript.header.protocol)
                cards[message.number] = Card(message, draft_reason=reason)
            case events.Attempt() as attempt, card:
                if card:
                    card.attempts.append((attempt, previous))
                previous = attempt.diff or attempt.program or previous
            case events.Reference() as reference, Card() as card:
                card.reference = reference
            case events.Reproduction() as reproduction, Card() as card:
                card.reproduction = reproduction
            case events.Comparison() as comparison, Card() as card:
                card.comparisons.append(comparison)
            case events.Observation() as seen, Card() as card:
                card.findings += [each for each in seen.findings if each not in card.findings]
            case events.Judgement() as judgement, Card() as card:
                card.judgements.append(judgement)
            case events.Intervention() as made, Card() as card:
                card.interventions.append((made, why_intervened(made, card.findings)))
            case events.Outcome() as outcome, Card() as card:
                card.helped = outcome.helped
        progress.apply(event)
    return list(_with_results(list(cards.values())))


def _with_results(cards: list[Card]) -> Iterator[Card]:
    """A result whose call is not in the log keeps a card of its own."""
    unanswered: dict[object, Card] = {}
    for card in cards:
        answers = card.message.tool_call_id
        if answers and (caller := unanswered.pop(answers, None)):
            caller.results[answers] = card
        else:
            unanswered |= {call.get("id"): card for call in card.message.tool_calls}
            yield card
