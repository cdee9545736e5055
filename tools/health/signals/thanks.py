"""Rounds of thanks, praise and goodbyes once the work has ended."""

from ..memory import Memory
from ..signs import Reading, Sign, Weight, quote

# Polite messages about work stay well below a third; farewells are mostly above it.
_COURTESY_SHARE = 1 / 3


def thanks(turn: Reading, memory: Memory) -> Sign | None:
    """Several messages in a row that are largely courtesy, with no code, figure or tool call."""
    works = turn.source.size or turn.uses_tools or turn.wording.new_figure
    polite = bool(turn.prose) and not works and turn.wording.courtesy_share >= _COURTESY_SHARE
    run = memory.streak("thanks", polite)
    usual = turn.limits.thanks_messages + memory.team_size - 2
    if run < usual:
        return None
    evidence = f"{run} messages in a row only trade courtesies: {quote(turn.prose)}"
    return Sign("repetition", evidence, Weight.FIRM if run > usual else Weight.WEAK, shared=True)
