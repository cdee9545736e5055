"""Makes a result of one run of a test command, and tells when its tests cannot run at all."""

import re
from collections.abc import Sequence
from itertools import accumulate

from ..results import CheckResult, Evidence, Place, TestResult, TestVerdict
from ..runners import diagnostics
from ..runners.command import CommandRun
from ..runners.diagnostics import COMPILE_ERROR, LINK_ERROR
from ..text import clip
from ..workspace.workspace import Workspace
from .frameworks import Report, Reported

# Stands for the tests where the command names none, or fails with none that has failed.
WHOLE_COMMAND = "the test command"

_FAULT_WORDS = re.compile(
    r"fail|error|assert|(?<!as[ _])expect|not (?:ok|as)\b|fault|abort|exception"
    r"|(?:\.[ch]:|line )\d+.*!=",
    re.I,
)
# The name of a test that has passed, and a count of none, may hold such a word too.
_NO_FAULT = re.compile(
    r"^\W*(?:ok|pass(?:ed)?)\b(?!\.|.*(?-i:\bFAIL(?:ED)?\b)).*"
    r"|(?:^|[,:] |passed )0 (?:fail|error)\w*"
    r"|(?:fail|error)\w*[:=] *0(?=\s*$|[,;)]|\s\s| \w+:)",
    re.IGNORECASE,
)
_NOISE = re.compile(
    r"^\s*$|^g?make(?:\[\d+\])?: |^\S*(?:cc|clang) .*\.[co]\b|^\./\S+$|^\[ *\d+%\]"
    r"|:PASS$|^-+$|^FAIL$|^\d+ Tests \d+ Failures"
)
_CRASH = re.compile(
    r"Segmentation fault|SegFault|Aborted|Bus error|Floating point exception"
    r"|SIG(?:SEGV|ABRT|BUS|FPE)|CRASH!|Received signal|Subprocess aborted"
)
_PLACE = re.compile(
    r"([\w./-]+\.[ch])(?:[:( ]|,? line )(\d{1,9})|(?:\bline |^(?=\d+\W.*FAIL))(\d{1,9})", re.M
)
# Tests word a failure as a compiler does an error, but give no column and do not quote the line.
_ASSERTION = re.compile(r"(?<=\.[ch]):\d+: error: (?!.*(?:\[-W|\n *\d+ \|))")
_CHECKS = re.compile(r"assert|check|expect|\bok\b|(?:\b|_)test\(", re.IGNORECASE)
# A test that asks for what has yet to be written fails to build in one of these ways.
_UNWRITTEN = re.compile(
    r"implicit|undeclared|unknown type|no member|incomplete type|undefined|arguments to"
    r"|storage size"
)
_NO_HEADER = re.compile(r"([\w.-]+)(?:: No such file|' file not found|'?: Permission denied)")
_NO_SOURCE = re.compile(r"([\w-]+)\.[cho](?:', needed by|: No such file)")
# Only what a shell or a build tool says counts: a failing test may print anything.
_NO_TOOL = re.compile(
    r"^(?:\S*: (?:line )?\d+: .*(?:not found|Permission denied|Syntax error|can't cd|cannot open)"
    r"|g?make\S*: .*(?:No rule to make|No targets|No such file|Permission denied|Error 12[67]$)"
    r"|\S+:\d+: \*\*\* |\S*(?:cc1?|clang): (?:fatal )?error: (?!linker)|\S*ld: cannot find"
    r"|CMake Error|No tests were found|No test configuration file|No tests defined"
    r"|configure: error|\S*meson\.build:\d+:\d+: ERROR"
    r"|fatal: (?:not a git|No names found|No (?:annotated )?tags)).*",
    re.MULTILINE,
)
_MAX_FAILURES, _MAX_LINES, _LINE_LENGTH = 3, 8, 240
# Later failures often follow from the first, and a model has to read them all.
_FEEDBACK_CHARACTERS = 500


def result_of(
    run: CommandRun, report: Report, expected: Sequence[str], workspace: Workspace, log: str = ""
) -> CheckResult:
    """`expected` names the tests that ran before. With fewer than those, nothing is a pass."""
    built = _without_assertions(run)
    broken = diagnostics.build_error(built, workspace) if run.status and not run.stopped else None
    if broken and not report.ran:
        hints = (
            f"The compiler suggests including <{h}>."
            for h in diagnostics.missing_headers(run.output)
        )
        feedback, broken = "\n".join([str(broken), *hints]), broken.model_copy(update={"log": log})
        return CheckResult(status="compile_error", build_error=broken, feedback=feedback)
    faults = [(test.name, *_fault_of(test, workspace)) for test in report.ran]
    names = {test.name for test in report.ran}
    # Counted, since a name may hold values that change with the result.
    missing = [name for name in expected if name not in names][: max(0, len(expected) - len(names))]
    has_failure = any(evidence for _, _, evidence in faults)
    verdict, overall = _overall_fault(run, report, has_failure, broken, workspace)
    if missing and not overall and not has_failure:
        lost = f"These tests no longer ran: {clip(', '.join(missing), 200)}."
        verdict, overall = "wrong_output", Evidence(message=lost)
    if overall or not faults:
        faults.append((WHOLE_COMMAND, verdict, overall))
    tests = [
        TestResult(
            name=name, verdict=verdict, evidence=each and each.model_copy(update={"log": log})
        )
        for name, verdict, each in faults
    ]
    details = [test.detail for test in tests if test.evidence]
    sizes = accumulate(map(len, details[:_MAX_FAILURES]))
    told = details[: max(1, sum(size <= _FEEDBACK_CHARACTERS for size in sizes))]
    not_run = Evidence(message="It did not run.")
    tests += (TestResult(name=name, verdict="wrong_output", evidence=not_run) for name in missing)
    feedback = "\n".join(dict.fromkeys([*told, str(overall)] if overall else told))
    status = "failed" if details else "passed"
    return CheckResult(status=status, tests=tuple(tests), feedback=feedback)


def setup_fault(run: CommandRun, report: Report, workspace: Workspace, request: str) -> str:
    """Why the first run shows that no edit of the editable files could make the tests pass."""
    fault, error = _NO_TOOL.search(run.output), COMPILE_ERROR.search(_without_assertions(run))
    if report.ran or run.stopped:
        return ""
    if not run.status:
        return fault[0] if fault and "No test" in fault[0] else ""
    if error:
        if header := _NO_HEADER.search(error[3]):  # The request may be to write it.
            return "" if header[1] in request else error[0]
        place = diagnostics.place_at(workspace, error[1], 0)
        is_editable = place and place.file not in workspace.locked
        can_be_mended = is_editable or _UNWRITTEN.search(error[3])
        return "" if can_be_mended else error[0]
    if LINK_ERROR.search(run.output) or not (fault or run.status in (125, 126, 127)):
        return ""
    if (missing := fault and _NO_SOURCE.search(fault[0])) and f"{missing[1]}." in request:
        return ""
    lines = run.output[fault.start() if fault else 0 :].strip().split("\n")
    said = "\n".join(clip(line, _LINE_LENGTH) for line in lines[:_MAX_LINES])
    return said or f"nothing, and ends with the exit code {run.status}."


def _without_assertions(run: CommandRun) -> str:
    return _ASSERTION.sub(" ", run.output)


def _fault_of(test: Reported, workspace: Workspace) -> tuple[TestVerdict, Evidence | None]:
    if test.state == "passed":
        return "passed", None
    if fault := next(diagnostics.sanitizer_faults(test.said, workspace), None):
        return "sanitizer", fault
    verdict = "crash" if _CRASH.search(test.said) else "wrong_output"
    evidence = _evidence(_excerpt(test.said) or test.name, workspace)
    known: dict[str, object] = {
        "place": (test.at and diagnostics.place_at(workspace, *test.at)) or evidence.place
    }
    if test.expected is not None and test.got is not None:
        known |= {
            "expected": clip(test.expected, _LINE_LENGTH),
            "got": clip(test.got, _LINE_LENGTH),
        }
    return verdict, evidence.model_copy(update=known)


def _overall_fault(
    run: CommandRun,
    report: Report,
    has_failure: bool,
    broken: Evidence | None,
    workspace: Workspace,
) -> tuple[TestVerdict, Evidence | None]:
    """What is wrong with the run as a whole, beyond the tests that it reports as failed."""
    after = f" after {report.tests[-1].name}" if report.tests else ""
    if run.breach:
        message = f"The tests were stopped{after}, at the limit of {run.stopped}."
        return run.breach, Evidence(message=message)
    if broken:
        return "wrong_output", broken
    rest = run.output[report.end :]
    if run.status and (fault := next(diagnostics.sanitizer_faults(rest, workspace), None)):
        return "sanitizer", fault
    crash = _CRASH.search(rest) if run.status else None
    if (crash and not has_failure) or (report.cut_short and run.status):
        cause = crash[0] if crash else "no cause"
        said = f"The tests crashed{after}: {cause}.\n{_excerpt(rest)}"
        return "crash", _evidence(said, workspace)
    if report.cut_short:
        return "wrong_output", Evidence(message=f"The tests ended early{after}.")
    if run.status and not has_failure:
        said = _excerpt(rest) or f"The tests ended with the exit code {run.status}."
        return "wrong_output", _evidence(said, workspace)
    return "passed", None


def _evidence(said: str, workspace: Workspace) -> Evidence:
    """With the first line of the project that the test's own words name."""
    places = (
        diagnostics.place_at(workspace, path, int(line))
        if path
        else _assertion_at(int(bare), workspace)
        for path, line, bare in _PLACE.findall(said)
    )
    return Evidence(message=said, place=next(filter(None, places), None))


def _assertion_at(line: int, workspace: Workspace) -> Place | None:
    """Some tests print only a line's number."""
    tests = (name for name in sorted(workspace.locked) if name.endswith(".c"))
    places = filter(None, (diagnostics.place_at(workspace, name, line) for name in tests))
    return next((place for place in places if _CHECKS.search(place.code)), None)


def _excerpt(output: str) -> str:
    """The few lines that say what went wrong: those that speak of a fault, or else the last."""
    lines = [line for line in output.split("\n") if not _NOISE.search(line)]
    faults = [n for n, line in enumerate(lines) if _FAULT_WORDS.search(_NO_FAULT.sub("", line))]
    last = range(len(lines))[::-1] if len(faults) < 2 or len(lines) <= _MAX_LINES else []
    chosen = sorted([*dict.fromkeys([*faults, *last])][:_MAX_LINES])
    return "\n".join(clip(lines[number].strip(), _LINE_LENGTH) for number in chosen)
