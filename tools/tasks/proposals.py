"""Tests that a Designer proposes for a task that has none."""

from pydantic import BaseModel, Field, ValidationError

from ..replies import split_thinking
from ..text import json_object
from .task import Case

_MOST = 3


class _Proposal(BaseModel, coerce_numbers_to_str=True):
    input: str
    output: str


class _Proposals(BaseModel):
    tests: list[_Proposal] = Field(json_schema_extra={"minItems": 1, "maxItems": _MOST})


PROPOSAL_SCHEMA = _Proposals.model_json_schema()


def read_proposals(reply: str) -> list[Case]:
    """The cases in a reply, one for each input; none if it is malformed."""
    try:
        tests = _Proposals.model_validate_json(json_object(split_thinking(reply)[0])).tests
    except ValidationError:
        return []
    outputs = {test.input: test.output for test in tests[:_MOST]}
    return [Case(input=given, output=wanted, match="tokens") for given, wanted in outputs.items()]
