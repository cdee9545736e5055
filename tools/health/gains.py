"""Decides whether test results and tool exchanges have moved the work on."""

import json
from typing import TYPE_CHECKING

from ..c.results import CheckResult
from .fingerprints import digest, pack, short_hash
from .memory import MAX_PENDING_CALLS, Best, Memory
from .signs import quote

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage


def record_attempt(memory: Memory, result: CheckResult, at: int) -> bool:
    """Keep the best attempt, and return whether this one is a gain."""
    if memory.best and result.rank <= memory.best.rank:
        return False
    memory.best = Best(
        at=at,
        rank=result.rank,
        passed=pack(map(short_hash, () if result.doubt else result.passed_names)),
        summary=result.summary,
        complete=result.trusted,
    )
    return True


def record_calls(memory: Memory, message: "BaseMessage", speaker: str) -> str:
    """Note the message's tool calls. Describe one that repeats a call still unanswered."""
    waiting = {key for key, _, _ in memory.calls.values()}
    repeated: list[str] = []
    calls = getattr(message, "tool_calls", ())
    for call in calls:
        text = f"{call['name']} {json.dumps(call['args'], sort_keys=True, default=str)}"
        if digest(text) in waiting:
            repeated.append(f"The call {quote(text)} is made again, with no result in between.")
        if len(memory.calls) >= MAX_PENDING_CALLS:
            del memory.calls[min(memory.calls)]
        memory.calls[call.get("id") or ""] = (digest(text), quote(text), speaker)
    return repeated[0] if calls and len(repeated) == len(calls) else ""


def record_answer(memory: Memory, message: "BaseMessage", at: int) -> tuple[str, bool, str]:
    """For a tool's result: its caller, whether it is new, and a description if it is a loop."""
    name = message.name or message.type
    key, call, caller = memory.calls.pop(getattr(message, "tool_call_id", ""), ("", name, name))
    earlier = memory.recall(digest(f"{key} {message.content}"), at, caller)
    # Running the same check again is sound once something else has changed.
    if not key or not earlier or earlier[0] < max(memory.progressed, memory.wrote):
        return caller, not earlier, ""
    answer = quote(message.text)
    return caller, False, f"The call {call} again returns {answer}, as in message {earlier[1]}."
