"""Steps that teach nothing: repeated calls and errors, futile edits, and stale results."""

from ..memory import Memory, PastStep
from ..signs import FULL_SCORE, Reading, Sign, Weight, quote
from ..steps import Exchange, steps_of

# Advice comes once this share of a limit is used, which leaves it a step or more to work.
_ADVISE_FROM = 0.65
# Reading and editing between two runs of a command is debugging, which gets this much longer.
_DEBUGGING = 1.6
_RECENT_STEPS, _LISTED = 20, 5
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
    last = step.earlier[-1].number
    # A hand-off or a passing check says the same each time, so any news makes it a new one.
    replies = (said for said in memory.recent if said.count > last and said.speaker != step.caller)
    if step.outcome == "success" and any(said.fresh for said in replies):
        return None
    moved = max(memory.progressed, memory.news if step.outcome == "success" else memory.wrote)
    if last >= moved or (stale > 2 and step.outcome != "success"):
        return Sign("repetition", evidence, Weight.FIRM)
    if step.outcome == "success" or (step.outcome == "other" and memory.wrote > last):
        return None
    # Something new was seen in between, so this is a check that is run again, and no loop.
    limit = limits.same_errors * _DEBUGGING if step.outcome == "failure" else limits.same_results
    return _sign_near_limit(limit, len({past.asked for past in step.earlier}) + 1, evidence)


def same_error(turn: Reading, memory: Memory) -> Sign | None:
    """One error for most of the last few calls, whatever their arguments."""
    step, limit = turn.step, turn.limits.same_errors
    if not step or not step.key.error:
        return None
    own = steps_of(step.key.caller, memory)
    turns = sorted({past.asked for past in own} | {step.key.asked})
    same = [past for past in own if past.error == step.key.error and past.asked != step.key.asked]
    # Counted back for as long as the error stays frequent, so that `stop_points` can ask for more.
    places = sorted({len(turns) - turns.index(past.asked) for past in same})
    dense = (n for n, back in enumerate(places, 2) if back <= _DENSE * max(n, limit))
    times = max(dense, default=1)
    if times < 2:
        return None
    return _sign_near_limit(limit, times, _evidence(step, same[1 - times :]))


def futile_edits(turn: Reading, memory: Memory) -> Sign | None:
    """The same lines are edited again and again, and the check after each says what it said."""
    step, recent = turn.step, memory.steps[1 - _RECENT_STEPS :]
    if not step or "stale" not in step.key.traits:
        return None
    same = [p for p in recent if p in step.earlier or (p.error and p.error == step.key.error)]
    times = min(len({past.asked for past in same}) + 1, count_steps(turn, memory, "rework"))
    evidence = f"{times} edits of the same lines have changed nothing. {_evidence(step, same)}"
    limit = turn.limits.futile_edits + (0 if step.key.error else 2)
    return _sign_near_limit(limit, times, evidence) if times >= limit - 1 else None


def undone_edits(turn: Reading, memory: Memory) -> Sign | None:
    """Edits that are made and taken back in turn, whatever is seen between them."""
    if not turn.step or "undo" not in turn.step.key.traits:
        return None
    times = count_steps(turn, memory, "undo")
    evidence = f"{times} calls have undone an earlier one, the last {quote(turn.step.call)}."
    return _sign_near_limit(turn.limits.undone_edits, times, evidence)


def stale_results(turn: Reading, memory: Memory) -> Sign | None:
    """A long stretch in which few calls, however varied, show anything new."""
    if not turn.step or "stale" not in turn.step.key.traits:
        return None
    times = count_steps(turn, memory, "stale")
    evidence = f"{times} recent steps have shown nothing new, the last {quote(turn.step.result)}."
    return _sign_near_limit(turn.limits.stale_results, times, evidence)


def count_steps(turn: Reading, memory: Memory, trait: str) -> int:
    """Calls that were made side by side count once."""
    steps = [*memory.steps, turn.step.key] if turn.step else memory.steps
    return len({step.asked for step in steps[-_RECENT_STEPS:] if trait in step.traits})


def _sign_near_limit(limit: float, times: int, evidence: str) -> Sign | None:
    if times < max(_ADVISE_FROM * limit, 2):
        return None
    return Sign("repetition", evidence, Weight.ADVICE, score=FULL_SCORE * times / limit)


def _evidence(step: Exchange, earlier: list[PastStep]) -> str:
    places = ", ".join(str(past.at) for past in earlier[:_LISTED])
    where = f"messages {places}" if len(earlier) > 1 else f"message {places}"
    if len(earlier) > _LISTED:
        where += f" and {len(earlier) - _LISTED} more"
    return f"The call {quote(step.call)} again returns {quote(step.result)}, as in {where}."
