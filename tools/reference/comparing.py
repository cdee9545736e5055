"""Runs a program and the Designer's references on the same inputs, and finds where they part."""

import re
import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from typing import get_args

from ..c.compare import output_matches
from ..c.program import Failure, Program, built
from ..c.reply import split_thinking
from ..c.runner import Runner
from ..tasks.task import Case, Task
from ..text import clip
from ..transcripts.events import Comparison, Dispute
from .inputs import proposed_inputs, variations
from .interpreter import Feeding, Interpreter, interpreter

_FENCED = re.compile(r"```[^\n`]*\n(.*?)(?:```|\Z)", re.DOTALL)
_READS = re.compile(r"\binput\(|\bsys\.stdin\b")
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
    examples = [case.input for case in cases if not case.hidden]
    tried = proposed_inputs(inputs, examples) if task.verifies else examples
    with interpreter() as python, built(program, task, runner) as ready:
        codes = dict.fromkeys(filter(None, map(python_in, references)))
        solutions = [found for code in codes if (found := _accepted(code, task, cases, python))]
        # A variation may break a rule of the task, which only a reference can show by failing.
        tried = tried + variations(examples) * (bool(solutions) and task.verifies)
        agreeing, disputes, compared = set(range(len(solutions))), list[Dispute](), 0
        for text in dict.fromkeys(tried) if ready else ():
            assert ready
            answers = {n: said for n, each in enumerate(solutions) if (said := each(text))}
            if len(answers) < len(solutions):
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
