"""A project's turns: the Designer says where, and the Programmer edits what it is shown."""

from collections.abc import Sequence

from ...tools.progress import Progress
from ...tools.projects import excerpts
from ...tools.projects.snapshot import snapshot_of
from ...tools.projects.suspects import chosen, ranked
from ...tools.syntax.outline import functions
from ...tools.text import clip
from ...tools.transcripts.events import Goal
from ...tools.workspace.files import File
from ...tools.workspace.find import offered_blocks
from ..turn import Turn
from .strategy import Strategy

# Fewer than code usually has, since a prompt that does not fit ends the run.
_CHARACTERS_PER_TOKEN = 2.6
_WORDING = 600
# Each error that is mended may uncover the next, with no gain to show for it.
_EXTRA_REPAIRS_OF_A_BUILD = 2


class GuidedProject(Strategy):
    """Edits that gain nothing are dropped, so that they are not in the diff at the end."""

    def next(self, progress: Progress) -> Turn:
        """An exercise's first draft needs nobody to say where."""
        assert self.run.baseline
        goal = "draft" if self._starts_again(progress) else "repair"
        made = progress.intervention
        reprompted = made.role if made and made.action == "reprompt" else None
        is_blank = self.run.baseline.is_exercise and goal == "draft"
        # An edit that did not build says nothing of the place, so it gets a second try there.
        retries = _build_fault(progress) and progress.futile_repairs % 2
        asks = progress.note is None and not (reprompted or is_blank or retries)
        speaks = self.has_designer and (asks or reprompted == "designer")
        return self._turn(progress, "note" if speaks else goal, goal == "draft")

    def _starts_again(self, progress: Progress) -> bool:
        assert self.run.baseline
        base, best, is_exercise = progress.base, progress.best, self.run.baseline.is_exercise
        if not base or not best or (is_exercise and not base.at):
            return True
        allowed = self.settings.repairs + bool(progress.latest and progress.latest.unplaced)
        allowed += _EXTRA_REPAIRS_OF_A_BUILD * (base.result.status == "compile_error")
        if is_exercise:
            return progress.futile_repairs >= allowed
        return progress.futile_repairs > allowed and base.result.feedback != best.result.feedback

    def _turn(self, progress: Progress, goal: Goal, afresh: bool) -> Turn:
        assert self.run.baseline
        is_exercise, task = self.run.baseline.is_exercise, self.run.task.statement.strip()
        diff, result = self.run.starting_point(progress, afresh)
        files = snapshot_of(self.run.folder, self.run.baseline).workspace(diff).files
        # That an empty file does not build is no news.
        is_stub = is_exercise and not any(functions(f.text) for f in files if f.editable)
        failure = "" if is_stub else result.feedback
        feedback = self._render("feedback_change") if result.status == "passed" else failure
        refusal = progress.latest and (progress.latest.unplaced or _build_fault(progress))
        if refusal and goal != "note":
            feedback += "\n" + self._render("project_unplaced", reason=refusal)
        advice = "".join(f"{each}\n\n" for each in self._advice(progress, goal) if each)
        room = self._room("designer" if goal == "note" else "programmer")
        task = clip(task, room // 2) if is_exercise else task
        room = max(room - len(task) - len(feedback) - len(advice), 0)
        values = {"task": task, "feedback": feedback, "advice": advice, "program": ""}
        if goal == "note":
            values["map"] = excerpts.function_map(ranked(files, task, failure), room)
            words = self.settings.designer_words
            return Turn(goal=goal, prompt="project_locate", values=values, words=words)
        tests = excerpts.failed_test(files, failure, room // 4)
        if is_exercise and (afresh or not tests):
            tests = excerpts.example_tests(files, room // 4)
        room -= len(tests)
        whole = excerpts.whole_files(files, room)
        values |= {"tests": tests, "program": whole or self._code(progress, files, failure, room)}
        if not (is_exercise and whole):
            return Turn(goal=goal, prompt="project_edit", values=values, several=True)
        names = [file.name for file in files if file.editable]
        return Turn(goal=goal, prompt="project_write", values=values, several=True, files=names)

    def _code(self, progress: Progress, files: Sequence[File], failure: str, room: int) -> str:
        """Where the Designer has named nothing, each round tries the next suspects."""
        suspects = ranked(files, self.run.task.statement, failure)
        turn = 2 * progress.ladder.futile_repairs % max(len(suspects), 1)
        note = progress.note or ""
        if not note and progress.last and _build_fault(progress):
            blocks = offered_blocks(progress.last.answer)
            note = " ".join(f"`{name}`" for block in blocks for name in functions(block.code))
        parts = chosen(suspects, files, note) or suspects[turn : turn + 2]
        return excerpts.code_of(parts, files, failure, room)

    def _room(self, role: str) -> int:
        """How many characters a prompt may have, and leave space for the reply."""
        context = getattr(self.settings, f"{role}_context_size")
        reply = min(getattr(self.settings, f"{role}_reply_tokens") or context // 4, context // 2)
        return int((context - reply) * _CHARACTERS_PER_TOKEN) - _WORDING


class ResampledProject(GuidedProject):
    """Asks the same thing again, of the project as it was given."""

    has_designer = False
    intervenes = False

    def _starts_again(self, progress: Progress) -> bool:
        return True


def _build_fault(progress: Progress) -> str:
    """The compiler's error, if the last edit was undone for one."""
    latest, base = progress.latest, progress.base
    if latest and base and latest.at != base.at and latest.result.status == "compile_error":
        return latest.result.feedback
    return ""
