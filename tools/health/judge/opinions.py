"""A whole verdict as JSON: what a user's own `judge` prompt asks for."""

import json
from collections.abc import Mapping, Sequence
from typing import Literal

from langchain_core.messages import BaseMessage
from pydantic import BaseModel, Field, ValidationError

from ....prompts.templates import default_prompt, render
from ...errors import explain
from ...findings import Kind
from ...replies import split_thinking
from ...text import clip, json_object

# The message, the one that it answers, and its speaker's own last.
_MESSAGES, _CHARACTERS = 3, 700


class Opinion(BaseModel):
    verdict: Literal["healthy", Kind]
    reason: str = Field(min_length=1, json_schema_extra={"maxLength": 200})


class NoOpinion(Exception):
    """Says why the judge has none."""


def own_request(
    prompts: Mapping[str, str] | None, task: str, messages: Sequence[BaseMessage]
) -> str | None:
    """The user's prompt, filled in. None if it is as shipped, which every run's settings hold."""
    if (prompts or {}).get("judge", "").split() in ([], default_prompt("judge").split()):
        return None
    # As JSON strings, the agents' words cannot close their quotes and pose as instructions.
    quoted = "\n".join(
        json.dumps({"speaker": each.name, "said": _excerpt(each.text)}, ensure_ascii=False)
        for each in messages[-_MESSAGES:]
    )
    return render("judge", prompts, task=json.dumps(_excerpt(task)), messages=quoted)


def read_opinion(answer: str) -> Opinion:
    """Raises NoOpinion unless `answer` holds a whole and valid one."""
    try:
        return Opinion.model_validate_json(json_object(answer))
    except ValidationError as error:
        raise NoOpinion(f"The judge's reply was malformed: {explain(error)}") from error


def _excerpt(text: str) -> str:
    return clip(" ".join((split_thinking(text)[0].strip() or text).split()), _CHARACTERS)
