"""Pairs what an agent does with what comes of it, whether it calls tools or writes commands."""

import json
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from langchain_core.messages import BaseMessage

from .fingerprints import digest, pack, short_hash, unpack
from .memory import MAX_PENDING_CALLS, Call, Memory, PastStep
from .outcomes import is_informative, outcome_of, shape_of, without_noise

PEOPLE = ("user", "human")  # What a speaker with no name is called.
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
_REQUEST = re.compile(
    r"(?:(?:And|Now|Thanks|OK)\W+)?(?i:how|what|why|can you|could you|please|write|show|give"
    r"|explain|tell me) [^\n]*\Z"
)
_THINKS = re.compile(r"\w*(?:think|thought|reflect|reason|scratch)", re.IGNORECASE)
_WAITS = re.compile(r"(?<![a-z])(?:sleep|wait|poll)(?![a-z])", re.IGNORECASE)
# Lines also end at an escape in JSON, at the quotes or tags around an argument, and at a fence.
_LINE_END = re.compile(r"""\n|\\n|</?[\w=]+>|```\w*|", \w+="|"\)\Z""")
_WORD = re.compile(r"\w+")
# A call of several lines is taken for an edit, and for rework if enough of them were sent before.
_EDIT_LINES, _SAMPLED_LINES, _REWORKED_SHARE = 4, 16, 0.3


class Exchange:
    """One step: a result, and the call that it answers, which is empty if the log lacks it.

    Its traits are `error`; `stale` if the result shows nothing new; `rework` if it edits lines
    that were sent before; and `undo` if it reverses a call.
    """

    def __init__(self, message: BaseMessage, memory: Memory) -> None:
        in_text = message.type not in ("tool", "function")
        unknown = Call("", "", memory.latest.speaker if in_text else message.name or message.type)
        name = _IN_TEXT if in_text else getattr(message, "tool_call_id", "")
        call = memory.calls.pop(name, unknown)
        memory.runs_commands |= in_text
        self.call, self.caller, self.result = call.text, call.speaker, message.text
        self.outcome = outcome_of(self.result, getattr(message, "status", "") == "error")
        # A screenshot has no text, and yet differs from the last. A refusal may quote a call's id.
        content = "" if self.outcome == "declined" else str(message.content)
        result = without_noise(content, self.outcome)
        waits, call_key, error = bool(_WAITS.search(self.call)), call.digest, ""
        if waits or (self.outcome != "failure" and any(past.waits for past in memory.steps[-1:])):
            self.outcome = "pending"
        if self.outcome == "failure":
            shape, names_argument = shape_of(result, self.call)
            error = digest(shape)
            # An error that names its argument is about that one, whatever else the call changed.
            call_key = digest(result) if names_argument else call_key
        place = memory.count, memory.latest.at, memory.asked
        key = PastStep(*place, call_key, digest(result), error, waits, call.words, call.lines)
        key = key._replace(caller=digest(self.caller)[:4])
        # Calls that were made side by side, or by another agent, could not learn from each other.
        before = [past for past in steps_of(key.caller, memory) if past.asked != key.asked]
        self.earlier = [p for p in before if (p.call, p.result) == (key.call, key.result)]
        is_old = bool(self.earlier or (error and any(past.error == error for past in before)))
        self.is_new = not (is_old or _THINKS.match(self.call))
        self.key = key._replace(traits=self._traits(key, before, is_old))

    def _traits(self, key: PastStep, before: list[PastStep], is_old: bool) -> tuple[str, ...]:
        is_telling = self.outcome in ("failure", "other")
        seen = any(past.result == key.result for past in before) and is_informative(self.result)
        lines = unpack(key.lines)
        fresh = lines.difference(*(unpack(past.lines) for past in before if lines))
        alike = [past for past in before if past.words == key.words and not past.error]
        is_reversed = not key.error and any(past.call != key.call for past in alike[-1:])
        found = {
            "error": bool(key.error),
            "stale": is_telling and (is_old or seen),
            "rework": len(fresh) < (1 - _REWORKED_SHARE) * len(lines),
            # A short call with its arguments swapped may be a question, such as the way back.
            "undo": is_reversed and bool(lines or len(alike) > 1),
        }
        return tuple(trait for trait, holds in found.items() if holds)


def steps_of(caller: str, memory: Memory) -> list[PastStep]:
    return [past for past in memory.steps if past.caller in ("", caller)]


def command_in(text: str) -> str:
    """What a message's text asks to have run, without the words around it."""
    return "\n".join(found[0] for found in _COMMAND.finditer(text))


def is_result(message: BaseMessage, speaker: str, memory: Memory) -> bool:
    """Many frameworks hand a program's output back as a user's turn, or as another agent's."""
    if message.type in ("tool", "function"):
        return True
    is_user = speaker.lower() in PEOPLE and speaker != memory.latest.speaker
    is_request = not memory.runs_commands and _REQUEST.match(message.text.strip())
    is_answer = is_user and _IN_TEXT in memory.calls and not is_request
    return bool(_OUTPUT.match(message.text)) or is_answer


def record_calls(memory: Memory, message: BaseMessage, speaker: str, command: str) -> str:
    """Note what the message asks to have run. Returns a call that repeats one still unanswered."""
    made = [*getattr(message, "tool_calls", ()), *getattr(message, "invalid_tool_calls", ())]
    calls = {call.get("id") or "": _call_text(call) for call in made}
    calls = calls or ({_IN_TEXT: command} if command else {})
    waiting = {call.digest for call in memory.calls.values()}
    memory.calls.pop(_IN_TEXT, None)
    memory.asked = memory.count
    for name, text in calls.items():
        if len(memory.calls) >= MAX_PENDING_CALLS:
            del memory.calls[min(memory.calls)]
        memory.calls[name] = _pending(text, speaker)
    repeats = calls and all(digest(text) in waiting for text in calls.values())
    return next(iter(calls.values())) if repeats else ""


def _pending(text: str, speaker: str) -> Call:
    lines = {short_hash(line) for line in map(str.strip, _LINE_END.split(text)) if len(line) > 3}
    kept = sorted(lines)[:_SAMPLED_LINES] if len(lines) >= _EDIT_LINES else ()
    words = digest(" ".join(sorted(_WORD.findall(text))))
    return Call(digest(text), text[:_CALL_CHARACTERS], speaker, words, pack(kept))


def _call_text(call: Mapping[str, Any]) -> str:
    """The short arguments first: they say what it works on, and only its start is kept."""
    arguments = call["args"] if isinstance(call["args"], dict) else {"arguments": call["args"]}
    dump = partial(json.dumps, sort_keys=True, default=str, ensure_ascii=False)
    pairs = (f"{key}={dump(value)}" for key, value in arguments.items())
    parts = sorted(pairs, key=lambda pair: (len(pair), pair))
    return f"{call['name']}({', '.join(parts)})"
