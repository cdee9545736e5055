"""Some agents write a command in their text and get its output as the next turn.

The output's first words tell which convention is in use. Both then become a call and its result.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from .chat_messages import tool_call
from .entries import Entry
from .records import as_dict, parse_embedded

_PARAMETER = re.compile(r"<parameter=([^<>]+)>(.*?)(?:</parameter>|\Z)", re.DOTALL)
_EXAMPLE_END = re.compile(r"^-{9,} NEW TASK DESCRIPTION -{9,}$", re.MULTILINE)
_TASK_END = re.compile(r"^-{9,} END OF NEW TASK DESCRIPTION -{9,}$", re.MULTILINE)


@dataclass(frozen=True)
class Convention:
    """`always` says that once it is in use, whatever answers a command is its result."""

    output: re.Pattern[str]
    command: re.Pattern[str]
    call: Callable[[re.Match[str]], dict[str, Any]]
    always: bool = False


# Each command may also end with the text, so that an unclosed one costs a single pass.
MINI_SWE_AGENT = Convention(
    output=re.compile(
        r'(?=<returncode>-?\d|<exception>|\{\s*"returncode": -?\d'
        r"|Please always provide EXACTLY ONE)"
    ),
    command=re.compile(
        r"(?:```(?:bash|mswea_bash_command)[ \t\r]*\n(.*?)(?:\n```|\Z)"
        r"|<(?:mswea_bash_command|bash_code)>(.*?)(?:</(?:mswea_bash_command|bash_code)>|\Z))",
        re.DOTALL,
    ),
    call=lambda found: {"name": "bash", "args": {"command": (found[1] or found[2] or "").strip()}},
    always=True,
)
_OPENHANDS = Convention(
    output=re.compile(r"EXECUTION RESULT of \[[^\]\n]*\]:\s?"),
    command=re.compile(r"<function=([^<>\n]+)>(.*?)(?:</function>|\Z)", re.DOTALL),
    call=lambda found: {
        "name": found[1],
        "args": {key: value.strip() for key, value in _PARAMETER.findall(found[2])},
    },
    always=True,
)
_AG2 = Convention(
    output=re.compile(r"(?=exitcode: -?\d+ \(execution (?:succeeded|failed)\))"),
    command=re.compile(
        r"```[ \t]*(python|py|bash|sh|shell|powershell|pwsh|javascript)[ \t\r]*\n(.*?)(?:```|\Z)",
        re.DOTALL | re.IGNORECASE,
    ),
    call=lambda found: {"name": found[1].lower(), "args": {"code": found[2].strip()}},
)
_TAU_BENCH = Convention(
    output=re.compile(r"API output: "),
    command=re.compile(r"Action:\s*(\{.*)", re.DOTALL),
    call=lambda found: as_dict(parse_embedded(found[1])) or {"name": "action", "args": found[1]},
)
_CONVENTIONS = (MINI_SWE_AGENT, _OPENHANDS, _AG2, _TAU_BENCH)


def with_text_commands(entries: Iterable[Entry], used: Convention | None = None) -> Iterator[Entry]:
    """`used` is the convention, if the file names it. A reply with a command waits for the next."""
    waiting: Entry | None = None
    has_task = False
    for entry in entries:
        is_turn = entry.chat_role not in ("system", "tool") and not entry.tool_calls
        if is_turn and not has_task and entry.chat_role == "user":
            has_task = True
            yield replace(entry, content=_without_example(entry.content))
            continue
        has_task |= entry.chat_role != "system"
        # A lone model may well invent an output. In a team, any named agent can be the executor.
        may_answer = is_turn and (entry.chat_role == "user" or bool(entry.name))
        fitting = (each for each in _CONVENTIONS if may_answer and each.output.match(entry.content))
        found = next(fitting, None)
        used = found or used
        if not found and may_answer and waiting and used and used.always and not entry.name:
            found = used if used.command.search(waiting.content) else None
        if waiting:
            yield _as_call(waiting, found) if found else waiting
        waiting = None
        if found:
            label = found.output.match(entry.content)
            output = entry.content[label.end() if label else 0 :]
            yield Entry(entry.number, "tool", output, entry.name)
        elif is_turn and any(each.command.search(entry.content) for each in _CONVENTIONS):
            waiting = entry
        else:
            yield entry
    if waiting:
        is_agent = waiting.chat_role == "assistant"
        yield _as_call(waiting, used) if used and used.always and is_agent else waiting


def _as_call(reply: Entry, convention: Convention) -> Entry:
    """Commands that one output answers are one call, so that none is left unanswered."""
    commands = convention.command.finditer(reply.content)
    calls = [tool_call(convention.call(found)) for found in commands]
    if not calls:
        return reply
    if len(calls) > 1:
        calls = [{**calls[0], "args": {"calls": [call["args"] for call in calls]}}]
    words = convention.command.sub("", reply.content).strip()
    return replace(reply, content=words, tool_calls=calls)


def _without_example(task: str) -> str:
    """OpenHands puts a worked example, on another subject, before the task."""
    return _TASK_END.split(_EXAMPLE_END.split(task)[-1])[0]
