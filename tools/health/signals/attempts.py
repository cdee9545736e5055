"""What the tests say: no gain, or lost behaviour."""

from ...text import clip
from ..fingerprints import short_hash, unpack
from ..memory import Memory
from ..turn import Sign, Turn, Weight

_NAMES_LENGTH = 100


def stagnation(turn: Turn, memory: Memory) -> Sign | None:
    """Several attempts without a gain, while there is still something to gain."""
    if turn.result is None or memory.best is None:
        return None
    run = memory.streak("stagnation", not turn.gain and not memory.best.complete)
    if run < turn.limits.stagnant_attempts:
        return None
    best = memory.best
    evidence = f"{run} attempts have not improved on message {best.at} ({best.summary})."
    return Sign("stagnation", evidence, Weight.WEAK)


def regression(turn: Turn, memory: Memory) -> Sign | None:
    """A program that fails tests that the best one passed, or that keeps failing to build."""
    result, best = turn.result, memory.best
    if result is None or best is None:
        return None
    broken = memory.streak("broken_builds", result.status == "compile_error" and not turn.gain)
    if result.rank >= best.rank or not best.passed:
        return None
    if result.status == "compile_error":
        if broken < turn.limits.broken_builds:
            return None
        loss = f"{broken} attempts in a row have not built"
    else:
        had = unpack(best.passed)
        lost = [t for t in result.tests if t.verdict != "passed" and short_hash(t.name) in had]
        # The evidence is shown to a model, which must not learn about hidden tests.
        names = ", ".join(dict.fromkeys("a hidden test" if t.hidden else t.name for t in lost))
        loss = f"The program now fails {clip(names, _NAMES_LENGTH) or 'tests that passed'}"
    return Sign("regression", f"{loss}; in message {best.at}, {best.summary}.", Weight.FIRM)
