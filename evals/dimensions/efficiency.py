"""How soon a right program came and at what cost, whether it lasted, and how the others did."""

from collections import Counter
from itertools import pairwise

from ...tools.progress import Progress
from ...tools.text import estimate_tokens
from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Attempt, Judgement, Message, Usage
from .row import Fate, Row


def add_efficiency(row: Row, transcript: Transcript) -> None:
    calls = [(each.at, each.usage) for each in transcript.of(Judgement)]
    calls += [(m.number, usage_of(m)) for m in transcript.messages if not m.tool_call_id]
    said = [each.number for each in transcript.messages if each.goal != "look"]
    row.messages = len(said)
    row.tool_calls = sum(len(each.tool_calls) for each in transcript.messages)
    row.tokens = sum(usage.output_tokens for _, usage in calls)
    row.input_tokens = sum(usage.input_tokens for _, usage in calls) or None
    row.tokens_estimated = any(usage.estimated for _, usage in calls)
    row.seconds = max((event.elapsed for event in transcript.events), default=0) or None
    progress = Progress.of(transcript, watched=False)
    best = progress.best
    # `watched` is set beside `free`, which has no stress tests.
    dispute = None if row.protocol == "watched" else progress.dispute(best)
    is_refuted = dispute is not None and dispute.stands
    # A run without real tests, or cut short by a fault, says nothing about its models.
    is_known = transcript.header.setup or is_refuted or row.status != "unverified"
    has_tests = progress.setup.verifies and is_known
    if row.broke_off or not (has_tests and (row.protocol or progress.latest)):
        return
    row.solved, row.fate = False, "never"
    if best:
        row.settled_at = best.at
        row.tokens_after_settled = sum(use.output_tokens for at, use in calls if at > best.at)
    if best and progress.answers(best) and best.result.trusted and not is_refuted:
        row.solved, row.fate, row.first_passing = True, _fate(transcript), best.at
        row.messages_to_solve = sum(number <= best.at for number in said)
        row.tokens_to_solve = sum(use.output_tokens for at, use in calls if at <= best.at)
        row.seconds_to_solve = best.elapsed or None


def add_effectiveness(row: Row, transcript: Transcript) -> None:
    if not (rounds := final_attempts(transcript)):
        return
    count = Counter(attempt.result.status for attempt in rounds)
    broken = [each.result.status == "compile_error" for each in rounds if each.files or each.diff]
    best = (progress := Progress.of(transcript, watched=False)).best
    row.rounds, row.compiled = len(rounds), count["passed"] + count["failed"]
    row.compile_errors, row.no_code = count["compile_error"], count["no_code"]
    row.errors_resolved = sum(before and not after for before, after in pairwise(broken))
    row.mechanical_fixes = sum(bool(attempt.fixes) for attempt in rounds)
    row.tests_passed = len(best.result.passed_names) if best else 0
    row.tests = max(len(attempt.result.tests) for attempt in transcript.of(Attempt)) or None
    if progress.setup.verifies:
        row.tests_share = round(row.tests_passed / (row.tests or 1), 4)


def usage_of(message: Message) -> Usage:
    return message.usage or Usage(output_tokens=estimate_tokens(message.content), estimated=True)


def best_attempt(transcript: Transcript) -> Attempt | None:
    return Progress.of(transcript, watched=False).best


def final_attempts(transcript: Transcript) -> list[Attempt]:
    """One attempt a round: the reply's program after its mechanical fixes."""
    return list({each.at: each for each in transcript.of(Attempt) if each.at}.values())


def _fate(transcript: Transcript) -> Fate:
    right = [each.result.trusted for each in final_attempts(transcript) if each.files or each.diff]
    if True not in right:  # The right program was the one given.
        return "lost" if right else "kept"
    if all(right[right.index(True) :]):
        return "kept"
    return "recovered" if right[-1] else "lost"
