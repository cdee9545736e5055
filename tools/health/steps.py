"""Pairs what an agent does with what comes of it, whether it calls tools or writes commands."""

import json
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from langchain_core.messages import BaseMessage

from .fingerprints import digest
from .memory import MAX_PENDING_CALLS, Memory, PastStep
from .outcomes import outcome_of, shape_of, without_noise

# The id under which a command in a message's text waits for its result.
_IN_TEXT = "(text)"
_CALL_CHARACTERS = 300
_COMMAND = re.compile(
    r"```.*?```|<(function|tool_call|invoke|execute\w*|code)\b.*|^Action(?: \d+)?:.*",
    re.DOTALL | re.MULTILINE,
)
_OUTPUT = re.compile(
    r"\W{0,3}(?:exit ?code|return ?code|observation|(?:code )?(?:execution|tool|function|command)"
    r"[ _](?:result|output|response))(?:[:>]| \d+:| of )",
    re.IGNORECASE,
)
_THINKS = re.compile(r"\w*(?:think|thought|reflect|reason|scratch)", re.IGNORECASE)
_WAITS = re.compile(r"(?<![a-z])(?:sleep|wait|poll)(?![a-z])", re.IGNORECASE)


class Exchange:
    """One step: a result, and the call that it answers, which is empty if the log lacks it."""

    def __init__(self, message: BaseMessage, memory: Memory) -> None:
        in_text = message.type not in ("tool", "function")
        unknown = ("", "", memory.latest.speaker if in_text else message.name or message.type)
        name = _IN_TEXT if in_text else getattr(message, "tool_call_id", "")
        call_key, self.call, self.caller = memory.calls.pop(name, unknown)
        memory.runs_commands |= in_text
        self.result = message.text
        # A screenshot has no text, and yet differs from the last.
        result, error = without_noise(str(message.content)), ""
        self.outcome = outcome_of(self.result, getattr(message, "status", "") == "error")
        waits = bool(_WAITS.search(self.call))
        if waits or (self.outcome != "failure" and any(past.waits for past in memory.steps[-1:])):
            self.outcome = "pending"
        if self.outcome == "failure":
            shape, names_argument = shape_of(result, self.call)
            error = digest(shape)
            # An error that names its argument is about that one, whatever else the call changed.
            call_key = digest(result) if names_argument else call_key
        place = memory.count, memory.latest.at, memory.asked
        self.key = key = PastStep(*place, call_key, digest(result), error, waits)
        # Calls that were made side by side could not learn from each other.
        before = [past for past in memory.steps if past.asked != key.asked]
        self.earlier = [p for p in before if (p.call, p.result) == (key.call, key.result)]
        is_old_error = error and any(past.error == error for past in before)
        self.is_new = not (self.earlier or is_old_error or _THINKS.match(self.call))


def command_in(text: str) -> str:
    """What a message's text asks to have run, without the words around it."""
    return "\n".join(found[0] for found in _COMMAND.finditer(text))


def is_result(message: BaseMessage, speaker: str, memory: Memory) -> bool:
    """Many frameworks hand a program's output back as a user's turn, or as another agent's."""
    if message.type in ("tool", "function"):
        return True
    is_user = speaker.lower() in ("user", "human") and speaker != memory.latest.speaker
    return bool(_OUTPUT.match(message.text)) or (is_user and _IN_TEXT in memory.calls)


def record_calls(memory: Memory, message: BaseMessage, speaker: str, command: str) -> str:
    """Note what the message asks to have run. Returns a call that repeats one still unanswered."""
    made = [*getattr(message, "tool_calls", ()), *getattr(message, "invalid_tool_calls", ())]
    calls = {call.get("id") or "": _call_text(call) for call in made}
    calls = calls or ({_IN_TEXT: command} if command else {})
    waiting = {key for key, _, _ in memory.calls.values()}
    memory.calls.pop(_IN_TEXT, None)
    memory.asked = memory.count
    for name, text in calls.items():
        if len(memory.calls) >= MAX_PENDING_CALLS:
            del memory.calls[min(memory.calls)]
        memory.calls[name] = (digest(text), text[:_CALL_CHARACTERS], speaker)
    repeats = calls and all(digest(text) in waiting for text in calls.values())
    return next(iter(calls.values())) if repeats else ""


def _call_text(call: Mapping[str, Any]) -> str:
    """The short arguments first: they say what it works on, and only its start is kept."""
    arguments = call["args"] if isinstance(call["args"], dict) else {"arguments": call["args"]}
    dump = partial(json.dumps, sort_keys=True, default=str, ensure_ascii=False)
    parts = sorted(
        (f"{key}={dump(value)}" for key, value in arguments.items()), key=lambda p: (len(p), p)
    )
    return f"{call['name']}({', '.join(parts)})"
