"""The usual stopping rules, to set beside the monitor."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...tools.replies import split_thinking
from ...tools.transcripts import Transcript

_FAULT = re.compile(
    r"\W*(?:error|traceback|invalid|could not|(?:exitcode: |returncode>)[1-9])", re.I
)
_Move = tuple[str, str | None]  # An action, and its result.


def third_alike_stop(transcript: Transcript, alike: Callable[[str, str], bool]) -> int | None:
    """At an agent's third like message in a row, as the monitor stops at a third strike."""
    runs: dict[str, tuple[str, int]] = {}
    for message in (each for each in transcript.messages if not each.tool_call_id):
        calls = "".join(f" {call['name']} {call['args']}" for call in message.tool_calls)
        text = split_thinking(message.content)[0].strip() + calls
        last, length = runs.get(message.role, ("", 0))
        runs[message.role] = text, length + 1 if alike(text, last) else 1
        if runs[message.role][1] == 3:
            return message.number
    return None


def exact_repeat_stop(messages: Sequence[dict[str, Any]]) -> int | None:
    """OpenHands' rule: four equal steps, three equal actions that fail or get no answer, ABABAB."""
    past: list[_Move] = []
    for number, move in _moves(messages):
        past = [*past[-5:], move]
        failing = [action for action, result in past[-3:] if result is None or _FAULT.match(result)]
        if past[-4:] == [move] * 4 or failing == [move[0]] * 3 or past == past[-2:] * 3:
            return number
    return None


def _moves(messages: Sequence[dict[str, Any]]) -> Iterator[tuple[int, _Move]]:
    """An agent's message with all that answers it, under the number of the last of them."""
    groups: list[list[dict[str, Any]]] = []
    for message in messages:
        if message["role"] == "assistant" or not groups or groups[-1][0]["role"] != "assistant":
            groups.append([])
        groups[-1].append(message)
    number = 0
    for first, *answers in groups:
        number += 1 + len(answers)
        calls = [call["function"] for call in first.get("tool_calls") or ()]
        action = "\n".join(call["name"] + call["arguments"] for call in calls)
        result = "\n".join(str(each.get("content")) for each in answers) if answers else None
        yield number, (action or f"{first.get('name', '')}{first.get('content')}", result)
