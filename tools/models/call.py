"""What is asked of a model, and how to change the request when a server refuses it.

A field that a server refuses by name is left out from then on. If its template has no system role,
the system text opens the first user message.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from langchain_core.messages import BaseMessage, HumanMessage

from . import quirks
from .chat import optional_fields
from .completion import TOKENS_AROUND_A_MESSAGE, Completion, estimate_tokens
from .faults import PromptTooLong, StartRefused, message_of, status_of
from .model import Model
from .sampling import THINKING_TOKENS, Sampling

_LEAST_REPLY = 128
_COUNTS_THE_REPLY = re.compile(r"output tokens|in the completion|max_(?:\w+_)?tokens")
_ABOUT_PREFILL = re.compile(
    r"prefill|continue_final_message|(?:last|final) (?:message|role)|end with a user", re.IGNORECASE
)
_ABOUT_SYSTEM_ROLE = re.compile(r"system (?:role|message|prompt)|roles must alternate", re.I)


@dataclass(frozen=True)
class Call:
    """One try."""

    model: Model
    prompt: Sequence[BaseMessage]
    sampling: Sampling

    @property
    def is_started(self) -> bool:
        """Whether the model is to go on from a reply that was begun for it."""
        return self.prompt[-1].type == "ai"

    @property
    def prompt_tokens(self) -> int:
        """An estimate."""
        return sum(estimate_tokens(each.text) for each in self.prompt)

    def fitted(self) -> "Call":
        """The call as this model takes it, with room to think and a limit that fits its context."""
        model, prompt, sampling = self.model, self.prompt, self.sampling
        if self.is_started and model.quirks & {quirks.NO_START, quirks.THINKS}:
            model.quirks.add(quirks.NO_START)
            raise StartRefused(f"{model.name} cannot go on from a reply that was started for it.")
        if quirks.NO_SYSTEM in model.quirks and prompt[0].type == "system":
            joined = 2 if prompt[1:] and prompt[1].type == "human" else 1
            prompt = [HumanMessage("\n\n".join(m.text for m in prompt[:joined])), *prompt[joined:]]
        if quirks.THINKS in model.quirks and not sampling.thinking:
            sampling = sampling.grown(sampling.reply_tokens + THINKING_TOKENS)
        context = (
            model.endpoint.context if model.endpoint else model.server and sampling.context_size
        )
        if context:
            room = context - self.prompt_tokens - TOKENS_AROUND_A_MESSAGE * len(prompt)
            # Whether the prompt fits is for the server to say, not for an estimate.
            limit = min(sampling.reply_tokens, max(room, _LEAST_REPLY))
            sampling = replace(sampling, reply_tokens=limit)
        return Call(model, prompt, sampling)

    def reseeded(self) -> "Call":
        """For a failure that the model caused, and that the same seed would cause again."""
        seed = self.sampling.seed
        seed = seed if seed is None else (seed + 1) % 2**31
        return replace(self, sampling=replace(self.sampling, seed=seed))

    def limited(self, tokens: int) -> "Call":
        """With a reply limit that nothing raises."""
        return replace(self, sampling=replace(self.sampling, reply_tokens=tokens, is_fixed=True))


def after_refusal(call: Call, sent: Call, error: Exception, fault: Exception) -> Call | None:
    """A call that the server may take where it refused `sent`, which `call` was fitted to."""
    model, words, limit = call.model, message_of(error), sent.sampling.reply_tokens
    if isinstance(fault, PromptTooLong):
        if not _COUNTS_THE_REPLY.search(words) or limit <= _LEAST_REPLY:
            return None
        fits = call.fitted().sampling.reply_tokens  # The refusal may have given the context's size.
        return call.limited(fits if fits < limit else limit // 2)
    # llama.cpp reports what a chat template raises as HTTP 500.
    if status_of(error) not in (200, 400, 422, 500):
        return None
    if call.is_started and _ABOUT_PREFILL.search(words):
        found = {quirks.NO_START}
    elif sent.prompt[0].type == "system" and _ABOUT_SYSTEM_ROLE.search(words):
        found = {quirks.NO_SYSTEM}
    elif model.server:
        asks_level = quirks.think_option(model, sent.sampling) == "low"
        found = {quirks.NO_LEVEL} if "think" in words and asks_level else set[str]()
    else:
        fields = () if model.instance else optional_fields(model, sent.sampling, call.is_started)
        found = {f"no_{key}" for key in fields if re.search(rf"\b{key}\b", words)}
    if not found and call.is_started and status_of(error) in (400, 422):
        found = {quirks.NO_START}  # Whatever the words, a whole repair is worth a try.
    return _with_quirks(call, found)


def after_empty_reply(call: Call, reply: Completion) -> Call | None:
    """Held to a schema and told not to think, a model that must think says nothing at all."""
    sampling = call.sampling
    is_constrained = call.model.can_think and sampling.schema and not sampling.thinking
    if is_constrained and reply.ended == "done" and not reply.text.strip():
        return _with_quirks(call, {quirks.THINKS})
    return None


def _with_quirks(call: Call, found: set[str]) -> Call | None:
    if found <= call.model.quirks:
        return None
    call.model.quirks.update(found)
    return call
