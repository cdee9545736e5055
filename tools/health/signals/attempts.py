"""What the tests say: no gain, or lost behaviour."""

from ...text import clip
from ..fingerprints import digest, pack, short_hash, unpack
from ..memory import Memory
from ..signs import Reading, Sign, Weight

_NAMES_LENGTH = 100
# Faults that are fixed one by one show as a changing failure, which gets this many times as long.
_GRACE = 2


def stagnation(turn: Reading, memory: Memory) -> Sign | None:
    """Several attempts without a gain, while there is still something to gain."""
    best, patience = memory.best, turn.limits.stagnant_attempts
    if not turn.is_attempt:
        return None
    run = memory.streak("stagnation", not turn.gain and not (best and best.complete))
    overdue = memory.streak("overdue", run > _GRACE * patience)
    failure = digest(turn.result.feedback if turn.result else "")
    before, memory.notes["failure"] = memory.notes.get("failure"), failure
    if run < patience:
        return None
    evidence = f"{run} attempts have held no program."
    if best:
        evidence = f"{run} attempts have not improved on {_named(best.at)} ({best.summary})."
    if not overdue:
        return Sign("stagnation", evidence, Weight.WEAK if before == failure else Weight.ADVICE)
    # It keeps its own count, since other work between two runs of the tests clears the monitor's.
    return Sign("stagnation", evidence, Weight.FIRM, score=Weight.FIRM * overdue)


def regression(turn: Reading, memory: Memory) -> Sign | None:
    """A program that fails tests that the best one passed, or that keeps failing to build."""
    result, best = turn.result, memory.best
    if result is None or best is None or turn.is_fresh:
        return None
    broken = memory.streak("broken_builds", result.status == "compile_error" and not turn.gain)
    if result.rank >= best.rank or not best.passed:
        memory.notes["lost"] = ""
        return None
    if result.status == "compile_error":
        if broken < turn.limits.broken_builds:
            return None
        evidence = f"{broken} attempts in a row do not build; in {_named(best.at)}, {best.summary}."
        return Sign("regression", evidence, Weight.FIRM)

    had, reported = unpack(best.passed), unpack(memory.notes.get("lost", ""))
    lost = [t for t in result.tests if t.verdict != "passed" and short_hash(t.name) in had]
    keys = {short_hash(test.name) for test in lost}
    memory.notes["lost"] = pack(reported | keys)
    # The evidence is shown to a model, which must not learn about hidden tests.
    names = ", ".join(dict.fromkeys("a hidden test" if t.hidden else t.name for t in lost))
    shown = clip(names, _NAMES_LENGTH) or result.summary
    evidence = f"The program now fails what it passed in {_named(best.at)}: {shown}."
    return Sign("regression", evidence, Weight.FIRM, anew=not keys <= reported)


def _named(at: int) -> str:
    return f"message {at}" if at else "the given code"
