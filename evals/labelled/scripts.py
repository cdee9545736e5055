"""Loads the conversations in `written/`, which a model wrote to try the monitor on.

A script keeps a long conversation short, by giving a change instead of the whole text again:

    task: STATEMENT
    case: INPUT ~> OUTPUT      a test, against which the Programmer's programs really run
    NAME> TEXT                 a message, which may go on over several lines
    ~ OLD ~> NEW               edits the last block, which the message then carries whole
    ! TOOL ARGUMENTS ~> RESULT a tool call, followed by a message with its result

A block labelled `plan` is sent without its fence.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from ...tools.tasks import Case, Task
from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Header, Message

_FOLDER = Path(__file__).parent / "written"
_SPEAKER = re.compile(r"^(\w+)> ?", re.MULTILINE)
_CASE = re.compile(r"^case: (.*) ~> (.*)", re.MULTILINE)
_EDIT = re.compile(r"^~ (.*) ~> (.*)", re.MULTILINE)
_CALL = re.compile(r"^! (\w+) (.*) ~> (.*)", re.MULTILINE)
_BLOCK = re.compile(r"```.*?```", re.DOTALL)
_PLAN = re.compile(r"```plan\n(.*?)\n```", re.DOTALL)


@dataclass(frozen=True)
class Script:
    """`task` is set where the script has tests."""

    transcript: Transcript
    task: Task | None


def written(group: str) -> list[Script]:
    """The `healthy` conversations, which make progress, or the `stuck` ones."""
    return [_load(path) for path in sorted((_FOLDER / group).glob("*.txt"))]


def _load(path: Path) -> Script:
    head, *turns = _SPEAKER.split(path.read_text(encoding="utf-8"))
    statement = head.partition("\n")[0].removeprefix("task: ")
    cases = [Case(input=_unescape(given), output=due) for given, due in _CASE.findall(head)]
    messages: list[Message] = []
    block = ""
    for speaker, body in zip(turns[::2], turns[1::2], strict=True):
        text = _CALL.sub("", _EDIT.sub("", body)).strip()
        if speaker != "designer" and (shown := _BLOCK.search(text)):
            block = shown[0]
        for old, new in (edits := _EDIT.findall(body)):
            if _unescape(old) not in block:
                raise ValueError(f"{path}: there is no '{old}' to edit")
            block = block.replace(_unescape(old), _unescape(new), 1)
        text = _PLAN.sub(r"\1", f"{text}\n{block}" if edits else text).strip()
        number = len(messages) + 1
        messages.append(Message(number=number, role=speaker, content=text))
        if call := _CALL.search(body):
            name, key = call[1], str(number)
            messages[-1].tool_calls = [{"name": name, "args": json.loads(call[2]), "id": key}]
            messages.append(
                Message(number=number + 1, role=name, content=call[3], tool_call_id=key)
            )
    transcript = Transcript(source=path.stem, header=Header(task=statement), events=[*messages])
    return Script(transcript, Task(statement=statement, tests=tuple(cases)) if cases else None)


def _unescape(text: str) -> str:
    return re.sub(r"\\([n\\])", lambda escape: "\n" if escape[1] == "n" else "\\", text)
