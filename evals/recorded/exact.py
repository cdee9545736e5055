"""The usual loop guard, after OpenHands' rule, to set beside the monitor."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_FAULT = re.compile(
    r"\W*(?:error|traceback|invalid|could not|(?:exitcode: |returncode>)[1-9])", re.I
)


class _Move(NamedTuple):
    action: str
    result: str | None


def exact_repeat_stop(messages: Sequence[dict[str, Any]]) -> int | None:
    """At four equal steps, three equal actions that fail or get no answer, or ABABAB."""
    past: list[_Move] = []
    for number, move in _moves(messages):
        past = [*past[-5:], move]
        failing = [m for m in past[-3:] if m.result is None or _FAULT.match(m.result)]
        if (
            past[-4:] == [move] * 4
            or [each.action for each in failing] == [move.action] * 3
            or past == past[-2:] * 3
        ):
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
        yield number, _Move(action or f"{first.get('name', '')}{first.get('content')}", result)
