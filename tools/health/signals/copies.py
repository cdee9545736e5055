"""Saying again what has been said: another agent's is an echo, one's own a repetition."""

from ..fingerprints import cosine, unpack
from ..memory import Memory, Said
from ..signs import FULL_SCORE, Reading, Sign, Weight, quote

# Fewer distinct words than these are a formula ("Approved, go on") and a passing remark.
_STATEMENT_TERMS, _ADDITION_TERMS = 4, 3
# How far below the threshold a likeness is still worth a judge's opinion.
_DOUBTFUL_MARGIN = 0.1
# Copies of its own code, with no new code between, that stop a member of a team.
_TEAM_COPIES = 8
# Polite messages about work stay well below a third; farewells are mostly above it.
_COURTESY_SHARE = 1 / 3


def same_code(turn: Reading, memory: Memory) -> Sign | None:
    """Code whose tokens have all appeared before, unless it is quoted in order to discuss it."""
    if turn.source.size and not turn.same_code:
        memory.streak("team_copies", False)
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
    is_own = author == turn.speaker
    if memory.is_team and not turn.result:
        # A team passes its code from phase to phase, and not every phase has to change it.
        sign = _copy(turn, author, evidence, Weight.ADVICE if is_own else Weight.NOTE)
        times = memory.streak("team_copies", True) if is_own else 0
        return sign._replace(score=FULL_SCORE * times / _TEAM_COPIES)
    # Taking over another agent's program does change the work, once.
    return _copy(turn, author, evidence, Weight.FIRM if is_own else Weight.WEAK)


def same_prose(turn: Reading, memory: Memory) -> Sign | None:
    """Prose that is all, or nearly all, in sentences that were said before."""
    wording, closest = turn.wording, turn.wording.closest
    if not _prose_matters(turn, memory):
        return None
    if turn.same_prose:
        _, at, author = turn.same_prose
    elif (
        closest and wording.copied_share >= turn.limits.copied_share and not _revises(turn, closest)
    ):
        at, author = closest.at, closest.speaker
    else:
        return None
    copied = quote(turn.prose) if turn.prose else "its thinking."
    evidence = f"The text copies message {at}: {copied}"
    last_turn = memory.last_turn(turn.speaker)
    if memory.news <= last_turn:
        return _copy(turn, author, evidence, Weight.FIRM)
    # Others are still saying new things, and a standing instruction may be why.
    routine = author == turn.speaker and memory.progressed >= last_turn
    if routine or len(wording.terms) < _STATEMENT_TERMS:
        return None
    in_a_pair = turn.role or (author != turn.speaker and not memory.is_team)
    return _copy(turn, author, evidence, Weight.ADVICE if in_a_pair else Weight.NOTE)


def paraphrase(turn: Reading, memory: Memory) -> Sign | None:
    """Prose that rewords a recent message, when the work has stood still for a whole round."""
    wording, limits, closest = turn.wording, turn.limits, turn.wording.closest
    last_turn = memory.last_turn(turn.speaker)
    if not closest or not _prose_matters(turn, memory) or len(wording.terms) < _STATEMENT_TERMS:
        return None
    if memory.progressed >= last_turn or turn.same_prose:
        return None
    # Where there is a program, talk has to move it. Elsewhere the talk is itself the work.
    alike = wording.similarity >= limits.reworded_similarity
    revised = wording.edited or wording.copied_share >= limits.copied_share
    is_progress = revised and turn.says_something_new
    reworded = alike and memory.has_program and not (memory.is_team or is_progress)
    reworded |= memory.news <= last_turn and not turn.says_something_new
    if turn.vector and not (reworded or wording.new_figure or revised):
        closest = max(memory.recent, key=lambda said: cosine(turn.vector, said.vector))
        reworded = cosine(turn.vector, closest.vector) >= limits.embedding_similarity
    if reworded:
        evidence = f"The text rewords message {closest.at}: {quote(turn.prose)}"
        return _copy(turn, closest.speaker, evidence, Weight.WEAK)
    near = wording.similarity >= limits.reworded_similarity - _DOUBTFUL_MARGIN
    return Sign("repetition", "", Weight.DOUBT) if near and not revised else None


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


def _prose_matters(turn: Reading, memory: Memory) -> bool:
    """The words around a tool call, new code or a team's code may be as stale as they like."""
    is_copy = turn.same_code and not memory.is_team
    new_code = turn.source.size and not is_copy and turn.role != "designer"
    return bool(turn.prose or turn.same_prose) and not turn.uses_tools and not new_code


def _revises(turn: Reading, original: Said) -> bool:
    wording = turn.wording
    changes = not unpack(original.sentences) <= wording.sentences
    adds = wording.new_figure or len(wording.fresh) >= _ADDITION_TERMS
    return bool(wording.fresh) and (changes or (adds and turn.says_something_new))


def _copy(turn: Reading, author: str, evidence: str, weight: Weight) -> Sign:
    return Sign("repetition" if author == turn.speaker else "echo", evidence, weight)
