"""Compiles a program, runs a task's tests, and runs them again under the sanitizers."""

import re
from functools import lru_cache
from pathlib import Path

from ..tasks.loading import load_task
from ..tasks.task import Player, Task, Test
from .diagnostics import first_error
from .feedback import feedback_on
from .find import find_program
from .program import Program
from .results import CheckResult, TestResult
from .scratch import scratch_folder
from .testing import run_test
from .toolchain import Toolchain, find_toolchain

# An endless loop would otherwise cost its whole time limit once for every test.
MAX_TIMEOUTS = 2
SMOKE_TEST = "starts"


def check(
    text: str, task: Task | str | Path, *, sandbox: str | None = None, compiler: str | None = None
) -> CheckResult:
    """Test a C program, or the one in a model's reply."""
    return check_program(find_program(text), load_task(task), find_toolchain(sandbox, compiler))


@lru_cache(maxsize=1024)
def check_program(program: str | None, task: Task, toolchain: Toolchain) -> CheckResult:
    """Test a program. One that was tested before is not built again."""
    if program is None:
        return CheckResult(status="no_code", feedback="The reply holds no C program.")
    tests = task.tests if task.verifies else (Player(name=SMOKE_TEST, play=_starts), *task.tests)
    with scratch_folder() as folder:
        build = toolchain.build(program, folder)
        headers = _missing_headers(build.log)
        if not build.executable:
            feedback = first_error(build.log, program)
            return CheckResult(status="compile_error", feedback=feedback, missing_headers=headers)
        results = _run_all(tests, Program(program, build.executable, task, toolchain, False))
        notes: list[str] = []
        # A crash is run again too, because a sanitizer can name its line.
        if {result.verdict for result in results} <= {"passed", "crash"}:
            again, notes = _run_sanitized(tests, program, task, toolchain, folder)
            results = [_combined(*pair) for pair in zip(results, again or results, strict=True)]
    return CheckResult(
        status="passed" if all(result.verdict == "passed" for result in results) else "failed",
        tests=tuple(results),
        feedback=feedback_on(results),
        notes=tuple(notes),
        missing_headers=headers,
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
    tests: tuple[Test, ...], program: str, task: Task, toolchain: Toolchain, folder: Path
) -> tuple[list[TestResult], list[str]]:
    """The results, if the sanitizers work here, and any notes."""
    flags = toolchain.sanitizer_flags
    executable = toolchain.build(program, folder, flags).executable if flags else None
    if executable is None:
        return [], ["Memory errors were not looked for: the compiler has no sanitizers."]
    sanitized = Program(program, executable, task, toolchain, True)
    results = _run_all(tests, sanitized)
    notes = [
        f"Memory errors were not looked for in {result.name}: {result.verdict} with sanitizers."
        for result in results
        if result.verdict not in ("passed", "sanitizer", "wrong_output", "crash")
    ]
    if sanitized.unfreed_bytes:
        notes.append(f"Leak: {sanitized.unfreed_bytes} bytes were never freed.")
    return results, notes


def _combined(plain: TestResult, sanitized: TestResult) -> TestResult:
    if plain.verdict == "crash" and sanitized.verdict == "sanitizer":
        return sanitized.model_copy(update={"verdict": "crash"})
    if plain.verdict == "passed" and sanitized.verdict == "wrong_output":
        detail = (
            f"The program seems to use a variable before giving it a value.\n{sanitized.detail}"
        )
        return sanitized.model_copy(update={"verdict": "sanitizer", "detail": detail})
    # Limits are judged on the plain build: a sanitizer needs more of everything.
    return sanitized if sanitized.verdict == "sanitizer" else plain


def _missing_headers(log: str) -> tuple[str, ...]:
    """The headers that the compiler itself suggests including."""
    notes = "\n".join(re.findall(r"note: .*include.*", log))
    return tuple(dict.fromkeys(re.findall(r"<([\w/]+\.h)>", notes)))
