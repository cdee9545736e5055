"""Saying again what has been said: another agent's is an echo, one's own a repetition."""

from ..fingerprints import cosine
from ..memory import Memory
from ..turn import Sign, Turn, Weight, quote

# Fewer distinct words than this are a formula ("Approved, go on") or a remark, not a statement.
_STATEMENT_TERMS = 5
_REMARK_TERMS = 2
# How far below the threshold a likeness is still worth a judge's opinion.
_DOUBTFUL_MARGIN = 0.1


def same_code(turn: Turn, memory: Memory) -> Sign | None:
    """Code whose tokens have all appeared before, unless it is quoted in order to discuss it."""
    if not turn.same_code or turn.uses_tools:
        return None
    _, at, author = turn.same_code
    offered = turn.role == "programmer" or (not turn.role and author == turn.speaker)
    whole = turn.source.defines_function or turn.result is not None
    if turn.says_something_new and not (offered and whole):
        return None
    outcome = f" ({turn.result.summary})" if turn.result else ""
    evidence = f"The code is the same as in message {at}, comments and layout aside{outcome}."
    # Taking over another agent's program changes the work at least once.
    return _copy(turn, author, evidence, Weight.FIRM if author == turn.speaker else Weight.WEAK)


def same_prose(turn: Turn, memory: Memory) -> Sign | None:
    """Prose that copies or rewords a recent message."""
    wording, limits = turn.wording, turn.limits
    new_code = turn.source.size and not turn.same_code and turn.role != "designer"
    last_turn = memory.last_turn(turn.speaker)
    if not turn.prose or turn.uses_tools or new_code:
        return None
    # Whether, since this speaker's last turn, the work has stood still and nobody said a new thing.
    stalled, silent = memory.progressed < last_turn, memory.news < last_turn
    statement = len(wording.terms) >= _STATEMENT_TERMS
    closest = wording.closest
    adds = wording.new_figure or len(wording.fresh_terms) > _REMARK_TERMS
    mostly_copied = wording.copied_share >= limits.copied_share
    source = turn.same_prose or (closest and (closest.count, closest.at, closest.speaker))
    if not source:
        return None
    _, at, author = source
    if turn.same_prose or (mostly_copied and not (adds and turn.says_something_new)):
        evidence = f"The text copies message {at}: {quote(turn.prose)}."
        if silent:
            return _copy(turn, author, evidence, Weight.FIRM)
        if statement and (stalled or author != turn.speaker):
            return _copy(turn, author, evidence, Weight.ADVICE)
        return None

    if not stalled or not closest:
        return None
    alike = (
        bool(memory.programmer) and statement and wording.similarity >= limits.reworded_similarity
    )
    if turn.vector and not wording.new_figure:
        nearest = max(memory.recent, key=lambda said: cosine(turn.vector, said.vector))
        if cosine(turn.vector, nearest.vector) >= limits.embedding_similarity:
            alike, at, author = True, nearest.at, nearest.speaker
    if alike or (silent and wording.terms and not turn.says_something_new):
        evidence = f"The text says what message {at} said, in other words: {quote(turn.prose)}."
        return _copy(turn, author, evidence, Weight.WEAK)
    if statement and wording.similarity >= limits.reworded_similarity - _DOUBTFUL_MARGIN:
        return Sign("repetition", "", Weight.DOUBT)
    return None


def same_call(turn: Turn, memory: Memory) -> Sign | None:
    """A tool called with the same arguments, to the same result, with nothing new in between."""
    return Sign("repetition", turn.repeated_call, Weight.FIRM) if turn.repeated_call else None


def _copy(turn: Turn, author: str, evidence: str, weight: Weight) -> Sign:
    return Sign("repetition" if author == turn.speaker else "echo", evidence, weight)
