"""Runs a program and the Designer's references on the same inputs, and finds where they part."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..c.compare import output_matches
from ..c.program import Failure, Program, built
from ..c.reply import split_reply, split_thinking
from ..c.runner import Runner
from ..tasks.task import Case, Task
from ..text import clip, json_object
from ..transcripts.events import Comparison, Dispute
from .interpreter import Feeding, Interpreter, interpreter

_MOST_INPUTS, _LONGEST_INPUT = 8, 400
_Solution = Callable[[str], str | None]


class _Inputs(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    inputs: list[str] = Field(json_schema_extra={"minItems": 3, "maxItems": 5})


INPUTS_SCHEMA = _Inputs.model_json_schema()


def can_be_compared(task: Task) -> bool:
    """Whether a program for it only turns input into output, in a layout that its cases fix."""
    cases = [t for t in task.tests if isinstance(t, Case) and t.is_plain and t.match != "pattern"]
    return len(cases) == len(task.tests) and any(case.input.strip() for case in cases)


def python_in(reply: str) -> str:
    """The first block of Python, or nothing."""
    blocks = split_reply(reply).blocks
    return next((each.code for each in blocks if each.label in ("python", "py", "python3")), "")


def compare(
    at: int, program: str, task: Task, references: Sequence[str], inputs: str, runner: Runner
) -> Comparison:
    """`references` and `inputs` are replies. A dispute needs every reference on one side."""
    cases = [test for test in task.tests if isinstance(test, Case)]
    tried = _read_inputs(inputs) + [case.input for case in cases if not task.verifies]
    with interpreter() as python, built(program, task, runner) as ready:
        codes = dict.fromkeys(filter(None, map(python_in, references)))
        solutions = [found for code in codes if (found := _accepted(code, task, cases, python))]
        agreeing, disputes, compared = set(range(len(solutions))), list[Dispute](), 0
        for text in dict.fromkeys(tried) if ready else ():
            assert ready
            answers = {n: said for n, each in enumerate(solutions) if (said := each(text))}
            if solutions and not answers:
                continue  # Most likely the task rules this input out.
            printed, crashed = _outcome(ready, text)
            if printed is None and not crashed:
                continue
            compared += 1
            differing = [n for n in answers if crashed or not _same(cases[0], answers[n], printed)]
            agreeing -= set(differing)
            wanted = next(iter(answers.values()), "")
            is_united = all(_same(cases[0], wanted, other) for other in answers.values())
            if crashed or (answers and len(differing) == len(answers) and is_united):
                shown = {"expected": clip(wanted, 400), "printed": printed and clip(printed, 400)}
                disputes.append(Dispute(input=text, **shown))
    return Comparison(
        at=at,
        references=len(solutions),
        agreeing=len(agreeing),
        inputs=compared,
        dispute=min(disputes, key=lambda each: len(each.input), default=None),
    )


def _read_inputs(reply: str) -> list[str]:
    try:
        given = _Inputs.model_validate_json(json_object(split_thinking(reply)[0])).inputs
    except ValidationError:
        return []
    fit = (text for text in given if text.strip() and len(text) <= _LONGEST_INPUT)
    return [text.rstrip("\n") + "\n" for text in fit][:_MOST_INPUTS]


def _accepted(code: str, task: Task, cases: list[Case], python: Interpreter) -> _Solution | None:
    """A reference has to pass the user's tests. Where there are none, it has only to run."""
    for feeding in get_args(Feeding):
        solution = partial(python, code, feeding=feeding)
        outputs = ((case, solution(case.input)) for case in cases)
        if all(
            output is not None and (not task.verifies or output_matches(case, output))
            for case, output in outputs
        ):
            return solution
    return None


def _outcome(program: Program, text: str) -> tuple[str | None, bool]:
    """What it prints, and whether it crashed. Refusing an input, or a limit, shows nothing."""
    try:
        effects = program.run_case(Case(input=text, exit_code=0), hurry=True)
    except Failure as failure:
        return None, failure.verdict == "crash"
    return None if effects.status else effects.stdout, False


def _same(like: Case, wanted: str, given: str | None) -> bool:
    return output_matches(like, given or "", wanted)
