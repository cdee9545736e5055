"""Further inputs for a task: the Designer's, and variations on the user's examples."""

import random
import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..replies import split_thinking
from ..text import json_object

_MAX_INPUTS, _VARIATIONS, _LONGEST = 8, 12, 400
_PART = re.compile(r"(\d+)|([^\W\d_]+)|([^\w\s]{3,})")


class _Inputs(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    # A server that enforces these keeps a model from writing one digit until its tokens run out.
    inputs: list[Annotated[str, Field(json_schema_extra={"maxLength": 60})]] = Field(
        json_schema_extra={"minItems": 3, "maxItems": 4}
    )


INPUTS_SCHEMA = _Inputs.model_json_schema()


def proposed_inputs(reply: str, examples: Sequence[str]) -> list[str]:
    """Those in the examples' form. On any other, a right program may do anything."""
    try:
        given = _Inputs.model_validate_json(json_object(split_thinking(reply)[0])).inputs
    except ValidationError:
        return []
    known = set[str]().union(*map(_kinds, examples))
    fit = (text for text in given if text.strip() and len(text) <= _LONGEST)
    return [f"{text.strip(chr(10))}\n" for text in fit if _kinds(text) <= known][:_MAX_INPUTS]


def variations(examples: Sequence[str]) -> list[str]:
    """Other numbers of a like size, and other words from the same letters. A count is kept."""
    rng, short = random.Random(0), [each for each in examples if 0 < len(each) <= _LONGEST]

    def varied(text: str) -> str:
        words, lines = text.split(), text.strip().split("\n")
        is_counted = len(words) > 2 and words[0] in (str(len(words) - 1), str(len(lines) - 1))
        kept = text.index(words[0]) + len(words[0]) if is_counted else 0
        return text[:kept] + _PART.sub(other, text[kept:])

    def other(part: re.Match[str]) -> str:
        if part[1]:
            number = int(part[1][:18])
            return str(rng.randint(min(number, 2), max(12, 2 * number)))
        length = rng.randint(1, len(part[0]) + 2) if len(part[0]) > 1 else 1
        return "".join(rng.choices(part[0], k=length))

    return [varied(short[n % len(short)]) for n in range(_VARIATIONS)] if short else []


def _kinds(text: str) -> set[str]:
    """Digits, letters, and each sign that it has."""
    return set(re.sub(r"\s", "", re.sub("[A-Za-z]", "a", re.sub("[0-9]", "0", text))))
