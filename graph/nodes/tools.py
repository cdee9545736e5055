"""Answers the tool calls of an agent's last reply."""

from math import inf
from typing import Any

from langchain_core.tools import BaseTool, ToolException
from pydantic import ValidationError

from ...prompts.templates import render
from ...tools.errors import explain, suggestion
from ...tools.models.tool_calls import UNPARSED
from ...tools.transcripts.events import Message
from ..calls import holds_code
from ..visit import Visit


def tools(visit: Visit) -> None:
    """Each call gets an answer, also one that is wrong or past the turn's limit."""
    progress, templates = visit.progress, visit.context.templates
    caller = next(each for each in progress.steps[::-1] if each.tool_calls)
    offered = {
        tool.name: tool for tool in visit.run.target.tools(progress.base and progress.base.files)
    }
    notice = "\n" + render("tools_not_applied", templates) if holds_code(caller.content) else ""
    for call in progress.unanswered:
        if observation := progress.observe():
            visit.record(observation)
        try:
            made = sum(bool(each.tool_call_id) for each in progress.steps)
            is_late = visit.elapsed >= (visit.context.max_seconds or inf)
            if is_late or made >= visit.context.step_limit:
                raise ToolException(render("tools_spent", templates))
            content, failed = _answer(call, offered), False
        except ToolException as error:
            content, failed = f"Error: {error}", True
        result = Message(
            number=progress.messages + 1,
            role="tool",
            content=content + notice,
            prompt=caller.prompt,
            goal="look",
            tool_call_id=call["id"],
            failed=failed,
        )
        visit.said.append(result.as_langchain())
        visit.record(result)


def _answer(call: dict[str, Any], offered: dict[str, BaseTool]) -> str:
    name, arguments = call["name"], call["args"]
    if not (tool := offered.get(name)):
        raise ToolException(f"There is no tool {name}. Use {', '.join(offered)}.")
    if UNPARSED in arguments:
        raise ToolException(
            f"The arguments are no JSON object. {name} takes {', '.join(tool.args)}."
        )
    if unknown := sorted(arguments.keys() - tool.args.keys()):
        hint = suggestion(unknown[0], tool.args) or f" It takes {', '.join(tool.args)}."
        raise ToolException(f"{name} has no argument {unknown[0]}.{hint}")
    try:
        return tool.invoke({key: value for key, value in arguments.items() if value is not None})
    except ValidationError as error:
        raise ToolException(explain(error)) from error
