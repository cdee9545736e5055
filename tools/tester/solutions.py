"""Programs in C and the Designer's code, each as a function from an input to what it does."""

import builtins
import hashlib
import json
import re
import textwrap
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import cache, cached_property, lru_cache, partial
from itertools import pairwise
from keyword import kwlist
from typing import Literal, NamedTuple, get_args

from ..c.checking.checker import UNSET, check_program
from ..c.checking.compare import output_matches
from ..c.integers import exceeds_an_int, reads_only_ints
from ..replies import split_thinking
from ..runners.runner import Runner
from ..syntax.lexer import tokens
from ..tasks.program import DEFAULT_CLOCK, Failure, Program, Source, built
from ..tasks.task import Case, Task
from ..text import json_object
from .branches import MARK, marking_its_branches
from .inputs import has_one_answer, input_space
from .interpreter import InputLayout, Interpreter, interpreter
from .literals import reading_its_input

_FENCED = re.compile(r"```[^\n`]*\n(.*?)(?:```|\Z)", re.DOTALL)
_READS = re.compile(r"\binput\(|\bstdin\b|\bopen\(0\)")
_PRINTS = re.compile(r"\b(?:print|puts|putchar|write)f?\(")
_TOO_LARGE = "The program reads with %d a number that is too large for an int."
_LONGEST_OUTPUT = 20_000
# Whatever a run takes beyond the first of these comes out of the second. Slow code thus gets few
# inputs, and quick code gets them all, even on a busy machine.
_QUICK_SECONDS, _SPARE_SECONDS = 0.2, 1.5
_TYPES = {"int", "long", "short", "char", "float", "double", "unsigned", "bool", "void"}
_PYTHON_TOKEN = re.compile(r"""#.*|"[^"\n{]*"|'[^'\n{]*'|\.?\w+|\S""")
_PYTHONS_NAMES = {*kwlist, *dir(builtins)}


class Outcome(NamedTuple):
    """With neither `output` nor `fault`, it was not given the input, or was Python and raised."""

    output: str | None = None
    fault: Literal["", "crash", "timeout", "exit", "flood"] = ""
    report: str = ""  # Of the fault.
    is_whole: bool = True  # Else `output` is the start of a long one, and its hash.

    @property
    def is_slow(self) -> bool:
        return self.fault in ("timeout", "flood")


class Solution:
    """Runs each input once, until it has used its spare time."""

    python = ""  # Its code, if it is in that language.

    def __init__(
        self,
        run: Callable[[str], Outcome],
        known: dict[str, Outcome],
        prepare: Callable[[], object] = object,
    ) -> None:
        self._prepare = prepare  # A build, which does not count as running.
        self._run, self._known, self._spare = run, known, _SPARE_SECONDS

    def __call__(self, text: str) -> Outcome:
        if text in self._known:
            return self._known[text]
        if self._spare < 0:
            return Outcome()
        self._prepare()
        start, outcome = time.monotonic(), self._run(text)
        self._spare -= max(time.monotonic() - start - _QUICK_SECONDS, 0)
        if len(output := outcome.output or "") > _LONGEST_OUTPUT:
            digest = hashlib.sha256(" ".join(output.split()).encode()).hexdigest()
            outcome = Outcome(f"{' '.join(output.split()[:100])} ... {digest}", is_whole=False)
        self._known[text] = outcome
        return outcome

    def takes_every_branch(self, inputs: Iterable[str]) -> bool:
        """Whether these are known to take each of its branches. Only Python can tell."""
        return False


class _Python(Solution):
    def __init__(self, code: str, interpret: Interpreter) -> None:
        super().__init__(lambda text: Outcome(interpret(code, text) or None), {})
        self.python, self._interpret = code, interpret

    def takes_every_branch(self, inputs: Iterable[str]) -> bool:
        try:
            code, missed = marking_its_branches(self.python)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
        for text in inputs:
            if missed and self(text).output:
                missed.difference_update(MARK.findall(self._interpret(code, text) or ""))
        return not missed


class Sandboxes(ExitStack):
    """Holds the builds and the interpreter for one task. Each is made when it is first needed."""

    def __init__(self, task: Task, runner: Runner) -> None:
        super().__init__()
        self._task, self._runner = task, runner
        self._reference = cache(self._tested)

    def program(self, source: Source) -> Solution:
        """As `check` does it: plainly, and then under the sanitizers."""
        task = self._task

        @cache
        def builds() -> tuple[Program | None, Program | None]:
            sanitized = self._build(source, True) if task.sanitizers else None
            return self._build(source, False), sanitized

        def run(text: str) -> Outcome:
            if isinstance(source, str) and exceeds_an_int(text) and reads_only_ints(source):
                return Outcome(None, "crash", _TOO_LARGE)  # No sanitizer watches `scanf`.
            # Even after a timeout, since a write past an array may have reset a loop's counter.
            plain, sanitized = (_outcome(each, text) for each in builds())
            # A sanitizer needs more stack and more time than the program itself does.
            if sanitized.fault == "crash" and "stack-overflow" not in sanitized.report:
                return sanitized
            is_unsteady = len(groups(task, [plain.output, sanitized.output])) > 1
            return Outcome(None, "crash", UNSET) if is_unsteady and has_one_answer(task) else plain

        return Solution(run, _known_outcomes(source, task, self._runner), builds)

    def references(self, replies: Iterable[str], but: str = "") -> list[Solution]:
        """Those that pass the user's tests. Where there are none, one has only to run."""
        codes = {_fingerprint_of_a_reference(code): code for code in map(code_in, replies)}
        codes.pop(_fingerprint_of_a_reference(code_in(but)), None)
        return [found for code in codes.values() if (found := self._reference(code))]

    def generated(self, reply: str, number: int) -> list[str]:
        """What a generator prints with each of so many seeds. A list in JSON is taken as it is."""
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            return [*map(str, json.loads(json_object(split_thinking(reply)[0]))["inputs"])]
        code = code_in(reply)
        # Its own seed would give the same input every time.
        unseeded = re.sub(r"\brandom\.seed\(", "str(", code)
        program = self._build(code, False) if "#include" in code else None

        def run(seed: str) -> Outcome:
            if program:
                return _outcome(program, "", DEFAULT_CLOCK + int(seed))
            return Outcome(self._python(f"random.seed({seed})\n{unseeded}", "", "lines"))

        made = map(Solution(run, {}), map(str, range(number if code else 0)))
        return [*dict.fromkeys(each.output for each in made if each.output and each.is_whole)]

    @cached_property
    def _python(self) -> Interpreter:
        return self.enter_context(interpreter())

    def _build(self, source: Source, sanitized: bool) -> Program | None:
        # Only a plain build is judged by its time.
        limits = {"output_mb": 1, "cpu_seconds": 1 if sanitized else self._task.cpu_seconds}
        task = self._task.model_copy(update=limits)
        return self.enter_context(built(source, task, self._runner, sanitized))

    def _tested(self, code: str) -> Solution | None:
        task = self._task
        if "#include" in code:
            passes = check_program(code, task, self._runner).trusted
            return self.program(code) if passes else None
        if not _READS.search(code):  # As it is, it could only recite an example.
            code = reading_its_input(code, "".join(input_space(task).examples[:1]))
        for layout in get_args(InputLayout) if code else ():
            run = partial(self._python, layout=layout)
            outputs = ((e, run(code, e.input)) for e in task.tests if isinstance(e, Case))
            if all(
                output is not None and (not task.verifies or output_matches(case, output))
                for case, output in outputs
            ):
                return _Python(code, run)
        return None


def code_in(reply: str) -> str:
    """What the reply has in a fence, or else all of it, if it prints anything."""
    answer = split_thinking(reply)[0]
    if fenced := _FENCED.findall(answer):  # An example may be quoted first.
        return textwrap.dedent(next(filter(_PRINTS.search, fenced), fenced[0]))
    return textwrap.dedent(answer) if _PRINTS.search(answer) else ""


def has_whole_code(reply: str) -> bool:
    closed = split_thinking(reply)[0].split("```")[1:-1:2]
    return any(_PRINTS.search(each) or '"inputs"' in each for each in closed)


def fingerprint(source: Source) -> object:
    """The same code with other comments, layout or names is no second opinion."""
    if not isinstance(source, str):
        return source
    words, numbers = tokens(source), dict[str, int]()
    declared = {*filter(str.isidentifier, (b for a, b in pairwise(words) if a in _TYPES))} - _TYPES
    return tuple(numbers.setdefault(w, len(numbers)) if w in declared else w for w in words)


def groups(task: Task, outputs: Iterable[str | None], exactly: bool = False) -> list[list[str]]:
    """Outputs that the task would take for each other, the largest group first.

    Unless `exactly`, decimals may be a last digit apart, as `float` and `double` make them.
    """
    like = loosest_case(task)
    if not exactly and (places := decimal_places(task)):
        slack = {"absolute_tolerance": 1.5 / 10**places, "relative_tolerance": 1e-5}
        like = like.model_copy(update=slack)
    found: list[list[str]] = []
    for output in (each for each in outputs if each is not None):
        if group := next((each for each in found if output_matches(like, output, each[0])), None):
            group.append(output)
        else:
            found.append([output])
    return sorted(found, key=len, reverse=True)


def decimal_places(task: Task) -> int:
    """The fewest that an example prints. 0 if the task has a tolerance of its own."""
    case = loosest_case(task)
    places = [] if case.has_tolerance else re.findall(r"\d\.(\d+)", case.output)
    return min(map(len, places), default=0)


def loosest_case(task: Task) -> Case:
    """Its way of matching is that of further cases."""
    cases = (test for test in task.tests if isinstance(test, Case))
    return max(cases, key=lambda case: case.has_tolerance)


def _fingerprint_of_a_reference(code: str) -> object:
    if "#include" in code:
        return fingerprint(code)
    words = [each for each in _PYTHON_TOKEN.findall(code) if not each.startswith("#")]
    own, numbers = {*filter(str.isidentifier, words)} - _PYTHONS_NAMES, dict[str, int]()
    return tuple(numbers.setdefault(w, len(numbers)) if w in own else w for w in words)


@lru_cache(maxsize=32)
def _known_outcomes(source: Source, task: Task, runner: Runner) -> dict[str, Outcome]:
    """A run compares the same programs again whenever it has a new reference or draft."""
    return {}


def _outcome(program: Program | None, text: str, clock: int = DEFAULT_CLOCK) -> Outcome:
    if program is None:
        return Outcome()
    try:
        # Looking for leaks would take most of the time, and the user's own tests do it.
        case = Case(input=text, exit_code=0)
        effects = program.run_case(case, clock=clock, hurry=True, leaks=False)
    except Failure as failure:
        if failure.verdict in ("crash", "sanitizer"):
            return Outcome(fault="crash", report=str(failure))
        is_flood = failure.verdict == "output_limit"
        return Outcome(None, "flood" if is_flood else "timeout", str(failure))
    if effects.status:
        return Outcome(None, "exit", f"The program exited with status {effects.status}.")
    return Outcome(effects.stdout)
