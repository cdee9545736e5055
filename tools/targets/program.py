"""One program, which a task's cases test."""

from collections.abc import Iterator
from typing import Any

from ..bytes_as_text import as_bytes, spelt_out
from ..c.autofix.rewrites import Rewrite
from ..c.autofix.room import more_room
from ..c.autofix.search import Candidate, has_edits_to_try, search
from ..c.checking.checker import check_program
from ..c.checking.coverage import suspect_lines
from ..c.checking.special_cases import Example, special_case
from ..c.find import find_program
from ..c.joining import join_files
from ..errors import InputError
from ..results import PROGRAM_FILE, CheckResult, Evidence, Place
from ..tasks.formats.samples import before_the_samples
from ..tasks.task import Case, Task
from ..tester.solutions import Sandboxes
from ..text import fenced
from ..transcripts.events import Attempt, Dispute
from ..workspace.formats.numbered_lines import numbered
from ..workspace.splitting import apply_reply
from ..workspace.workspace import Changes, EditRejected, Workspace
from .target import Export, Need, Target, View

# A longer program is repaired by an edit, since typing it again would take a small model minutes.
_RETYPED_CHARACTERS = 2500


class ProgramTarget(Target):
    """A workspace of one file. A reply's several files are joined into it."""

    @property
    def may_draft(self) -> bool:
        return self.given is None

    @property
    def verifies(self) -> bool:
        return self.task.verifies

    @property
    def needs_tests(self) -> bool:
        return not self.task.tests

    def start(self, summaries: list[str]) -> dict[str, Any]:
        if self.given is None and (program := next(filter(None, map(find_program, summaries)), "")):
            self.given = {PROGRAM_FILE: program}
            return {"given": self.given}
        return {}

    def edited(self, base: Changes | None, reply: str, cut_off: bool) -> Changes | None:
        if base is None:  # With nothing to edit, the reply is read as a program.
            program = find_program(reply)
            return None if program is None else {PROGRAM_FILE: program}
        edited = apply_reply(_workspace(base), reply, cut_off=cut_off)
        if edited is None:
            return None
        if [*edited.files] == [PROGRAM_FILE]:
            return edited.changes_since(Workspace({}))
        try:
            return {PROGRAM_FILE: join_files([*edited.sources()])}
        except InputError as error:
            raise EditRejected(str(error)) from error

    def files_of(self, program: str) -> Changes:
        return {PROGRAM_FILE: program}

    def test(self, at: int, files: Changes, task: Task) -> Attempt:
        program, given = files[PROGRAM_FILE] or "", _text(self.given)
        result = check_program(program, task, self.runner)
        if at and result.leak and result.status == "passed" and self._is_new(result.leak):
            result = result.failed_by("memory", "sanitizer", result.leak)
        if at and result.trusted and task.verifies:
            request = before_the_samples(task.statement)
            result = result.doubted(special_case(given, program, _examples(task), request))
        return Attempt(at=at, files=files, result=result)

    def may_fix(self, attempt: Attempt, dispute: Dispute | None) -> bool:
        program = _text(attempt.files)
        if dispute:
            return bool(_more_room(attempt, dispute))
        is_users_pass = not attempt.at and attempt.result.status == "passed"
        return not is_users_pass and has_edits_to_try(program, attempt.result, self.task)

    def fix(
        self, attempt: Attempt, dispute: Dispute | None, task: Task, seconds: float
    ) -> Attempt | None:
        program, before = _text(attempt.files), attempt.result
        if dispute:
            found = Candidate(program, (*attempt.fixes,)).rewritten(*_more_room(attempt, dispute))
        else:
            found = search(program, self.task, self.runner, seconds)
        start = _workspace(attempt.files)
        saved = start.apply([start.rewritten(PROGRAM_FILE, found.program)])
        fixed = self.test(attempt.at, saved.changes_since(Workspace({})), task)
        after, advice = fixed.result, {"suggestion": found.suggestion}
        if dispute:  # A new warning shows a format that no longer fits its value.
            fits = len(after.warnings) <= len(before.warnings)
            is_sounder = fits and self._has_room(found, dispute, task)
        else:  # Newer compilers refuse a program that passes here without its headers.
            is_sounder = before.status == "passed" and bool(found.changes)
        is_better = is_sounder or after.fine_rank > before.fine_rank
        if is_better and after.passed_names >= before.passed_names:
            made = {"fixes": [*found.changes], "is_blind": found.is_blind or attempt.is_blind}
            return fixed.model_copy(update=advice | made)
        return attempt.model_copy(update=advice) if found.suggestion else None

    def suspects(self, files: Changes, result: CheckResult, task: Task) -> list[Place]:
        return suspect_lines(_text(files), result, task, self.runner)

    def show(self, need: Need) -> View:
        program = spelt_out(_text(need.base and need.base.files))
        is_long = need.prompt == "repair" and len(program) > _RETYPED_CHARACTERS
        has_numbers = need.has_numbers and program and (is_long or need.asks_for_edit)
        shown = numbered(program.rstrip()) if has_numbers else program.strip()
        return View("edit" if is_long else need.prompt, {"program": shown})

    def export(self, files: Changes | None) -> Export:
        program = files[PROGRAM_FILE] if files else None
        return Export({"program": program}, {PROGRAM_FILE: as_bytes(program)} if program else {})

    def summary(self, files: Changes | None) -> str:
        return fenced(_text(files), "c") if files else ""

    def _has_room(self, larger: Candidate, dispute: Dispute, task: Task) -> bool:
        """Whether the disputed input no longer fails in the way that the last change was for."""
        with Sandboxes(task, self.runner) as sandboxes:
            now = sandboxes.program(larger.program)(dispute.input)
        if not now.fault:
            return now.output != dispute.printed
        wanted = more_room(larger.program, now.report, "")
        return all(each.change not in larger.changes for each in wanted)

    def _is_new(self, leak: Evidence) -> bool:
        """A leak is a failure only if a model has brought it."""
        if not self.given:
            return True
        before = check_program(self.given[PROGRAM_FILE], self.task, self.runner, thorough=True)
        if before.tests:
            return not before.leak
        return any(place.code not in _text(self.given) for place in leak.places[:1])


def _more_room(attempt: Attempt, dispute: Dispute) -> list[Rewrite]:
    found = more_room(_text(attempt.files), dispute.report, f"{dispute.input}\n{dispute.expected}")
    return [each for each in found if each.change not in attempt.fixes]


def _workspace(files: Changes | None) -> Workspace:
    return Workspace({}).with_changes(files or {})


def _text(files: Changes | None) -> str:
    return _workspace(files).text(PROGRAM_FILE)


def _examples(task: Task) -> Iterator[Example]:
    for case in task.tests:
        if isinstance(case, Case):
            texts = " ".join([case.input, *case.args]), case.output
            words = ([text.strip(), *text.replace("-", " ").split()[:100]] for text in texts)
            given, wanted = map(frozenset, words)
            yield given, wanted
