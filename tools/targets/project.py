"""A copy of a project, which its own command tests."""

import logging
import re
import shutil
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool

from ..errors import InputError
from ..projects import excerpts
from ..projects.applying import apply_changes, to_write
from ..projects.copying import copy_project, digest, links, read_sources, regular_files
from ..projects.editable import choose_editable
from ..projects.exercises import instructions
from ..projects.exploring import Explorer
from ..projects.guards import refuse_evasion
from ..projects.guessing import Tries, best_guess
from ..projects.project import Project
from ..projects.proofreading import changed_line
from ..projects.reproducing import reproduction_in
from ..projects.slips import fixed_outcomes
from ..projects.statements import Statement, statements
from ..projects.testing import Baseline, ProjectTests
from ..results import REPRODUCTION, CheckResult, Place
from ..runners.native import Toolchain
from ..scratch import scratch_folder
from ..syntax.outline import functions
from ..syntax.tree import spliced
from ..tasks.task import Task
from ..text import clip, fenced
from ..transcripts.events import Attempt, Guess, Message, Reproduction, RunStatus
from ..transcripts.run_folder import RunFolder
from ..transcripts.upgrade import SNAPSHOT_FOLDER
from ..workspace.diff import git_diff, readable_diff
from ..workspace.splitting import apply_reply
from ..workspace.workspace import Changes, Edit, EditRejected, Workspace
from .target import Export, Need, Target, View

log = logging.getLogger("pairwatch")

_TURNS = (0, 20, 60, 160)  # Each turn of proofreading takes the suspects up to the next rank.
_PROMPTS = {"draft": "project_edit", "repair": "project_edit", "diagnose": "project_locate"}


@dataclass
class ProjectTarget(Target):
    """The copy lies in the run's `folder`. Until `start` has tested it, there is no `baseline`."""

    project: Project
    folder: RunFolder
    baseline: Baseline | None = None
    _results: dict[str, CheckResult] = field(default_factory=dict)

    has_tools = True

    @property
    def may_draft(self) -> bool:
        return self.project.is_exercise

    @property
    def verifies(self) -> bool:
        return not (self.baseline and self.baseline.result.status == "passed" and self.change)

    @property
    def needs_reproduction(self) -> bool:
        return not (self.verifies or self.may_draft)

    @property
    def is_settled(self) -> bool:
        return bool(self.baseline and self.baseline.result.status == "passed" and not self.change)

    @cached_property
    def original(self) -> Workspace:
        """A file that is neither C, nor part of the build, nor editable is there by name alone."""
        names = regular_files(self._copy)
        files = dict.fromkeys(names, b"") | read_sources(self._copy, names)
        editable = self.baseline.editable if self.baseline else choose_editable(self.project, files)
        files |= {name: (self._copy / name).read_bytes() for name in editable if not files[name]}
        if binary := [name for name in editable if b"\0" in files[name]]:
            path = self.project.path / binary[0]
            raise InputError(f"{path}: not a text file, so it cannot be edited.")
        return Workspace(files, frozenset(files) - set(editable))

    def start(self, summaries: list[str]) -> dict[str, Any]:
        self._keep_a_copy()
        if self.baseline:
            return {}
        self.given = self.given or self._earlier_changes(summaries)
        if summaries:  # Stored at once, since a run may be killed in its first build.
            self.folder.write_settings(self.folder.read_settings() | {"given": self.given})
        log.info("Running `%s` in a copy of %s.", self.project.test, self.project.folder)
        self.baseline = self._tests.baseline(self.workspace(self.given))
        own = self.project.is_exercise and instructions(self.project.path)
        is_asked = self.task.statement != own and not self.project.if_failing
        if is_asked and self.baseline.result.status == "passed":
            self.change = self.change or self.task.statement
        baseline = self.baseline.model_dump(mode="json")
        return {"given": self.given, "change": self.change, "baseline": baseline}

    def workspace(self, files: Changes | None) -> Workspace:
        return self.original.with_changes(files) if files else self.original

    def edited(self, base: Changes | None, reply: str, cut_off: bool) -> Changes | None:
        shown = self.workspace(self.given if base is None else base)
        edited = apply_reply(shown, reply, cut_off=cut_off)
        if edited is None:
            return None
        for name in edited.files.keys() - self.original.files.keys():
            if (self._copy / name).resolve() != self._copy.resolve() / name:
                raise EditRejected(f"{name} lies behind a link, so it cannot be made.")
        refuse_evasion(self.original, edited, self._tests.files)
        return edited.changes_since(self.original)

    def test(self, at: int, files: Changes, task: Task) -> Attempt:
        assert self.baseline
        attempt = self.workspace(files)
        diff = readable_diff(self.original, attempt)
        result = self.baseline.result if files == self.given else self._results.get(diff)
        result = result or self._tests.result(attempt, self.baseline, f"logs/{at or 'fix'}.txt")
        if all(test.verdict != "timeout" for test in result.tests):
            self._results[diff] = result
        if result.build_error and (tidied := _without_demonstrations(self.original, attempt)):
            again = self.test(at, tidied.changes_since(self.original), task)
            if not again.result.build_error:
                return again.model_copy(update={"fixes": ["removed a main beside the tests' own"]})
        return Attempt(at=at, files=files, diff=diff, result=result)

    def suspects(self, files: Changes, result: CheckResult, task: Task) -> list[Place]:
        return self._tests.suspects(self.workspace(files), result)

    def to_proofread(self, base: Attempt, turn: int) -> list[Statement]:
        if not self.verifies:  # Any harmless change would pass the project's own tests.
            return []
        workspace, ranks = self.workspace(base.files), _TURNS[turn : turn + 2]
        places = {(p.file, p.line): p for p in (*base.result.places[:3], *base.suspects)}
        own = [*enumerate(each for each in places.values() if each.file not in workspace.locked)]
        return [*statements(workspace, own[ranks[0] : ranks[-1]] if ranks else [])]

    def best_change(
        self, base: Attempt, proofreading: Message, due: int | None, seconds: float
    ) -> Attempt:
        at, start, tries = proofreading.number, self.workspace(base.files), self._tries

        def made(guess: Guess) -> Workspace:
            return start.apply([Edit(guess.file, guess.old, guess.new, guess.start)])

        def is_untested(guess: Guess, changed: Workspace) -> bool:
            """If a constant does as well as the new condition, then any wrong one might."""
            text = changed.text(guess.file)
            spans = fixed_outcomes(text, guess.start, guess.start + len(guess.new))
            fixed = (changed.with_changes({guess.file: spliced(text, span)}) for span in spans)
            return any(tries.may_pass(each, ["-w"]) for each in fixed)

        def proved(guess: Guess) -> Attempt | None:
            with suppress(EditRejected):
                refuse_evasion(self.original, changed := made(guess), self._tests.files)
                attempt = self.test(at, changed.changes_since(self.original), self.task)
                attempt.suspects = [line := changed_line(guess, start.text(guess.file))]
                attempt.fixes = [] if guess.is_written else [f"changed {line}"]
                if attempt.result.trusted:
                    attempt.is_blind = (
                        not guess.is_written
                        or is_untested(guess, changed)
                        or self._tests.bypasses(changed, line, base.suspects)
                    )
                    return attempt
            return None

        guesses = proofreading.guesses
        log.info("Testing up to %d small changes, one by one.", due := len(guesses[:due]))
        found, tried = best_guess(
            guesses, due, lambda e: tries.may_pass(made(e)), proved, tries.jobs, seconds
        )
        unchanged = {"at": at, "suspects": [], "fixes": [], "tried": tried}
        return found or base.model_copy(update=unchanged)

    def tools(self, files: Changes | None) -> list[BaseTool]:
        workspace = self.workspace(self.given if files is None else files)
        return Explorer(
            workspace, self._copy, lambda line: self._tests.run_aside(workspace, line).run
        ).tools()

    def reproduce(self, at: int, reply: str) -> Reproduction:
        start = self.workspace(self.given)
        try:
            files = reproduction_in(reply, start, self._tests.files)
        except EditRejected as refusal:
            return Reproduction(at=at, result=CheckResult(status="no_code", feedback=str(refusal)))
        self.folder.write("reproduction.diff", readable_diff(start, start.with_changes(files)))
        return Reproduction(at=at, files=files, result=self._tests.reproduction(start, files))

    def test_further(self, attempt: Attempt, reproduction: Reproduction) -> CheckResult:
        own = self._tests.reproduction(self.workspace(attempt.files), reproduction.files)
        update = {"tests": (*attempt.result.tests, *own.tests), "feedback": own.feedback}
        return attempt.result.model_copy(
            update=update | {"status": "passed" if own.trusted else "failed"}
        )

    def show(self, need: Need) -> View:
        assert self.baseline
        base, read = need.base, self.project.read
        always = "".join(
            f"{name}\n{fenced(clip(text, need.room // 3 // len(read)), '')}\n\n"
            for name, text in read
        )
        if need.prompt == "proofread":  # The code is read as the start of the reply.
            return View(need.prompt, {"program": always})
        workspace = self.workspace(base.files if base else self.given)
        result = base.result if base else self.baseline.result
        lines = base.suspects if base else []
        prompt = _PROMPTS.get(need.prompt, need.prompt)
        # The Designer sees the same lines, so that the server has read them already.
        has_numbers = need.has_numbers and (need.asks_for_edit or need.prompt in _PROMPTS)
        showing = excerpts.Showing(workspace, self.task.statement, result, lines, has_numbers)
        is_whole = self.may_draft and prompt != "project_locate"
        room = max(need.room - len(always), 0)
        if is_whole and (whole := showing.exercise(room, afresh=not base)):
            prompt = "project_write" if prompt == "project_edit" else prompt
            return View(prompt, whole | {"program": always + whole["program"]})
        values = showing.code(room * 3 // 4, need.note, need.tries)
        values |= {"map": showing.function_map(room // 4), "program": always + values["program"]}
        return View(prompt, values if base else values | {"feedback": result.feedback})

    def export(self, files: Changes | None) -> Export:
        if not files:
            return Export({"program": None, "diff": "", "files": {}})
        diff = git_diff(self.original, self.workspace(files), self.project.prefix)
        return Export({"program": None, "diff": diff, "files": files}, {"changes.diff": diff})

    def summary(self, files: Changes | None) -> str:
        if not files:
            return ""
        self._keep_a_copy()
        return fenced(readable_diff(self.original, self.workspace(files)), "diff")

    def reason(self, status: RunStatus, best: Attempt) -> str:
        warned = "".join(f"\nNew: {warning}" for warning in best.result.warnings)
        if status == "solved":
            made = "these changes" if best.files else "no change"
            return f"{best.result.summary}, with {made}.{warned}"
        if other := best.alternative:
            return (
                f"The tests pass with this change, but also with another instead:\n{other}{warned}"
            )
        if best.is_blind:
            said = "The tests pass with this change, but it was found by trying many, and may be"
            return f"{said} luck. Read it, and apply it with `git apply`.{warned}"
        if REPRODUCTION in best.result.passed_names:
            return (
                f"The tests pass, and so does one that a model wrote, which failed before.{warned}"
            )
        said = (
            "The tests pass, as they did before the change, so they cannot show that it is right."
        )
        return said + warned

    def apply(self, files: Changes, earlier: Sequence[Changes] = ()) -> list[Path]:
        """Writes to the project itself. If that has moved on, it is tested with them first.

        It may hold what was given, or the results of the runs that were `earlier` still.
        """
        assert self.baseline
        attempt = self.workspace(files)
        known = [self.workspace(each) for each in (None, self.given, *earlier)]
        if not (written := to_write(self.project.path, known, attempt)):
            return []
        with scratch_folder() as scratch:
            now = ProjectTarget(
                self.task, {}, "", self.find_runner, self.project, RunFolder(scratch)
            )
            now._keep_a_copy()
            is_same = digest(now._copy, regular_files(now._copy)) == self.baseline.digest
            if not is_same or links(now._copy) != links(self._copy):
                log.info("%s has changed since the run began.", self.project.folder)
                with closing(now):
                    now.start([])
                    result = now.test(0, written, now.task).result
                if result.status != "passed":
                    raise InputError(
                        f"With {self.project.folder} as it now stands, the changes do not pass, so "
                        f"nothing was applied.\n{result.feedback}"
                    )
        return apply_changes(self.project.path, known, attempt)

    def close(self) -> None:
        for made in filter(None, map(vars(self).get, ("_tests", "_tries"))):
            made.close()

    @property
    def _copy(self) -> Path:
        return self.folder.path / SNAPSHOT_FOLDER

    @cached_property
    def _tests(self) -> ProjectTests:
        assert isinstance(self.runner, Toolchain)
        request = self.task.statement
        return ProjectTests(
            self.project, self._copy, self.original, request, self.runner, self.folder
        )

    @cached_property
    def _tries(self) -> Tries:
        """Kept from round to round, so that only the first builds everything."""
        assert self.baseline
        return Tries(self._tests, self.baseline)

    def _keep_a_copy(self) -> None:
        if self._copy.exists():
            return
        draft = self._copy.with_name(f".{SNAPSHOT_FOLDER}.new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(0o700)
        copy_project(self.project, draft)
        # A run may have moved to another machine without its copy.
        if self.baseline and self.baseline.digest != digest(draft, regular_files(draft)):
            raise InputError(f"{self.project.folder} has changed since the run began.")
        draft.rename(self._copy)

    def _earlier_changes(self, summaries: list[str]) -> Changes:
        diffs = (re.search(r"^(`{3,})diff\n.*\n\1$", each, re.DOTALL | re.M) for each in summaries)
        try:
            diff = next(filter(None, diffs), None)
            return (self.edited({}, diff[0], False) or {}) if diff else {}
        except EditRejected as refusal:
            raise InputError(
                f"The earlier changes no longer fit the project. {refusal}"
            ) from refusal


def _without_demonstrations(start: Workspace, attempt: Workspace) -> Workspace | None:
    """A small model adds a `main` to show its work off, which then clashes with the tests' own."""
    edits = [
        Edit(name, text[main.start : main.end], "", main.start)
        for name in attempt.changes_since(start)
        for text in [attempt.text(name)]
        if (main := functions(text).get("main")) and "main" not in functions(start.text(name))
    ]
    return attempt.apply(edits) if edits else None
