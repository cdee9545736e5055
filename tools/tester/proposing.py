"""More cases for a task: those that independent solutions agree on, and wrong programs fail."""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import count

from ..c.checking.checker import check_program
from ..errors import InputError
from ..runners.runner import Runner
from ..syntax.lexer import tokens
from ..tasks.program import Source
from ..tasks.task import Case, Task
from .comparing import Material
from .inputs import can_be_compared, has_one_answer, input_space, likely_inputs
from .solutions import Outcome, Sandboxes, fingerprint, groups, loosest_case

_MADE, _GENERATED = 50, 60
_LONGEST_INPUT = 20_000
# Where a second answer comes nearer than this to the first, the statement may be unclear.
_LEAD = 1.5


@dataclass(frozen=True)
class Proposal:
    """`catches` names the programs that pass the user's tests and fail this case."""

    case: Case
    agreeing: int
    catches: list[str]


def refuse_unsuitable(task: Task) -> None:
    if not (task.verifies and can_be_compared(task)):
        raise InputError(
            f"{task.name}: cases can be proposed only for a task with tests of your own, "
            "each of which gives a plain input and its output."
        )
    if not has_one_answer(task):
        raise InputError(f"{task.name}: allows several answers, so solutions cannot be compared.")


def propose(
    task: Task,
    programs: Mapping[str, Source],
    material: Material,
    runner: Runner,
    most: int,
) -> list[Proposal]:
    """The fewest cases that catch every program that can be caught, or else a spread of sizes."""
    refuse_unsuitable(task)
    space = input_space(task)
    made = [*space.made(_MADE), *likely_inputs(task, _MADE // 2)]
    with Sandboxes(task, runner) as sandboxes:
        generated = map(space.admitted, sandboxes.generated(material.generator, _GENERATED))
        fresh = (each for each in (*made, *generated) if each and each.strip())
        inputs = {e: None for e in fresh if len(e) < _LONGEST_INPUT and not space.is_example(e)}
        inputs = sorted(inputs, key=len)
        references = [[*map(each, inputs)] for each in sandboxes.references(material.references)]

    def outcomes(source: Source) -> list[Outcome] | None:
        if check_program(source, task, runner).status != "passed":
            return None
        with Sandboxes(task, runner) as own:
            return [*map(own.program(source), inputs)]

    sources = [*dict.fromkeys(programs.values())]
    with ThreadPoolExecutor() as pool:
        ran = {
            s: got
            for s, got in zip(sources, pool.map(outcomes, sources), strict=True)
            if got is not None
        }
    votes = {fingerprint(source): got for source, got in ran.items()}.values()
    # Right answers to an easy exercise differ in little but their names.
    heads = {(*tokens(s),) if isinstance(s, str) else s: got for s, got in ran.items()}.values()
    if len(votes) + len(references) < 2:
        raise InputError(
            f"Two independent solutions have to pass the task's tests, and {len(votes)} of the "
            f"programs and {len(references)} of the Designer's do. Give one that is right."
        )
    found, like = [], loosest_case(task)
    for at, text in enumerate(inputs):
        if not (agreed := _agreed(task, [e[at] for e in votes], [e[at] for e in references])):
            continue
        commonest = groups(task, (e[at].output for e in (*heads, *references)), exactly=True)
        if agreed[0] in commonest[0] and space.is_valid(text, agreed[:1]):
            failing = {source for source in ran if _fails(task, ran[source][at], agreed[0])}
            case = like.model_copy(update={"input": text, "output": agreed[0], "hidden": False})
            catches = [name for name, source in programs.items() if source in failing]
            found.append(Proposal(case, len(agreed), catches))
    chosen = _fewest(found, most) or found[:: -math.ceil(len(found) / most) or 1]
    taken = {test.name for test in task.tests}
    names = (name for number in count(1) if (name := f"proposed-{number}") not in taken)
    return [
        replace(each, case=each.case.model_copy(update={"name": next(names)})) for each in chosen
    ]


def _agreed(task: Task, programs: list[Outcome], references: list[Outcome]) -> list[str]:
    """The outputs of the solutions that agree, if their lead is clear and rests on no rounding."""
    outputs = [each.output for each in (*programs, *references)]
    first, second, *_ = *groups(task, outputs, exactly=True), [], []
    if len(first) < max(2, _LEAD * len(second)) or len(first) < len(groups(task, outputs)[0]):
        return []
    # Many programs may share a fault, and outvote the references.
    against = [each.output for each in references if _fails(task, each, first[0])]
    is_contested = any(len(group) > 1 for group in groups(task, against))
    return [] if is_contested or not all(e.is_whole for e in (*programs, *references)) else first


def _fails(task: Task, outcome: Outcome, expected: str) -> bool:
    return bool(outcome.fault) or len(groups(task, [expected, outcome.output], exactly=True)) > 1


def _fewest(found: list[Proposal], most: int) -> list[Proposal]:
    """Each time the case that catches the most programs not yet caught; of equals, the shortest."""
    chosen, caught = list[Proposal](), set[str]()
    while found and len(chosen) < most:
        best = max(found, key=lambda each: len(set(each.catches) - caught))
        if caught.issuperset(best.catches):
            break
        chosen.append(best)
        caught.update(best.catches)
    return chosen
