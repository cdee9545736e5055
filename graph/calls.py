"""Tool calls as text, for a model that cannot make them natively."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from ..prompts.templates import render
from ..tools.models.tool_calls import parsed_call
from ..tools.replies import split_reply, split_thinking
from ..tools.text import clip, estimate_tokens
from ..tools.transcripts.events import Message

_TOKENS_OF_THE_TOOLS = 400
_CALL = re.compile(r"^[ \t`*]*CALL:?[ \t]+`?(\w+)`?[ \t]*(.*?)[ \t`*]*$", re.MULTILINE)
# Some models that have tools write their calls so, and their server passes that on as text.
_JSON_CALL = re.compile(
    r'^(?:<tool_call>)?[ \t]*\{\s*"name":\s*"(read|grep|run)",\s*"(?:arguments|parameters)":\s*'
    r'(\{(?:"(?:\\.|[^"\\])*+"|[^"{}])*+\})\s*\}',
    re.MULTILINE,
)


def calls_in(reply: str, number: int) -> list[dict[str, Any]]:
    """Each line such as `CALL read {"path": "list.c"}`, or call in JSON, in LangChain's shape."""
    answer = split_thinking(reply)[0]
    found, in_json = _CALL.findall(answer), _JSON_CALL.findall(answer)
    if in_json and not (found or holds_code(reply)):
        found = in_json
    return [
        dict(parsed_call(name, text.strip("()"), f"c{number:05}{place:03}"))
        for place, (name, text) in enumerate(found)
    ]


def holds_code(reply: str) -> bool:
    """Whether it has a block that is no call."""
    blocks = (each.code for each in split_reply(reply).blocks)
    return not all(_CALL.search(each) or _JSON_CALL.search(each) for each in blocks)


def as_messages(
    steps: Sequence[Message], templates: Mapping[str, str], natively: bool, may_call: bool
) -> list[BaseMessage]:
    """A turn's calls and results so far, as its model is to be sent them."""
    said: list[BaseMessage] = []
    for step in steps:
        words = split_thinking(step.content)[0].strip()
        if natively:
            said.append(
                step.as_langchain()
                if step.tool_call_id
                else AIMessage(words, tool_calls=step.tool_calls)
            )
        elif step.tool_calls:
            lines = (f"CALL {call['name']} {json.dumps(call['args'])}" for call in step.tool_calls)
            said.append(
                AIMessage(words if _CALL.search(words) else "\n".join([words, *lines]).strip())
            )
        else:  # Some chat templates want strict turns, so several results make one message.
            earlier = [said.pop().text] if said[-1].type == "human" else []
            result = render("tool_result", templates, result=step.content)
            said.append(HumanMessage("\n\n".join([*earlier, result])))
    if not may_call:
        said.append(HumanMessage(f"{said.pop().text}\n\n{render('tools_spent', templates)}"))
    return said


def within(steps: Sequence[Message], tokens: int) -> list[Message]:
    """The earliest results make way for later ones, if there is no room for all."""
    kept, tokens = list[Message](), tokens - _TOKENS_OF_THE_TOOLS
    for step in reversed(steps):
        cost = estimate_tokens(step.content) * 3 // 2  # Code takes more than prose.
        is_lost = step.tool_call_id and cost > tokens
        content = clip(step.content, max(2 * tokens, 40)) if is_lost else step.content
        kept.append(step.model_copy(update={"content": content}))
        tokens -= cost
    return kept[::-1]
