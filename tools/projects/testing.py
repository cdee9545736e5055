"""Runs a project's tests on an attempt, and decides whether a pass can be believed."""

import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, islice
from pathlib import Path, PurePosixPath

from pydantic import BaseModel

from ..c.checking.special_cases import special_case
from ..errors import InputError
from ..results import REPRODUCTION, CheckResult, Evidence, Place, TestResult
from ..runners.diagnostics import MAX_WARNINGS, place_at, warnings
from ..runners.native import Toolchain
from ..syntax.outline import functions
from ..transcripts.run_folder import RunFolder
from ..workspace.workspace import Changes, Workspace, is_c
from .copying import digest, regular_files
from .coverage import bypasses, covered_suspects
from .editable import find_tests, included
from .examples import examples_in
from .memory import Sanitized, brought, doubt_of_a_leak, run_sanitized
from .project import Project
from .reproducing import command_for
from .suspects import ranked
from .verdicts import WHOLE_COMMAND, result_of, setup_fault
from .working_copy import Trial, WorkingCopy

_SANDBOXED = (
    "The command runs in a copy that lacks ignored files and links that lead outside, with no "
    "network and nothing of your home folder. To let it read a folder, add --allow DIR."
)
_UNSANITIZED = "Memory errors were not looked for: the tests do not pass with the sanitizers."
_FIRST_LOG = "logs/0.txt"
_PROBED_BYTES = 300_000
_REBUILT_BYTES = 2_000_000  # Of C. A larger project is not built again just to find a stack.


class Baseline(BaseModel):
    """What is known of a project once it has been copied and its tests have run."""

    digest: str  # Of the files that were copied.
    editable: list[str]
    result: CheckResult
    tests: list[str] = []  # The names of those that ran, whether or not they passed.
    seconds: float = 120
    outputs: list[str] = []  # Files of the project that its own command rewrites.


@dataclass
class ProjectTests:
    """`original` is what the `snapshot` holds. Logs go to the run's `folder`."""

    project: Project
    snapshot: Path
    original: Workspace
    request: str
    toolchain: Toolchain
    folder: RunFolder
    _suspects: dict[object, list[Place]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.files = find_tests(self.project, self.original.files)
        self._copy = self.new_copy()

    def new_copy(self) -> WorkingCopy:
        return WorkingCopy(self.project, self.snapshot, self.toolchain)

    def close(self) -> None:
        self._copy.close()

    def baseline(self, start: Workspace) -> Baseline:
        """Before any model is asked. Raises if the tests cannot run."""
        started, trial = time.monotonic(), self._copy.run(self.original, start)
        if why := setup_fault(trial.run, trial.report, start, self.request):
            raise InputError(
                f"The tests cannot run. `{self.project.test}` says:\n{why}\n{_SANDBOXED}"
            )
        self.folder.write(_FIRST_LOG, trial.run.output)
        result = result_of(trial.run, trial.report, trial.report.listed, start, _FIRST_LOG)
        return Baseline(
            seconds=round(time.monotonic() - started, 1),
            digest=digest(self.snapshot, regular_files(self.snapshot)),
            editable=self.original.editable,
            result=self._with_stacks(result, start),
            tests=trial.report.listed,
            outputs=trial.spoilt,
        )

    def result(self, attempt: Workspace, baseline: Baseline, log_file: str) -> CheckResult:
        """A pass has to hold in a fresh copy, under the sanitizers, and for more than the tests."""

        def judged(trial: Trial, log: str = "") -> CheckResult:
            result = result_of(trial.run, trial.report, baseline.tests, attempt, log)
            spoilt = [name for name in trial.spoilt if name not in baseline.outputs]
            if result.status == "passed" and spoilt:
                said = f"{min(spoilt)} was changed while the tests ran."
                return result.failed_by(WHOLE_COMMAND, "wrong_output", Evidence(message=said))
            return result

        start, trial = self.original, self._copy.run(self.original, attempt)
        self.folder.write(log_file, trial.run.output)
        if (result := judged(trial, log_file)).status != "passed":
            return self._with_stacks(result, attempt)
        sanitized = run_sanitized(self._copy, start, attempt)
        if sanitized.faults:
            compared = self._sanitized_start, sanitized, start, attempt
            for fault in brought(*compared):
                return result.failed_by(WHOLE_COMMAND, "sanitizer", fault)
            result = result.doubted(doubt_of_a_leak(*compared))
        if judged(sanitized.trial).status != "passed":
            result = result if trial.was_fresh else judged(self._copy.run(start, attempt))
            result = result.model_copy(update={"notes": (_UNSANITIZED,)})
        result = result.model_copy(update={"warnings": self.new_warnings(trial, attempt)})
        changed = [name for name in attempt.changes_since(start) if name not in self.files]
        before, after = ("\n".join(map(each.text, changed)) for each in (start, attempt))
        examples = examples_in(start, self.files, self.snapshot)
        return result.doubted(special_case(before, after, examples, self.request))

    def suspects(self, workspace: Workspace, result: CheckResult) -> list[Place]:
        """Only the likeliest files get probes, so that a large project is not built again."""

        def first(names: list[str]) -> list[str]:
            sizes = accumulate(len(workspace.files[name]) for name in names)
            return names[: max(2, sum(size <= _PROBED_BYTES for size in sizes))]

        # While no line moves, the same failure is taken to have the same suspects.
        key = result.feedback, *(workspace.files[name].count(b"\n") for name in workspace.editable)
        if result.status == "failed" and key not in self._suspects:
            mains = {name for name in self.files if "main" in functions(workspace.text(name))}
            blamed = [each.file for each in result.places if each.file in self.files]
            likely = (each.file for each in ranked(workspace, self.request, result))
            names = first([*filter(is_c, dict.fromkeys([*blamed, *likely]))])
            own = {PurePosixPath(name).name for name in workspace.editable}
            users = [n for n in sorted(self.files) if own & included(workspace.text(n))]
            names += first([n for n in dict.fromkeys(sorted(mains) + users) if n not in names])
            self._suspects[key] = covered_suspects(
                self._copy, self.original, workspace, result, names, self.files
            )
        places = (place_at(workspace, each.file, each.line) for each in self._suspects.get(key, []))
        return [*filter(None, places)]

    def bypasses(self, attempt: Workspace, change: Place, ran: list[Place]) -> bool:
        """Code that goes round a fault passes weak tests as well as code that mends it."""
        return bypasses(self._copy, self.original, attempt, change, ran)

    def run_aside(self, workspace: Workspace, command: str) -> Trial:
        """In a copy of its own, of which nothing lasts."""
        with closing(self.new_copy()) as copy:
            return copy.run(self.original, workspace, command=command)

    def reproduction(self, workspace: Workspace, test: Changes) -> CheckResult:
        """Of the Designer's test alone."""
        tested = workspace.with_changes(test)
        trial = self.run_aside(tested, command_for(test, workspace, self.project.test))
        result = result_of(trial.run, trial.report, [], tested)
        fault = next((each for each in result.tests if each.evidence), None)
        evidence = fault.evidence if fault else result.build_error
        verdict = fault.verdict if fault else "wrong_output" if evidence else "passed"
        own = TestResult(name=REPRODUCTION, verdict=verdict, evidence=evidence)
        return result.model_copy(update={"tests": (own,)})

    @cached_property
    def _sanitized_start(self) -> Sanitized:
        return run_sanitized(self._copy, self.original, self.original)

    def _with_stacks(self, result: CheckResult, attempt: Workspace) -> CheckResult:
        """A crash names no place, until the tests run again under the sanitizers."""
        crash = next((each for each in result.tests if each.verdict == "crash"), None)
        size = sum(len(text) for _, text in attempt.sources()) if crash else 0
        if not (crash and crash.evidence) or size > _REBUILT_BYTES:
            return result
        with closing(self.new_copy()) as copy:
            faults = run_sanitized(copy, self.original, attempt).faults
        for fault in (each for each in faults if each.message.startswith("Memory error")):
            evidence = crash.evidence.model_copy(update={"stacks": fault.stacks})
            traced = crash.model_copy(update={"evidence": evidence})
            tests = tuple(traced if each is crash else each for each in result.tests)
            feedback = f"{result.feedback}\n{fault}"
            return result.model_copy(update={"tests": tests, "feedback": feedback})
        return result

    def new_warnings(self, trial: Trial, attempt: Workspace) -> tuple[str, ...]:
        """A line that was changed may keep the warning that it had."""

        def in_file(warning: Evidence) -> tuple[str, str | None]:
            return warning.message, warning.place and warning.place.file

        def on_line(warning: Evidence) -> tuple[str, str | None]:
            return warning.message, warning.place and warning.place.code

        with suppress(OSError):  # A run from before logs were kept knows no earlier warnings.
            log = (self.folder.path / _FIRST_LOG).read_text("utf-8", "replace")
            before, now = [*warnings(log, self.original)], [*warnings(trial.run.output, attempt)]
            more = Counter(map(in_file, now)) - Counter(map(in_file, before))
            known = set(map(on_line, before))
            new = (each for each in now if in_file(each) in more and on_line(each) not in known)
            return tuple(map(str, islice(new, MAX_WARNINGS)))
        return ()
