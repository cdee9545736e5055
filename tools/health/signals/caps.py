"""Caps on a task's length and setbacks. What is usual differs by agent, so none has a default."""

import math

from ..memory import Memory
from ..signs import Reading, Sign, Weight
from .calls import count_steps

CAPS = {"max_turns": "turns", "max_characters": "characters", "max_setbacks": "recent setbacks"}


def caps(turn: Reading, memory: Memory) -> Sign | None:
    """The counts are kept even with no cap set, since calibration chooses the caps from them."""
    counts, traits = memory.streaks, ("error", "stale", "rework")
    if not turn.step:
        memory.streak("max_turns", True)
    counts["max_characters"] = counts.get("max_characters", 0) + turn.size
    counts["max_setbacks"] = sum(count_steps(turn, memory, t) for t in traits)
    for name, unit in CAPS.items():
        cap = getattr(turn.limits, name)
        if cap is not None and counts.get(name, 0) > cap:
            evidence = f"The task has had {counts[name]:,} {unit}, and the cap is {cap:,}."
            return Sign("stagnation", evidence, Weight.ADVICE, shared=True, score=math.inf)
    return None
