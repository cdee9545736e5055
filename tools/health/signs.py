"""What a signal is given, and what it gives back."""

from dataclasses import dataclass
from enum import IntEnum

from ..findings import Kind
from ..results import CheckResult
from ..text import clip
from .source import Source
from .steps import Exchange
from .tuning import Tuning
from .wording import Wording

# The default of `stop_points`, so the score of a sign that has reached its own limit.
FULL_SCORE = 6

_QUOTE_LENGTH = 100
# Any rewording brings in a word or two, so these are news only if they are much of the message.
_FEW_WORDS, _SHORT_SHARE = 3, 0.4


class Weight(IntEnum):
    """The points that a sign adds towards a stop."""

    DOUBT = -2  # No finding, but worth a judge's opinion.
    NOTE = -1  # A finding, but advice would not help.
    ADVICE = 0  # Worth a re-prompt, never a stop.
    WEAK = 1
    FIRM = 2  # Counts even against a message that brings new work.


@dataclass(frozen=True)
class Sign:
    """One signal's report on one message."""

    kind: Kind
    evidence: str
    weight: Weight
    shared: bool = False  # All speakers extend one episode.
    anew: bool = False  # It opens an episode even if one of its kind is open.
    score: float = 0  # The points that it amounts to alone, if it keeps its own count.


@dataclass(frozen=True)
class Reading:
    """A message taken apart, and set against what came before."""

    at: int
    speaker: str  # For a tool's result, the agent that called the tool.
    role: str  # `designer`, `programmer`, or empty if unknown.
    task: str
    limits: Tuning
    text: str  # Without its thinking, and empty for a tool's result.
    prose: str
    source: Source
    wording: Wording
    ended: str
    uses_tools: bool
    has_attachment: bool  # A tool call or result, an image, a file.
    result: CheckResult | None  # Only of an attempt: a program that is not the Designer's.
    is_attempt: bool  # It was tested, even if it held no program.
    is_fresh: bool  # Its program was written without sight of an earlier one.
    gain: bool
    # The count, `at` and speaker of the last appearance of this very code, and this very prose.
    same_code: tuple[int, int, str] | None
    same_prose: tuple[int, int, str] | None
    repeated_call: str  # A call that is made again before its result has come.
    step: Exchange | None  # If this message is a result.
    vector: str  # The packed embeddings of the prose and of the task, if there are any.
    task_vector: str

    @property
    def says_something_new(self) -> bool:
        """Whether the prose has a new figure or name, edits in a word, or has enough new words."""
        wording = self.wording
        if self.same_prose or not wording.new:
            return not self.same_prose and wording.sampled and wording.edited
        share = len(wording.new) / len(wording.fresh)
        least = self.limits.new_word_share if len(wording.new) >= _FEW_WORDS else _SHORT_SHARE
        return wording.new_figure or wording.edited or share >= least


def quote(text: str) -> str:
    """The start of a text, on one line, for evidence."""
    start = " ".join(text[: 4 * _QUOTE_LENGTH].split())
    return '"' + clip("".join(filter(str.isprintable, start)), _QUOTE_LENGTH) + '"'
