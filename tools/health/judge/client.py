"""Puts questions to the judge's model, reads its answers, and adds up what they cost."""

import math
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from langchain_core.messages import HumanMessage
from pydantic import BaseModel, Field, ValidationError

from ...errors import SetupError, explain
from ...findings import Kind
from ...models.faults import status_of
from ...models.model import THINKING_TOKENS, Completion, Model, Sampling
from ...models.quirks import may_be_thinking
from ...models.stream import complete
from ...replies import counted_part, split_thinking
from ...text import clip, json_object
from ...transcripts.events import Ending, Usage

_CHOICES = 20  # The most that Ollama and OpenAI give.
# Below this probability for "yes" and "no" together, the first token is not the answer.
_ANSWERING = 0.02
_RAMBLING = 60  # Characters of words without an answer, after which none is coming.
_PLAIN = {"yes": 10.0, "no": -10.0}  # The log-odds of an answer that comes with no probability.
_YES_OR_NO = re.compile(r"[\s*_\"'`]*(?:answer:[\s*]*)?(yes|no)(?![^\W_])", re.IGNORECASE)
_REJECTED = (400, 403, 422)


class Opinion(BaseModel):
    verdict: Literal["healthy", Kind]
    reason: str = Field(min_length=1, json_schema_extra={"maxLength": 200})


class NoOpinion(Exception):
    """Its message is shown to the user."""


class UnaskedVerdict(Exception):
    """The model gave a verdict and a reason, as a scripted judge does whatever it is asked."""


class JudgeClient:
    """The calls for one judgement, which share `seconds`."""

    def __init__(self, model: Model, sampling: Sampling, seconds: float | None) -> None:
        self.model = model
        self._sampling = replace(sampling, schema=None, top_logprobs=_CHOICES)
        self._deadline = None if seconds is None else time.monotonic() + seconds
        self._spent: list[Usage] = []

    @property
    def usage(self) -> Usage:
        return Usage(
            input_tokens=sum(each.input_tokens for each in self._spent),
            output_tokens=sum(each.output_tokens for each in self._spent),
            thinking_tokens=sum(each.thinking_tokens for each in self._spent),
            estimated=any(each.estimated for each in self._spent),
            seconds=round(sum(each.seconds for each in self._spent), 3),
            cached=bool(self._spent) and all(each.cached for each in self._spent),
        )

    async def opinion(self, request: str) -> Opinion:
        sampling = replace(self._sampling, schema=Opinion.model_json_schema(), top_logprobs=None)
        return _read_opinion(_whole_answer(await self._reply(request, sampling)))

    async def log_odds(self, question: str) -> float:
        """Of "yes" against "no"."""
        try:
            reply = await self._reply(question, self._sampling)
        except SetupError as error:
            if status_of(error.__cause__) not in _REJECTED or not self._sampling.top_logprobs:
                raise
            # Some servers refuse a request for logprobs instead of ignoring it.
            self._sampling = replace(self._sampling, top_logprobs=None)
            return await self.log_odds(question)
        if (odds := _log_odds(reply.logprobs)) is not None:
            return odds
        if plain := _YES_OR_NO.match(_answer(reply)):
            return _PLAIN[plain[1].lower()]
        if "{" in (answer := _whole_answer(reply)):
            raise UnaskedVerdict(*_read_opinion(answer).model_dump().values())
        raise NoOpinion(f"The judge said neither yes nor no: {clip(answer.strip(), 80)!r}.")

    async def _reply(self, request: str, sampling: Sampling) -> Completion:
        """A reply that runs out of room while it may be thinking is asked for again, with more."""

        def watch(text: str, piece: str) -> Ending | None:
            is_early = sampling.schema or may_be_thinking(self.model, sampling, text)
            return None if is_early else _cut_after_answer(text)

        prompt = [HumanMessage(request)]
        while True:
            if (budget := self._sampling.budget) is not None:
                sampling = sampling.within(budget - self.usage.output_tokens)
                if sampling.reply_tokens < 1:
                    raise NoOpinion("The run's tokens were spent before the judge had answered.")
            left = self._deadline and self._deadline - time.monotonic()
            reply = await complete(self.model, prompt, sampling, left, watch, ["nostream"])
            self._spent.append(reply.usage)
            spent = reply.usage.output_tokens
            may_think = may_be_thinking(self.model, sampling, reply.text)
            thinks = reply.usage.thinking_tokens or (may_think and spent < THINKING_TOKENS)
            if reply.ended != "length" or not thinks:
                return reply
            more = sampling.grown(max(2 * spent, spent + THINKING_TOKENS))
            if spent < sampling.reply_tokens or more.reply_tokens <= spent:
                raise NoOpinion(
                    f"The judge ran out of room after {spent} tokens. Raise judge_reply_tokens, "
                    "judge_context_size or max_tokens, whichever bounds it."
                )
            sampling = more
            self._sampling = replace(self._sampling, reply_tokens=more.reply_tokens)


def _read_opinion(answer: str) -> Opinion:
    try:
        return Opinion.model_validate_json(json_object(answer))
    except ValidationError as error:
        raise NoOpinion(f"The judge's reply was malformed: {explain(error)}") from error


def _cut_after_answer(text: str) -> Ending | None:
    """Only once the model goes on, since "No" may become "Nothing"."""
    plain = _YES_OR_NO.match(answer := split_thinking(text)[0])
    rambles = len(answer) > _RAMBLING and "{" not in answer
    return "enough" if rambles or (plain and plain.end() < len(answer)) else None


def _whole_answer(reply: Completion) -> str:
    if reply.ended not in ("done", "enough"):
        raise NoOpinion(f"The judge's reply was cut off ({reply.ended}).")
    return _answer(reply)


def _answer(reply: Completion) -> str:
    return split_thinking(counted_part(reply.text, reply.ended == "done"))[0]


def _log_odds(logprobs: Mapping[str, float]) -> float | None:
    chances = [(token.strip().lower(), math.exp(value)) for token, value in logprobs.items()]
    yes, no = (sum(chance for token, chance in chances if token == word) for word in _PLAIN)
    if yes + no < _ANSWERING:
        return None
    # A word that is not listed is at most as likely as the last that is, or as all the rest.
    unlisted = max(min(math.exp(min(logprobs.values())), 1 - yes - no), 1e-9)
    return math.log((yes or unlisted) / (no or unlisted))
