"""Compiles a program, runs a task's tests, and runs them again under the sanitizers."""

from functools import lru_cache
from pathlib import Path

from ...bytes_as_text import as_bytes
from ...results import SMOKE_TEST, CheckResult, TestResult
from ...runners.choosing import find_runner
from ...runners.diagnostics import first_error, missing_headers, warnings
from ...runners.runner import Runner
from ...scratch import scratch_folder
from ...tasks.loading import load_task
from ...tasks.program import Program
from ...tasks.task import Player, Task, Test
from ...workspace.find import find_program
from .cases import run_test
from .constant import ignores_its_input
from .feedback import feedback_on

# An endless loop would otherwise cost its whole time limit once for every test.
MAX_TIMEOUTS = 2

_CONSTANT = "the program prints the same whatever its input is."


def check(
    text: str, task: Task | str | Path, *, sandbox: str | None = None, compiler: str | None = None
) -> CheckResult:
    """Test a C program, or the one in a model's reply."""
    return check_program(find_program(text), load_task(task), find_runner(sandbox, compiler))


def check_program(program: str | None, task: Task, runner: Runner) -> CheckResult:
    """Test a program. One that was tested before is not built again, unless it ran out of time."""
    if program is None:
        return CheckResult(status="no_code", feedback="The reply holds no C program.")
    remembered = known_results(program, task, runner)
    if remembered:
        return remembered[0]
    with scratch_folder() as folder:
        build = runner.build({"program.c": as_bytes(program)}, folder, cflags=task.cflags)
        if build.executable:
            result = _tested(program, build.executable, task, runner)
        else:
            result = CheckResult(status="compile_error", feedback=first_error(build.log, program))
    said = {"missing_headers": missing_headers(build.log), "warnings": warnings(build.log, program)}
    result = result.model_copy(update=said)
    result = result.model_copy(update={"feedback": feedback_on(result)})
    if not build.stopped and all(test.verdict != "timeout" for test in result.tests):
        remembered.append(result)
    return result


@lru_cache(maxsize=1024)
def known_results(program: str, task: Task, runner: Runner) -> list[CheckResult]:
    """A cache slot, which the caller fills only with a result that a rerun would repeat."""
    return []


def _tested(program: str, executable: Path, task: Task, runner: Runner) -> CheckResult:
    tests = task.tests if task.verifies else (Player(name=SMOKE_TEST, play=_starts), *task.tests)
    plain = Program(program, executable, task, runner, False)
    results, notes = _run_all(tests, plain), list[str]()
    # A crash is run again too, because a sanitizer can name its line.
    if task.sanitizers and {result.verdict for result in results} <= {"passed", "crash"}:
        again, notes = _run_sanitized(tests, program, task, runner)
        results = [_combined(*pair) for pair in zip(results, again or results, strict=True)]
        notes += [
            f"Memory errors were not looked for in {each.name}: it broke a limit with sanitizers."
            for each, result in zip(again, results, strict=False)
            if each.verdict != result.verdict == "passed"
        ]
    passes = all(result.verdict == "passed" for result in results)
    doubt = _CONSTANT if passes and ignores_its_input(program, plain, task, runner) else ""
    return CheckResult(
        status="passed" if passes else "failed",
        tests=tuple(results),
        notes=tuple(notes),
        doubt=doubt,
    )


def _starts(program: Program) -> None:
    """Without the user's tests, a program has only to reach its first read or its end."""
    with program.start():
        pass


def _run_all(tests: tuple[Test, ...], program: Program) -> list[TestResult]:
    results: list[TestResult] = []
    for test in tests:
        if sum(result.verdict == "timeout" for result in results) < MAX_TIMEOUTS:
            results.append(run_test(test, program))
        else:
            detail = f"Not run, since {MAX_TIMEOUTS} tests had timed out."
            results.append(
                TestResult(name=test.name, hidden=test.hidden, verdict="timeout", detail=detail)
            )
    return results


def _run_sanitized(
    tests: tuple[Test, ...], program: str, task: Task, runner: Runner
) -> tuple[list[TestResult], list[str]]:
    """The results, if the sanitizers work here, and any notes."""
    with scratch_folder() as folder:
        executable = runner.build(
            {"program.c": as_bytes(program)}, folder, True, task.cflags
        ).executable
        if executable is None:
            return [], ["Memory errors were not looked for: the compiler has no sanitizers."]
        sanitized = Program(program, executable, task, runner, True)
        results = _run_all(tests, sanitized)
    leaked = sanitized.unfreed_bytes
    return results, [f"Leak: {leaked} bytes were never freed."] * bool(leaked)


def _combined(plain: TestResult, sanitized: TestResult) -> TestResult:
    if plain.verdict == "crash" and sanitized.verdict == "sanitizer":
        return sanitized.model_copy(update={"verdict": "crash"})
    if plain.verdict == "passed" and sanitized.verdict == "wrong_output":
        detail = (
            f"The program seems to use a variable before giving it a value.\n{sanitized.detail}"
        )
        return sanitized.model_copy(update={"verdict": "sanitizer", "detail": detail})
    # Limits are judged on the plain build: a sanitizer needs more of everything, stack included.
    is_fault = sanitized.verdict == "sanitizer" and "error: stack-overflow" not in sanitized.detail
    return sanitized if is_fault else plain
