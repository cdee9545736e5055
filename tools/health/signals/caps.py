"""Caps on a task's length and setbacks. What is usual differs by agent, so none has a default."""

import math
from collections.abc import Mapping

from ..memory import Memory
from ..signs import Reading, Sign, Weight
from .calls import count_steps

CAPS = {"max_turns": "turns", "max_characters": "characters", "max_setbacks": "recent setbacks"}


def caps(turn: Reading, memory: Memory) -> Sign | None:
    """The counts are kept even with no cap set, since calibration chooses the caps from them."""
    counts = memory.streaks
    if not turn.step:
        memory.streak("max_turns", True)
    counts["max_characters"] = counts.get("max_characters", 0) + turn.size
    counts["max_setbacks"] = count_steps(turn, memory, "error") + count_steps(turn, memory, "stale")
    limits = {name: cap for name in CAPS if (cap := getattr(turn.limits, name))}
    if share_used(counts, limits) <= 1:
        return None
    used = ", ".join(f"{counts.get(k, 0):,} of {cap:,.0f} {CAPS[k]}" for k, cap in limits.items())
    evidence = f"The task has used up its allowance, of which these are shares: {used}."
    return Sign("stagnation", evidence, Weight.ADVICE, shared=True, score=math.inf)


def share_used(counts: Mapping[str, float], limits: Mapping[str, float]) -> float:
    """The caps are one allowance, so a task that meets setbacks gets fewer turns."""
    return sum(counts.get(name, 0) / limits[name] for name in CAPS if name in limits)
