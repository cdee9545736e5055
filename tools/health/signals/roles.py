"""Agents that leave their roles. Speakers whose role is unknown are not checked."""

from ..memory import Memory
from ..signs import Reading, Sign, Weight, quote


def role(turn: Reading, memory: Memory) -> Sign | None:
    if _designer_codes(turn):
        # The work may well be getting somewhere, so this alone never stops it.
        return Sign("role", "The Designer wrote code instead of guidance.", Weight.ADVICE)
    # In a larger team, a Programmer has other things to say too.
    if not _programmer_talks(turn) or (memory.is_team and not turn.is_attempt):
        return None
    # Talk that adds something, such as a question or a plan, is allowed to take its time.
    weight = Weight.ADVICE if turn.says_something_new else Weight.WEAK
    return Sign("role", f"The Programmer wrote no code, only {quote(turn.prose)}", weight)


def swap(turn: Reading, memory: Memory) -> Sign | None:
    """Both at once: since the Programmer's last code, it has talked and the Designer has coded."""
    streaks = memory.streaks
    if turn.role == "programmer" and turn.source.size:
        streaks["talked"] = streaks["coded"] = 0
    elif _programmer_talks(turn):
        memory.streak("talked", True)
    elif turn.role == "designer":
        # One message without code is a pause, and two are an end.
        if _designer_codes(turn):
            memory.streak("coded", True)
        if memory.streak("paused", not _designer_codes(turn)) > 1:
            streaks["coded"] = 0
    talked, coded = streaks.get("talked", 0), streaks.get("coded", 0)
    acts = _designer_codes(turn) or _programmer_talks(turn)
    if not acts or min(talked, coded) < turn.limits.swap_turns:
        return None
    evidence = f"The Designer has written code {coded} times while the Programmer only talked."
    return Sign("swap", evidence, Weight.WEAK, shared=True)


def _designer_codes(turn: Reading) -> bool:
    if turn.role != "designer":
        return False
    source = turn.source
    whole = source.has_main and source.text.startswith("# include") and source.text.endswith("}")
    long = source.size >= turn.limits.designer_tokens and source.defines_function
    return whole or long or turn.ended == "designer_code"


def _programmer_talks(turn: Reading) -> bool:
    silent = not (turn.source.size or turn.uses_tools or turn.result or "```" in turn.text)
    return turn.role == "programmer" and bool(turn.prose) and silent
