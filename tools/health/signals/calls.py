"""Steps that teach nothing: the same call with the same result, or the same error for any call."""

from ..memory import Memory, PastStep
from ..signs import FULL_SCORE, Reading, Sign, Weight, quote
from ..steps import Exchange

# Advice comes once this share of a limit is used, which leaves it two or three steps to work.
_ADVISE_FROM = 0.6
# A result that has changed before may change again, so it gets this many times as long.
_PATIENCE = 1.8
# Errors that are further apart than this, with other work between, are no loop.
_DENSE = 1.6


def same_call(turn: Reading, memory: Memory) -> Sign | None:
    """The same call and result again: at once if nothing happened in between, else at a limit."""
    step, limits = turn.step, turn.limits
    if turn.repeated_call:
        evidence = f"The call {quote(turn.repeated_call)} is made again, with no result in between."
        return Sign("repetition", evidence, Weight.FIRM)
    if not step:
        return None
    is_poll = step.outcome == "pending"
    has_written = any(memory.wrote > past.number for past in memory.steps[-1:])
    stale = memory.streak("stale_steps", bool(step.earlier) and not is_poll and not has_written)
    polls = memory.streak("polls", bool(step.earlier) and is_poll)
    if not step.earlier or not step.key.call:
        return None
    evidence = _evidence(step, step.earlier)
    if is_poll:
        return _sign_near_limit(limits.polls, polls + 1, evidence)
    last, first = step.earlier[-1].number, step.earlier[0].number
    # A hand-off or a passing check says the same each time, so any news makes it a new one.
    replies = (said for said in memory.recent if said.count > last and said.speaker != step.caller)
    if step.outcome == "success" and any(said.fresh for said in replies):
        return None
    moved = max(memory.progressed, memory.news if step.outcome == "success" else memory.wrote)
    if last >= moved or (stale > 2 and step.outcome != "success"):
        return Sign("repetition", evidence, Weight.FIRM)
    if step.outcome == "success" or (step.outcome == "other" and memory.wrote > last):
        return None
    has_changed = any(p.call == step.key.call and p.result != step.key.result for p in memory.steps)
    limit = limits.same_results * (_PATIENCE if has_changed or memory.wrote > first else 1)
    if step.outcome == "failure":
        limit = limits.same_errors + 1  # One more than in a close run, since work lies between.
    return _sign_near_limit(limit, len({past.asked for past in step.earlier}) + 1, evidence)


def same_error(turn: Reading, memory: Memory) -> Sign | None:
    """One error for most of the last few calls, whatever their arguments."""
    step, limit = turn.step, turn.limits.same_errors
    if not step or not step.key.error:
        return None
    turns = sorted({past.asked for past in memory.steps} | {step.key.asked})
    same = [p for p in memory.steps if p.error == step.key.error and p.asked != step.key.asked]
    # Counted back for as long as the error stays frequent, so that `stop_points` can ask for more.
    places = sorted({len(turns) - turns.index(past.asked) for past in same})
    times = max(
        (n for n, back in enumerate(places, 2) if back <= _DENSE * max(n, limit)), default=1
    )
    if times < 2:
        return None
    return _sign_near_limit(limit, times, _evidence(step, same[1 - times :]))


def _sign_near_limit(limit: float, times: int, evidence: str) -> Sign | None:
    if times < _ADVISE_FROM * limit:
        return None
    return Sign("repetition", evidence, Weight.ADVICE, score=FULL_SCORE * times / limit)


def _evidence(step: Exchange, earlier: list[PastStep]) -> str:
    places = ", ".join(str(past.at) for past in earlier[-5:])
    where = f"message{'s' * (len(earlier) > 1)} {'... ' * (len(earlier) > 5)}{places}"
    return f"The call {quote(step.call)} again returns {quote(step.result)}, as in {where}."
