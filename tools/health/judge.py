"""A model's opinion of a conversation's health."""

import json
from collections.abc import Mapping, Sequence
from typing import Literal

from langchain_core.messages import BaseMessage, HumanMessage
from pydantic import BaseModel, Field, ValidationError

from ...prompts.templates import render
from ..c.reply import split_thinking
from ..errors import explain
from ..models.chat import Sampling
from ..models.names import Model
from ..models.stream import complete
from ..text import clip, json_object
from ..transcripts.events import Judgement
from .findings import Kind

# The message, the one that it answers, and its speaker's own last. Reading is slow on a CPU.
_MESSAGES, _CHARACTERS = 3, 700


class _Opinion(BaseModel):
    verdict: Literal["healthy", Kind]
    reason: str = Field(min_length=1, json_schema_extra={"maxLength": 200})


OPINION_SCHEMA = _Opinion.model_json_schema()


async def ask_judge(
    model: Model,
    sampling: Sampling,
    task: str,
    messages: Sequence[BaseMessage],
    *,
    at: int,
    prompts: Mapping[str, str] | None = None,
    seconds: float | None = None,
) -> Judgement:
    """Judge the last of `messages`. A reply that is not a whole, valid opinion has no verdict."""
    # As JSON strings, the agents' words cannot close their quotes and pose as instructions.
    quoted = "\n".join(
        json.dumps({"speaker": each.name, "said": _excerpt(each.text)}, ensure_ascii=False)
        for each in messages[-_MESSAGES:]
    )
    request = render("judge", prompts, task=json.dumps(_excerpt(task)), messages=quoted)
    reply = await complete(
        model, [HumanMessage(request)], sampling, seconds=seconds, tags=["nostream"]
    )
    verdict, reason = None, f"The judge's reply was cut off ({reply.ended})."
    if reply.ended == "done":
        try:
            opinion = _Opinion.model_validate_json(json_object(split_thinking(reply.text)[0]))
            verdict, reason = opinion.verdict, clip(opinion.reason, 400)
        except ValidationError as error:
            reason = f"The judge's reply was malformed: {explain(error)}"
    return Judgement(at=at, verdict=verdict, reason=reason, model=model.name, usage=reply.usage)


def _excerpt(text: str) -> str:
    return clip(" ".join((split_thinking(text)[0].strip() or text).split()), _CHARACTERS)
