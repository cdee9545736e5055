"""What is asked of a model, and how to change the request when a server refuses it.

A field that a server refuses by name is left out from then on. If its template has no system role,
the system text opens the first user message.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage

from ..text import estimate_tokens
from . import quirks
from .faults import PromptTooLong, StartRefused, message_of, status_of
from .model import NO_TOOLS, THINKING_TOKENS, TOKENS_AROUND_A_MESSAGE, Model, Sampling, Watch

_LEAST_REPLY = 128
_COUNTS_THE_REPLY = re.compile(r"output tokens|in the completion|max_(?:\w+_)?tokens")
_ABOUT_PREFILL = re.compile(
    r"prefill|continue_final_message|(?:last|final) (?:message|role)|end with a user", re.IGNORECASE
)
_ABOUT_SYSTEM_ROLE = re.compile(r"system (?:role|message|prompt)|roles must alternate", re.I)
_ABOUT_TOOLS = re.compile(r"\btools\b|tool[ _-](?:choice|use|calling)|function.calling", re.I)


@dataclass(frozen=True)
class Call:
    model: Model
    prompt: Sequence[BaseMessage]
    sampling: Sampling
    seconds: float | None
    watch: Watch
    tags: Sequence[str]
    tools: Sequence[dict[str, Any]]  # In OpenAI's format, which every `bind_tools` takes.

    @property
    def is_started(self) -> bool:
        """Whether the model is to go on from a reply that was begun for it."""
        return self.prompt[-1].type == "ai"

    @property
    def prompt_tokens(self) -> int:
        calls = (call for each in self.prompt for call in getattr(each, "tool_calls", ()))
        texts = [*(each.text for each in self.prompt), *map(str, (*self.tools, *calls))]
        return sum(map(estimate_tokens, texts))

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
        endpoint = model.endpoint
        context = endpoint.context if endpoint else model.server and sampling.context_size
        if context:
            room = context - self.prompt_tokens - TOKENS_AROUND_A_MESSAGE * len(prompt)
            # Whether the prompt fits is for the server to say, not for an estimate.
            limit = min(sampling.reply_tokens, max(room, _LEAST_REPLY))
            sampling = replace(sampling, reply_tokens=limit)
        tools = self.tools if model.calls_tools else ()
        return replace(self, prompt=prompt, sampling=sampling, tools=tools)

    def reseeded(self) -> "Call":
        """For a failure that the model caused, and that the same seed would cause again."""
        seed = self.sampling.seed
        seed = seed if seed is None else (seed + 1) % 2**31
        return replace(self, sampling=replace(self.sampling, seed=seed))

    def logprob_fields(self) -> dict[str, Any]:
        choices = "no_logprobs" not in self.model.quirks and self.sampling.top_logprobs
        return {"logprobs": True, "top_logprobs": choices} if choices else {}

    def optional_fields(self) -> dict[str, Any]:
        """The fields of an OpenAI-style request that a call can do without, if they are refused."""
        model, sampling, started = self.model, self.sampling, self.is_started
        fields: dict[str, Any] = {"temperature": sampling.temperature, "seed": sampling.seed}
        if endpoint := model.endpoint:
            # Templates differ in the name of the switch, and ignore a name that they do not know.
            switches: dict[str, Any] = {"thinking": sampling.thinking}
            switches["enable_thinking"] = sampling.thinking
            fields |= {"max_tokens": sampling.reply_tokens, "chat_template_kwargs": switches}
            fields["stream_options"] = {"include_usage": True}
            asks_level = quirks.think_option(model, sampling) == "low"
            if asks_level and "no_reasoning_effort" not in model.quirks:
                fields["reasoning_effort"] = switches["reasoning_effort"] = "low"
            if sampling.schema:
                shape = {"name": "reply", "schema": sampling.schema}
                fields["response_format"] = {"type": "json_schema", "json_schema": shape}
            # Running counts, since a reply that is cut never gets the last chunk.
            if endpoint.kind == "llamacpp":
                fields["timings_per_token"] = True
            if endpoint.kind == "vllm":
                fields["stream_options"]["continuous_usage_stats"] = True
                fields |= {"continue_final_message": started, "add_generation_prompt": not started}
        return {k: v for k, v in fields.items() if v is not None and f"no_{k}" not in model.quirks}


def after_refusal(call: Call, sent: Call, error: Exception, fault: Exception) -> Call | None:
    """A call that the server may take where it refused `sent`, which `call` was fitted to."""
    model, words, limit = call.model, message_of(error), sent.sampling.reply_tokens
    if isinstance(fault, PromptTooLong):
        if not _COUNTS_THE_REPLY.search(words) or limit <= _LEAST_REPLY:
            return None
        fits = call.fitted().sampling.reply_tokens  # The refusal may have given the context's size.
        less = fits if fits < limit else limit // 2
        return replace(call, sampling=replace(call.sampling, reply_tokens=less, is_fixed=True))
    # llama.cpp reports what a chat template raises as HTTP 500.
    # For OpenAI's Responses API, it is the client that refuses a field, such as `seed`.
    if status_of(error) not in (200, 400, 422, 500) and "unexpected keyword" not in words:
        return None
    if call.is_started and _ABOUT_PREFILL.search(words):
        found = {quirks.NO_START}
    elif sent.prompt[0].type == "system" and _ABOUT_SYSTEM_ROLE.search(words):
        found = {quirks.NO_SYSTEM}
    elif sent.tools and _ABOUT_TOOLS.search(words):
        found = {NO_TOOLS}
    elif model.server:
        asks_level = quirks.think_option(model, sent.sampling) == "low"
        found = {quirks.NO_LEVEL} if "think" in words and asks_level else set[str]()
    else:
        fields = ({} if model.instance else sent.optional_fields()) | sent.logprob_fields()
        found = {f"no_{key}" for key in fields if re.search(rf"\b{key}\b", words)}
    if not found and call.is_started and status_of(error) in (400, 422):
        found = {quirks.NO_START}  # Whatever the words, a whole repair is worth a try.
    is_news = not found <= model.quirks
    model.quirks.update(found)
    return call if is_news else None
