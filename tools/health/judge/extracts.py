"""What the judge reads: a few hundred characters from one end of a conversation."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from langchain_core.messages import AIMessage, BaseMessage

from ...replies import split_thinking
from ...text import clip, one_line
from ...transcripts.events import call_line

# In characters. Reading is nearly all that a question costs, and is slow on a CPU.
TASK, _EXTRACT, _TURN, _CALL, _SHORT_CODE, _EXCERPT = 400, 420, 280, 100, 120, 700
_ENOUGH = 90  # An extract has two turns, or more until it is this long.
# How far from its end of the conversation an extract may reach, and how much of a message it sees.
_MESSAGES, _MESSAGE_CHARACTERS = 24, 50_000

_DEFINED = re.compile(
    r"^[ \t]*+(?!return\b|else\b|with\b|assert\b)(?:\w++[ \t*]++){1,4}(\w++)\(", re.MULTILINE
)
_STRING = re.compile(r'"((?:[^"\\\n]|\\.){0,200}+)"')
_FORMATTING = re.compile(r"\\.|%[-\d.]{0,6}l{0,2}[a-z]")


def opening(messages: Sequence[BaseMessage]) -> list[str]:
    return list(_turns(messages[:_MESSAGES]))


def latest(messages: Sequence[BaseMessage]) -> list[str]:
    return list(_turns(reversed(messages[-_MESSAGES:])))[::-1]


def last_messages(messages: Sequence[BaseMessage]) -> str:
    """For a user's own prompt: a message, the one that it answers, and its speaker's own last."""
    return "\n".join(quoted({"speaker": m.name, "said": excerpt(m.text)}) for m in messages[-3:])


def excerpt(text: str, length: int = _EXCERPT) -> str:
    return clip(one_line((split_thinking(text)[0].strip() or text)[:_MESSAGE_CHARACTERS]), length)


def quoted(text: object) -> str:
    """As JSON, words cannot close their quotes. A server reads `<|...|>` as the end of a turn."""
    return json.dumps(text, ensure_ascii=False).replace("<|", "<\\u007c")


def _turns(messages: Iterable[BaseMessage]) -> Iterator[str]:
    # Results of tools, and people's words, are not the agents' work.
    gists = (_gist(each) for each in messages if isinstance(each, AIMessage))
    room = _EXTRACT
    for count, text in enumerate(filter(None, gists), 1):
        said = clip(text, min(room, _TURN))
        yield said
        room -= len(said)
        if count > 1 and _EXTRACT - room >= _ENOUGH:
            return


def _gist(message: AIMessage) -> str:
    """A turn on one line. A program says most about it, and so comes first, in outline."""
    answer, thinking = split_thinking(message.text[:_MESSAGE_CHARACTERS])
    parts = (answer.strip() or thinking).split("```")
    blocks = [block.partition("\n")[2] or block for block in parts[1::2]]
    program = _outline("\n".join(block for block in blocks if len(block) > _SHORT_CODE))
    actions = [block for block in blocks if len(block) <= _SHORT_CODE]
    actions += (call_line(dict(call)) for call in message.tool_calls)
    action = clip(one_line("; ".join(actions)), _CALL)
    prose = clip(one_line(" ".join(parts[::2])), _TURN - len(action) - 3)
    return " ".join(filter(None, (program, prose, action and f"[{action}]")))


def _outline(code: str) -> str:
    names = [name for name in dict.fromkeys(_DEFINED.findall(code)) if name != "main"]
    strings = (one_line(_FORMATTING.sub(" ", each)) for each in _STRING.findall(code))
    phrases = dict.fromkeys(each for each in strings if " " in each)
    outline = clip(", ".join(names), _CALL) + (" | " if names and phrases else "")
    outline += " | ".join(phrases)
    return code and f"[code: {outline or clip(one_line(code), _TURN)}]"
