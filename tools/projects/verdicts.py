"""Makes a result of one run of a test command, and tells when its tests cannot run at all."""

import re
from collections.abc import Sequence
from itertools import accumulate

from ..results import CheckResult, TestResult, TestVerdict
from ..runners.command import CommandRun
from ..runners.diagnostics import line_at
from ..text import clip
from ..workspace.files import File
from .reports import Report, Reported

# Stands for the tests where the command names none, or fails with none that has failed.
WHOLE_COMMAND = "the test command"

_COMPILE_ERROR = re.compile(
    r"^([^\n:]+\.(?:[chyl]|inc|def)):(\d{1,9}):(?:\d+:)? (?:fatal )?error: (.*)", re.M
)
_LINK_ERROR = re.compile(r"(?:undefined (?:reference to|symbol:)|multiple definition of) .*")
_FAULT_WORDS = re.compile(
    r"fail|error|assert|expect|not ok|fault|abort|exception|^ *#\d+ .* in ", re.IGNORECASE
)
_NOISE = re.compile(
    r"^\s*$|^g?make(?:\[\d+\])?: |^\S*(?:cc|clang) .*\.[co]\b|^\./\S+$|^\[ *\d+%\]"
    r"|:PASS$|^-+$|^FAIL$|^\d+ Tests \d+ Failures"
)
_CRASH = re.compile(r"Segmentation fault|SegFault|Aborted|Bus error|Floating point exception")
# A test that asks for what has yet to be written fails to build in one of these ways.
_UNWRITTEN = re.compile(
    r"implicit|undeclared|unknown type|no member|incomplete type|undefined|arguments to"
    r"|storage size"
)
_NO_HEADER = re.compile(r"No such file|file not found")
# Only what a shell or a build tool says counts: a failing test may print anything.
_NO_TOOL = re.compile(
    r"^(?:\S*: (?:line )?\d+: .*(?:not found|Permission denied|Syntax error|can't cd|cannot open)"
    r"|g?make\S*: .*(?:No rule to make|No targets|No such file|Permission denied|Error 12[67]$)"
    r"|\S+:\d+: \*\*\* |\S*(?:cc1?|clang): (?:fatal )?error: (?!linker)|\S*ld: cannot find"
    r"|CMake Error|No tests were found|No test configuration file).*",
    re.MULTILINE,
)
_MAX_FAILURES, _MAX_LINES, _LINE_LENGTH = 3, 8, 240
# Later failures often follow from the first, and a model has to read them all.
_FEEDBACK_CHARACTERS = 500
# By the last word of `CommandRun.stopped`.
_LIMITS: dict[str, TestVerdict] = {
    "seconds": "timeout",
    "output": "output_limit",
    "disk": "output_limit",
}


def without_colours(output: str) -> str:
    """What a person would read."""
    return re.sub(r"\x1b\[[\d;]*[A-Za-z]|\r", "", output)


def result_of(
    run: CommandRun, report: Report, expected: Sequence[str], files: Sequence[File]
) -> CheckResult:
    """`expected` names the tests that ran before. With fewer than those, nothing is a pass."""
    ran = [test for test in report.tests if test.state != "skipped"]
    broken = run.status and not run.stopped and _build_error(run.output, files)
    if broken and not ran:
        return CheckResult(status="compile_error", feedback=broken)
    tests = [_result(test) for test in ran]
    names = {test.name for test in ran}
    # Counted, since a name may hold values that change with the result.
    missing = [name for name in expected if name not in names][: max(0, len(expected) - len(ran))]
    has_failure = any(test.verdict != "passed" for test in tests)
    verdict, detail = _overall_fault(run, report, has_failure, broken or "")
    if missing and not detail and not has_failure:
        verdict = "wrong_output"
        detail = f"These tests no longer ran: {clip(', '.join(missing), 200)}."
    if detail or not tests:
        tests.append(TestResult(name=WHOLE_COMMAND, verdict=verdict, detail=detail))
    details = [test.detail for test in tests if test.verdict != "passed"]
    sizes = accumulate(map(len, details[:_MAX_FAILURES]))
    told = details[: max(1, sum(size <= _FEEDBACK_CHARACTERS for size in sizes))]
    told += [detail] * (bool(detail) and detail not in told)
    tests += (TestResult(name=n, verdict="wrong_output", detail="It did not run.") for n in missing)
    status = "failed" if details else "passed"
    return CheckResult(status=status, tests=tuple(tests), feedback="\n".join(told))


def setup_fault(run: CommandRun, report: Report, files: Sequence[File]) -> str:
    """Why the first run shows that no edit of the editable files could make the tests pass."""
    fault, error = _NO_TOOL.search(run.output), _COMPILE_ERROR.search(run.output)
    if any(test.state != "skipped" for test in report.tests) or run.stopped:
        return ""
    if not run.status:
        return fault[0] if fault and "No test" in fault[0] else ""
    if error:
        file = file_at(error[1], files)
        can_be_mended = (file and file.editable) or _UNWRITTEN.search(error[3])
        return "" if can_be_mended and not _NO_HEADER.search(error[3]) else error[0]
    if _LINK_ERROR.search(run.output) or not (fault or run.status in (125, 126, 127)):
        return ""
    lines = run.output[fault.start() if fault else 0 :].strip().split("\n")
    said = "\n".join(clip(line, _LINE_LENGTH) for line in lines[:_MAX_LINES])
    return said or f"nothing, and ends with the exit code {run.status}."


def file_at(path: str, files: Sequence[File]) -> File | None:
    """The file that a tool means, whichever folder it ran in."""
    parts = [part for part in path.strip().split("/") if part not in (".", "")]
    while ".." in parts:
        parts = parts[parts.index("..") + 1 :]
    name = "/".join(parts)
    found = (file for file in files if f"/{file.name}".endswith(f"/{name}"))
    return min(found, key=lambda file: len(file.name), default=None)


def _excerpt(output: str) -> str:
    """The few lines that say what went wrong: those that speak of a fault, or else the last."""
    lines = [line for line in output.split("\n") if not _NOISE.search(line)]
    faults = [number for number, line in enumerate(lines) if _FAULT_WORDS.search(line)]
    last = range(len(lines))[::-1] if len(faults) < 2 or len(lines) <= _MAX_LINES else []
    chosen = sorted([*dict.fromkeys([*faults, *last])][:_MAX_LINES])
    return "\n".join(clip(lines[number].strip(), _LINE_LENGTH) for number in chosen)


def _result(test: Reported) -> TestResult:
    if test.state == "passed":
        return TestResult(name=test.name, verdict="passed")
    verdict = "crash" if _CRASH.search(test.said) else "wrong_output"
    return TestResult(name=test.name, verdict=verdict, detail=_excerpt(test.said) or test.name)


def _overall_fault(
    run: CommandRun, report: Report, has_failure: bool, broken: str
) -> tuple[TestVerdict, str]:
    """What is wrong with the run as a whole, beyond the tests that it reports as failed."""
    after = f" after {report.tests[-1].name}" if report.tests else ""
    if run.stopped:
        verdict = _LIMITS.get(run.stopped.split()[-1], "memory_limit")
        return verdict, f"The tests were stopped{after}, at the limit of {run.stopped}."
    if broken:
        return "wrong_output", broken
    rest = run.output.rpartition(report.tests[-1].said)[2] if report.tests else run.output
    if "Sanitizer" in rest or "runtime error:" in rest * bool(run.status):
        return ("sanitizer", _excerpt(rest)) if run.status else ("passed", "")
    crash = _CRASH.search(rest) if run.status else None
    if (crash and not has_failure) or (report.cut_short and run.status):
        cause = crash[0] if crash else "no cause"
        return "crash", f"The tests crashed{after}: {cause}.\n{_excerpt(rest)}"
    if report.cut_short:
        return "wrong_output", f"The tests ended early{after}."
    if run.status and not has_failure:
        return "wrong_output", _excerpt(rest) or f"The tests ended with the exit code {run.status}."
    return "passed", ""


def _build_error(output: str, files: Sequence[File]) -> str:
    if error := _COMPILE_ERROR.search(output):
        file, number = file_at(error[1], files), int(error[2])
        line = line_at(number, file.text) if file else ""
        place = f"{file.name if file else error[1]}:{number}"
        hint = re.search(r"note: (.*include.*<.*>.*)", output[error.end() :][:600])
        parts = (f"Compile error at {place}: {error[3]}", line, hint[1] if hint else "")
        return "\n".join(clip(part, _LINE_LENGTH) for part in parts if part)
    faults = [*dict.fromkeys(_LINK_ERROR.findall(output))][:_MAX_FAILURES]
    return "\n".join(f"Link error: {clip(fault, _LINE_LENGTH)}" for fault in faults)
