"""Runs a program and the Designer's references on the same inputs, and finds where they differ."""

import re
import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from typing import get_args

from ..c.checking.compare import output_matches
from ..replies import split_thinking
from ..runners.runner import Runner
from ..tasks.program import Failure, Program, built
from ..tasks.task import Case, Task
from ..text import clip
from ..transcripts.events import Comparison, Dispute
from .inputs import proposed_inputs, variations
from .interpreter import InputLayout, Interpreter, interpreter

_FENCED = re.compile(r"```[^\n`]*\n(.*?)(?:```|\Z)", re.DOTALL)
_READS = re.compile(r"\binput\(|\bsys\.stdin\b")
_KEPT = 400  # Characters of an output, in a dispute.
_Solution = Callable[[str], str | None]


def can_be_compared(task: Task) -> bool:
    """Whether a program for it only turns input into output, in a layout that its cases fix."""
    cases = [t for t in task.tests if isinstance(t, Case) and t.is_plain and t.match != "pattern"]
    return len(cases) == len(task.tests) and any(case.input.strip() for case in cases)


def python_in(reply: str) -> str:
    """The reply's Python, fenced or not. Code that reads nothing could only recite an example."""
    answer = split_thinking(reply)[0]
    fenced = _FENCED.search(answer)
    code = textwrap.dedent(fenced[1] if fenced else answer)
    return code if _READS.search(code) and "#include" not in code else ""


def compare(
    at: int, program: str, task: Task, references: Sequence[str], inputs: str, runner: Runner
) -> Comparison:
    """`references` and `inputs` are replies. A dispute needs every reference on one side."""
    cases = [test for test in task.tests if isinstance(test, Case)]
    accepted, answers = _answers(references, inputs, task, cases)
    found = Comparison(at=at, references=accepted, agreeing=accepted, inputs=0)
    if not answers:
        return found
    with built(program, task, runner) as ready:
        outcomes = {text: _outcome(ready, text) for text in answers} if ready else {}
    differing = set[int]()
    for text, (printed, crashed) in sorted(outcomes.items(), key=lambda each: len(each[0])):
        if printed is None and not crashed:
            continue
        said = answers[text]
        against = {
            n for n, each in enumerate(said) if crashed or not _same(cases[0], each, printed)
        }
        differing |= against
        found.inputs += 1
        unanimous = len(against) == accepted > 0 and all(_same(cases[0], said[0], x) for x in said)
        if (crashed or unanimous) and not found.dispute:
            expected, printed = clip("".join(said[:1]), _KEPT), printed and clip(printed, _KEPT)
            found.dispute = Dispute(input=text, expected=expected, printed=printed)
    found.agreeing -= len(differing)
    return found


def _answers(
    references: Sequence[str], inputs: str, task: Task, cases: list[Case]
) -> tuple[int, dict[str, list[str]]]:
    """How many references count, and what they print for each input that none of them refuses."""
    examples = [case.input for case in cases if not case.hidden]
    tried = proposed_inputs(inputs, examples) if task.verifies else examples
    if not (codes := dict.fromkeys(filter(None, map(python_in, references)))):
        return 0, {text: [] for text in tried}
    with interpreter() as python:
        solutions = [found for code in codes if (found := _accepted(code, task, cases, python))]
        # A variation may break a rule of the task, which only a reference can show, by failing.
        tried = tried + variations(examples) * (bool(solutions) and task.verifies)
        said = {text: [solution(text) or "" for solution in solutions] for text in tried}
    return len(solutions), {text: outputs for text, outputs in said.items() if all(outputs)}


def _accepted(code: str, task: Task, cases: list[Case], python: Interpreter) -> _Solution | None:
    """A reference has to pass the user's tests. Where there are none, it has only to run."""
    for layout in get_args(InputLayout):
        solution = partial(python, code, layout=layout)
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
