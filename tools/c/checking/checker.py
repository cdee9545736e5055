"""Compiles a program, runs a task's tests, and runs them again under the sanitizers."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import islice
from pathlib import Path

from ....prompts.templates import render
from ...results import SMOKE_TEST, CheckResult, Evidence, TestResult
from ...runners.choosing import find_runner
from ...runners.diagnostics import MAX_WARNINGS, build_error, missing_headers, warnings
from ...runners.runner import Runner
from ...scratch import scratch_folder
from ...tasks.loading import load_task
from ...tasks.program import Program, Source, built, files_of
from ...tasks.task import Player, Task, Test
from ...text import clip
from ...workspace.workspace import Workspace
from ..find import find_program
from .cases import run_test
from .constant import ignores_its_input

# An endless loop would otherwise cost its whole time limit once for every test.
MAX_TIMEOUTS = 2

UNSET = "The program seems to use a variable before giving it a value."
_CONSTANT = "the program prints the same whatever its input is."


def check(
    text: str, task: Task | str | Path, *, sandbox: str | None = None, compiler: str | None = None
) -> CheckResult:
    """Test a C program, or the one in a model's reply."""
    return check_program(find_program(text), load_task(task), find_runner(sandbox, compiler))


def check_program(
    program: Source | None, task: Task, runner: Runner, *, thorough: bool = False
) -> CheckResult:
    """A program that was tested before is not built again, unless it ran out of time.

    A `thorough` check, as a mark needs, spares no test and no sanitizer once the outcome is plain.
    """
    if program is None:
        return CheckResult(status="no_code", feedback="The reply holds no C program.")
    remembered = known_results(program, task, runner, thorough)
    if remembered:
        return remembered[0]
    files = Workspace(files_of(program, task))
    with scratch_folder() as folder:
        build = runner.build(files.files, folder, cflags=task.cflags)
        if build.executable:
            result = _tested(program, build.executable, task, runner, thorough)
        else:
            error = build_error(build.log, files) or _other_error(build.log)
            result = CheckResult(status="compile_error", build_error=error, feedback=str(error))
    warned = tuple(map(str, islice(warnings(build.log, files), MAX_WARNINGS)))
    said = {"missing_headers": missing_headers(build.log), "warnings": warned}
    result = result.model_copy(update=said)
    result = result.model_copy(update={"feedback": feedback_on(result)})
    if not build.stopped and all(test.verdict != "timeout" for test in result.tests):
        remembered.append(result)
    return result


def feedback_on(result: CheckResult, prompts: Mapping[str, str] | None = None) -> str:
    """The first visible failure, or else a hidden one without its input; then any warnings."""
    if result.doubt == _CONSTANT:
        return render("feedback_constant", prompts)
    failed = [test for test in result.tests if test.verdict != "passed"]
    failure = min(failed, key=lambda test: test.hidden, default=None)
    if failure is None or (result.feedback and not failure.hidden):
        return result.feedback
    told = failure.detail
    if failure.hidden:
        line = failure.evidence.where if failure.evidence else ""
        fault = "memory error or undefined behaviour" if line else failure.verdict.replace("_", " ")
        told = render("feedback_hidden", prompts, fault=fault, line=line)
    return "\n".join([told, *result.warnings])


@lru_cache(maxsize=1024)
def known_results(program: Source, task: Task, runner: Runner, thorough: bool) -> list[CheckResult]:
    """A cache slot, which the caller fills only with a result that a rerun would repeat."""
    return []


def _other_error(log: str) -> Evidence:
    lines = [line for line in log.splitlines() if "error" in line or "memory" in line]
    return Evidence(message=f"Compile error: {clip(lines[0] if lines else log.strip(), 240)}")


def _tested(
    program: Source, executable: Path, task: Task, runner: Runner, thorough: bool
) -> CheckResult:
    tests = task.tests if task.verifies else (Player(name=SMOKE_TEST, play=_starts), *task.tests)
    plain = Program(program, executable, task, runner, False)
    results, notes, leak = _run_all(tests, plain, thorough), list[str](), None
    # A crash is run again too, because a sanitizer can name its line.
    if task.sanitizers and (thorough or {each.verdict for each in results} <= {"passed", "crash"}):
        with built(program, task, runner, sanitized=True) as sanitized:
            if sanitized:
                results, notes = _with_sanitizers(tests, results, sanitized, thorough)
                leak = sanitized.leak
            else:
                notes = ["Memory errors were not looked for: it does not build with sanitizers."]
    passes = all(result.verdict == "passed" for result in results)
    return CheckResult(
        status="passed" if passes else "failed",
        tests=tuple(results),
        leak=leak,
        notes=(*notes, str(leak)) if leak else tuple(notes),
        doubt=_CONSTANT if passes and ignores_its_input(program, plain, task, runner) else "",
    )


def _starts(program: Program) -> None:
    """Without the user's tests, a program has only to reach its first read or its end."""
    with program.start():
        pass


def _run_all(tests: tuple[Test, ...], program: Program, thorough: bool) -> list[TestResult]:
    results: list[TestResult] = []
    for test in tests:
        if thorough or sum(result.verdict == "timeout" for result in results) < MAX_TIMEOUTS:
            results.append(run_test(test, program))
        else:
            why = Evidence(message=f"Not run, since {MAX_TIMEOUTS} tests had timed out.")
            about = {"name": test.name, "hidden": test.hidden}
            results.append(TestResult(**about, verdict="timeout", evidence=why))
    return results


def _with_sanitizers(
    tests: tuple[Test, ...], results: list[TestResult], program: Program, thorough: bool
) -> tuple[list[TestResult], list[str]]:
    """The results once the tests that ran to an end have run again, and any notes."""
    ended = {each.name for each in results if each.verdict in ("passed", "crash", "wrong_output")}
    repeated = tuple(test for test in tests if test.name in ended)
    again = {result.name: result for result in _run_all(repeated, program, thorough)}
    results = [_combined(each, again.get(each.name, each)) for each in results]
    return results, [
        f"Memory errors were not looked for in {each.name}: it broke a limit with sanitizers."
        for each in results
        if again.get(each.name, each).verdict != each.verdict == "passed"
    ]


def _combined(plain: TestResult, sanitized: TestResult) -> TestResult:
    if not (evidence := sanitized.evidence):
        return plain
    if plain.verdict == "crash" and sanitized.verdict == "sanitizer":
        return sanitized.model_copy(update={"verdict": "crash"})
    if plain.verdict == "passed" and sanitized.verdict == "wrong_output":
        message = f"{UNSET}\n{evidence.message}".strip()
        evidence = evidence.model_copy(update={"message": message})
        return sanitized.model_copy(update={"verdict": "sanitizer", "evidence": evidence})
    # Limits are judged on the plain build: a sanitizer needs more of everything, stack included.
    if sanitized.verdict != "sanitizer" or "stack-overflow" in evidence.message:
        return plain
    if not plain.evidence:
        return sanitized
    # The finding may well be why the output is wrong.
    message = f"{evidence.message}\n{plain.evidence.message}".strip()
    cause = {"message": message, "place": evidence.place, "stacks": evidence.stacks}
    return plain.model_copy(update={"evidence": plain.evidence.model_copy(update=cause)})
