"""What a model call gives back, and how it is watched on the way."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from ..transcripts.events import Ending, Usage

# SmolLM2's replies come to 2.9 in C and 4.6 in English, and most of a prompt is C.
_CHARACTERS_PER_TOKEN = 3.2
TOKENS_AROUND_A_MESSAGE = 5

Watch = Callable[[str, str], Ending | None]
"""Given the text so far and its newest piece, says why to cut the reply, or None."""


@dataclass
class Completion:
    """A reply. Thinking that the server sent apart is in `text`, between think tags."""

    text: str = ""
    ended: Ending = "done"
    usage: Usage = field(default_factory=Usage)
    id: str | None = None
    # The choices for the first token after any thinking, where the server gave them.
    logprobs: dict[str, float] = field(default_factory=dict)


def estimate_tokens(text: str) -> int:
    """A rough count, for when no tokenizer is at hand."""
    return math.ceil(len(text) / _CHARACTERS_PER_TOKEN)
