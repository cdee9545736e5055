"""A quirk is a habit that only calling a model reveals, and to which later calls are adapted.

A model may think although told not to, or in its content with only a closing tag. So until it has
answered once, its reply is not cut unless that opens with code or loops.
"""

import re
from typing import Literal

from ..replies import split_thinking
from .model import Completion, Model, Sampling

# These are stored in transcripts. `no_FIELD` also says that a server refuses a request's field.
OBEYS = "obeys"  # Told not to think, it answered at once.
THINKS = "always_thinks"
THINKS_UNTAGGED = "spills"  # Its thinking comes in the content, with only a closing tag.
NO_START = "no_start"  # A reply cannot be started for it.
NO_SYSTEM = "no_system"
NO_LEVEL = "no_level"

CLOSING_TAG = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_OPENING_TAG = re.compile(r"\s*<think(?:ing)?>", re.IGNORECASE)
_ANY_OPENING = re.compile(r"<think(?:ing)?>", re.IGNORECASE)
# No thought opens with code or JSON, or by presenting them.
_ANSWER_OPENING = re.compile(r"\s*(?:```|#include|\{|(?:Here|Below|Sure|Certainly)\b.*:\s*```)")


def think_option(model: Model, sampling: Sampling) -> bool | Literal["low"]:
    """What to ask for. A model that thinks anyway is asked to keep it short, and apart."""
    if sampling.thinking or THINKS not in model.quirks:
        return sampling.thinking
    return True if model.quirks & {NO_LEVEL, THINKS_UNTAGGED} else "low"


def is_thinking(text: str) -> bool:
    return bool(_OPENING_TAG.match(text)) and not CLOSING_TAG.search(text)


def may_be_thinking(model: Model, sampling: Sampling, text: str, started: bool = False) -> bool:
    """As `is_thinking`, and also while a lone closing tag may yet come."""
    if started or _OPENING_TAG.match(text) or _ANSWER_OPENING.match(text):
        return is_thinking(text)
    is_untried = model.may_think_untagged and not model.quirks & {OBEYS, THINKS}
    is_expected = sampling.thinking or THINKS_UNTAGGED in model.quirks
    return (is_untried or is_expected) and not CLOSING_TAG.search(text)


def learn(model: Model, sampling: Sampling, reply: Completion, started: bool) -> None:
    """Note what a reply shows of its model, and tag a thought that was cut before its tag came."""
    is_cut = bool(reply.text) and reply.ended != "done" and not started
    is_likely = THINKS_UNTAGGED in model.quirks or (model.can_think and not sampling.thinking)
    is_untagged = may_be_thinking(model, sampling, reply.text) and not is_thinking(reply.text)
    if is_guessed := is_cut and is_likely and is_untagged:
        reply.text = f"<think>{reply.text}"
    answer, thought = (part.strip() for part in split_thinking(reply.text))
    if not thought:
        reply.usage.thinking_tokens = 0
    elif not answer:
        reply.usage.thinking_tokens, reply.logprobs = reply.usage.output_tokens, {}
    if thought and not _ANY_OPENING.search(reply.text):
        model.quirks.add(THINKS_UNTAGGED)
    if sampling.thinking or started:
        return
    if thought and not is_guessed:
        model.quirks.add(THINKS)
    is_plain = reply.ended == "done" or not may_be_thinking(model, sampling, reply.text)
    if model.may_think_untagged and answer and is_plain and not (thought or sampling.schema):
        model.quirks.add(OBEYS)


def learn_from_silence(model: Model, sampling: Sampling, reply: Completion) -> bool:
    """Whether to ask again. Told not to think, a model that must gives no JSON at all."""
    may_think = sampling.thinking or THINKS in model.quirks
    is_held = model.can_think and sampling.schema and not may_think
    is_empty = reply.ended == "done" and not (reply.text.strip() or reply.tool_calls)
    if is_silent := bool(is_held and is_empty):
        model.quirks.add(THINKS)
    return is_silent
