"""A problem as the Competitive Companion browser extension sends it."""

import re
from typing import Any

from pydantic import BaseModel, Field

from ...errors import InputError, validating
from ...text import listed
from .bundle import PROBLEM_ENDINGS, Bundle
from .kattis import judged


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


def read(bundle: Bundle) -> dict[str, Any]:
    """The format has no statement, so `summary` is the problem's title."""
    names = [n for n in bundle.names if "/" not in n and n.lower().endswith(PROBLEM_ENDINGS)]
    if names != [bundle.path.name]:  # Among other files, only JSON that is meant as a problem.
        keys = (r'"tests"\s*:', r'"timeLimit"\s*:')
        names = [name for name in names if all(re.search(key, bundle.text(name)) for key in keys)]
    if len(names) > 1:
        raise InputError(f"{bundle.path}: name one of its problems: {listed(names)}.")
    if not names:
        return {}
    source = bundle.place(names[0])
    bundle.used.update(names)
    with validating(f"{source}: not one problem from Competitive Companion"):
        problem = _Problem.model_validate_json(bundle.text(names[0]))
    if problem.interactive:
        raise InputError(f"{source}: the problem is interactive, which pairwatch cannot judge.")
    if problem.input.type == "regex":
        raise InputError(f"{source}: its input is a file of no fixed name, which cannot be given.")
    channels, cases = (problem.input, problem.output), []
    reads, writes = (each.file if each.type == "file" else "" for each in channels)
    for number, sample in enumerate(problem.tests, 1):
        given, wanted = (each.replace("\r\n", "\n") for each in (sample.input, sample.output))
        case: dict[str, Any] = {"name": f"sample-{number}", "match": "tokens"}
        case |= {"files": {reads: given}} if reads else {"input": given}
        cases.append(case | ({"output_files": {writes: wanted}} if writes else {"output": wanted}))
    limits = judged((problem.milliseconds or 0) / 1000, problem.megabytes)
    return {"summary": problem.name, "tests": cases} | limits
