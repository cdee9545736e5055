"""Further inputs for a task: the Designer's, and variations on the user's examples."""

import random
import re
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..replies import split_thinking
from ..tasks.variations import varied
from ..text import json_object

_MAX_INPUTS, _VARIATIONS, _LONGEST = 8, 12, 400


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
    """A leading count of the words or lines is kept."""
    rng, short = random.Random(0), [each for each in examples if 0 < len(each) <= _LONGEST]
    made = []
    for text in islice(cycle(short), _VARIATIONS):
        words, lines = text.split(), text.strip().split("\n")
        is_counted = len(words) > 2 and words[0] in (str(len(words) - 1), str(len(lines) - 1))
        kept = text.index(words[0]) + len(words[0]) if is_counted else 0
        made.append(text[:kept] + varied(text[kept:], rng))
    return made


def _kinds(text: str) -> set[str]:
    """Digits, letters, and each sign that it has."""
    return set(re.sub(r"\s", "", re.sub("[A-Za-z]", "a", re.sub("[0-9]", "0", text))))
