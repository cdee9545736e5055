"""Saying again what has been said: another agent's is an echo, one's own a repetition."""

from ..fingerprints import cosine, unpack
from ..memory import Memory, Said
from ..signs import Reading, Sign, Weight, quote

# Fewer distinct words than these are a formula ("Approved, go on") and a passing remark.
_STATEMENT_TERMS, _ADDITION_TERMS = 4, 3
# How far below the threshold a likeness is still worth a judge's opinion.
_DOUBTFUL_MARGIN = 0.1


def same_code(turn: Reading, memory: Memory) -> Sign | None:
    """Code whose tokens have all appeared before, unless it is quoted in order to discuss it."""
    if not turn.same_code or turn.uses_tools:
        return None
    _, at, author = turn.same_code
    offered = turn.role == "programmer" or (not turn.role and author == turn.speaker)
    whole = turn.source.defines_function or turn.result is not None
    if turn.says_something_new and not (offered and whole):
        return None
    if not (whole or turn.role) and memory.news > memory.last_turn(turn.speaker):
        return None  # A standing command or setting, while the others move on.
    outcome = f" ({turn.result.summary})" if turn.result else ""
    evidence = f"The code is the same as in message {at}, comments and layout aside{outcome}."
    # Taking over another agent's program does change the work, once.
    return _copy(turn, author, evidence, Weight.FIRM if author == turn.speaker else Weight.WEAK)


def same_prose(turn: Reading, memory: Memory) -> Sign | None:
    """Prose that is all, or nearly all, in sentences that were said before."""
    wording, closest = turn.wording, turn.wording.closest
    if not _prose_matters(turn):
        return None
    if turn.same_prose:
        _, at, author = turn.same_prose
    elif (
        closest and wording.copied_share >= turn.limits.copied_share and not _revises(turn, closest)
    ):
        at, author = closest.at, closest.speaker
    else:
        return None
    evidence = (
        f"The text copies message {at}: {quote(turn.prose) if turn.prose else 'its thinking.'}"
    )
    last_turn = memory.last_turn(turn.speaker)
    if memory.news <= last_turn:
        return _copy(turn, author, evidence, Weight.FIRM)
    # Others are still saying new things, and a standing instruction may be why.
    routine = author == turn.speaker and memory.progressed >= last_turn
    if routine or len(wording.terms) < _STATEMENT_TERMS:
        return None
    return _copy(turn, author, evidence, Weight.ADVICE)


def paraphrase(turn: Reading, memory: Memory) -> Sign | None:
    """Prose that rewords a recent message, when the work has stood still for a whole round."""
    wording, limits, closest = turn.wording, turn.limits, turn.wording.closest
    last_turn = memory.last_turn(turn.speaker)
    if not closest or not _prose_matters(turn) or len(wording.terms) < _STATEMENT_TERMS:
        return None
    if memory.progressed >= last_turn or turn.same_prose:
        return None
    # Where there is a program, talk has to move it. Elsewhere the talk is itself the work.
    alike = wording.similarity >= limits.reworded_similarity
    revised = wording.edited or wording.copied_share >= limits.copied_share
    reworded = alike and memory.has_program and not (revised and turn.says_something_new)
    reworded |= memory.news <= last_turn and not turn.says_something_new
    if turn.vector and not (reworded or wording.new_figure or revised):
        closest = max(memory.recent, key=lambda said: cosine(turn.vector, said.vector))
        reworded = cosine(turn.vector, closest.vector) >= limits.embedding_similarity
    if reworded:
        evidence = f"The text rewords message {closest.at}: {quote(turn.prose)}"
        return _copy(turn, closest.speaker, evidence, Weight.WEAK)
    near = wording.similarity >= limits.reworded_similarity - _DOUBTFUL_MARGIN
    return Sign("repetition", "", Weight.DOUBT) if near and not revised else None


def same_call(turn: Reading, memory: Memory) -> Sign | None:
    """A tool called with the same arguments, to the same result, with nothing new in between."""
    return Sign("repetition", turn.repeated_call, Weight.FIRM) if turn.repeated_call else None


def _prose_matters(turn: Reading) -> bool:
    """The words around new code or a tool call may be as stale as they like."""
    new_code = turn.source.size and not turn.same_code and turn.role != "designer"
    return bool(turn.prose or turn.same_prose) and not turn.uses_tools and not new_code


def _revises(turn: Reading, original: Said) -> bool:
    """Whether a near copy changes something, or adds more than a remark."""
    wording = turn.wording
    changes = not unpack(original.sentences) <= wording.sentences
    adds = wording.new_figure or len(wording.fresh) >= _ADDITION_TERMS
    return bool(wording.fresh) and (changes or (adds and turn.says_something_new))


def _copy(turn: Reading, author: str, evidence: str, weight: Weight) -> Sign:
    return Sign("repetition" if author == turn.speaker else "echo", evidence, weight)
