"""A problem as the Competitive Companion browser extension sends it."""

import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from ...errors import InputError, explain
from .kattis import CONTEST_CFLAGS, within_limits

COMPANION_ENDINGS = (".json", ".prob")


class _Sample(BaseModel):
    input: str
    output: str


class _Channel(BaseModel):
    type: str = ""
    file: str = Field(default="", alias="fileName")


class _Problem(BaseModel):
    name: str
    tests: list[_Sample]
    interactive: bool | None = None
    milliseconds: float | None = Field(default=None, alias="timeLimit", allow_inf_nan=False)
    megabytes: float | None = Field(default=None, alias="memoryLimit", allow_inf_nan=False)
    input: _Channel = _Channel()
    output: _Channel = _Channel()


def is_problem(text: str) -> bool:
    """Whether some JSON is meant as one."""
    return all(re.search(rf'"{key}"\s*:', text) for key in ("tests", "timeLimit"))


def read_problem(text: str, source: Path) -> dict[str, Any]:
    """A task's keys. The format has no statement, so `summary` is the problem's title."""
    try:
        problem = _Problem.model_validate_json(text)
    except ValidationError as error:
        raise InputError(
            f"{source}: not one problem from Competitive Companion: {explain(error)}"
        ) from error
    if problem.interactive:
        raise InputError(f"{source}: the problem is interactive, which pairwatch cannot judge.")
    if problem.input.type == "regex":
        raise InputError(f"{source}: its input is a file of no fixed name, which cannot be given.")
    cases = []
    for number, sample in enumerate(problem.tests, 1):
        given, wanted = (each.replace("\r\n", "\n") for each in (sample.input, sample.output))
        case: dict[str, Any] = {"name": f"sample-{number}", "match": "tokens"}
        reads, writes = (
            each.file if each.type == "file" else "" for each in (problem.input, problem.output)
        )
        case |= {"files": {reads: given}} if reads else {"input": given}
        cases.append(case | ({"output_files": {writes: wanted}} if writes else {"output": wanted}))
    limits = within_limits((problem.milliseconds or 0) / 1000, problem.megabytes)
    return {"summary": problem.name, "tests": cases, "cflags": CONTEST_CFLAGS} | limits
