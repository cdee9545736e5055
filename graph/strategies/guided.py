"""The default: a draft, a repair, then fresh drafts; and a stress test of what passes."""

from ...prompts.templates import default_prompt
from ...tools.c.gap import Gap, likely_gaps
from ...tools.progress import Progress
from ...tools.tester.inputs import FEW_TESTS
from ...tools.transcripts.events import Attempt
from ..turn import Turn
from .strategy import Strategy
from .tester import has_tried_translating, testing_turn, translating_turn, wants_a_witness

# Only the logic is written at this temperature; the usual one gives the same mistake again.
_REWRITE_TEMPERATURE = 0.8
_HINT_WORDS = 12
# The rounds that a dispute earns: repairs if it stands, and then fresh drafts.
_REPAIRS_OF_A_DISPUTE, _DRAFTS_OF_A_DISPUTE = 2, 2
# In code of several files, each error that is mended may uncover the next with no gain to show.
_EXTRA_REPAIRS_OF_A_BUILD = 2


class Guided(Strategy):
    """A small model copies what it is shown, so it writes one part again without seeing it."""

    def next(self, progress: Progress) -> Turn:
        if self._wants_reproduction(progress):
            turn = self.turn(progress, "reproduce", "project_reproduce")
            turn.values["feedback"] = "".join(
                each.result.feedback for each in progress.reproductions[-1:]
            )
            return turn
        if self._wants_proofreading(progress):
            return self.turn(progress, "proofread", "proofread", temperature=0, has_tools=False)
        if turn := translating_turn(self, progress):
            return turn
        if prompt := self._question(progress):
            words = self.settings.designer_words
            words = min(words, _HINT_WORDS) if prompt == "hint" else words
            goal = "tests" if prompt == "propose" else "note"
            return self.turn(progress, goal, prompt, words=words)
        # Of a hidden test that fails, a model may be told nothing, so it needs another input.
        if self.settings.cross_check != "off" and (turn := testing_turn(self, progress)):
            return turn
        if progress.base and not self._is_time_for_a_draft(progress, progress.base):
            return self._mend(progress, progress.base)
        return self.turn(progress, "draft", "draft")

    def after_a_pass(self, progress: Progress) -> Turn | None:
        """Few tests prove little, so the Designer tests further. A dispute earns more rounds."""
        task, best, wanted = self.run.task, progress.best, self.settings.cross_check
        is_thin = len(task.tests) <= FEW_TESTS if task.verifies else not progress.given
        is_thin |= bool(best and best.is_blind)
        # No model is called for a program that passes as it was given.
        is_wanted = wanted == "always" or (wanted == "auto" and is_thin and progress.rounds)
        if is_wanted and (turn := testing_turn(self, progress)):
            return turn
        wants_draft = is_wanted and task.verifies and wants_a_witness(progress)
        if best and (dispute := progress.dispute(best)):
            spent = progress.rounds - (progress.doubted_in or 0)
            repairs = _REPAIRS_OF_A_DISPUTE if dispute.stands else 0
            is_outvoted = spent < repairs and dispute.printed is not None
            if is_outvoted and (turn := translating_turn(self, progress)):
                return turn
            if spent < repairs and progress.base is best:
                return self._mend(progress, best)
            wants_draft = spent < repairs + _DRAFTS_OF_A_DISPUTE
        if wants_draft and self.run.target.may_draft:
            return self.turn(progress, "draft", "draft")
        return None

    def again(self, progress: Progress, turn: Turn) -> Turn | None:
        """A repair that gains nothing is followed by fresh drafts."""
        is_mending = turn.goal in ("note", "repair", "rewrite") and not progress.looks_right
        if is_mending and progress.base and self.run.target.may_draft:
            turn = self.turn(progress, "draft", "draft")
        return super().again(progress, turn)

    def _wants_reproduction(self, progress: Progress) -> bool:
        """One that does not build gets a second try."""
        tried = [each.result.status for each in progress.reproductions]
        is_open = self.run.target.needs_reproduction and not progress.rounds
        return is_open and bool(self.settings.designer_words) and tried in ([], ["compile_error"])

    def _wants_proofreading(self, progress: Progress) -> bool:
        base, target = progress.base, self.run.target
        if not base or base.at or base.result.status != "failed" or target.may_draft:
            return False
        # On our own engine, reading a line costs far less than writing one.
        about = self.run.about_model("programmer", self.settings)
        is_wanted = (
            self.writes_in_parts(progress, "engine" in about) and self.settings.search_seconds > 0
        )
        return is_wanted and bool(target.to_proofread(base, progress.proofreadings))

    def _question(self, progress: Progress) -> str:
        """The prompt of what the Designer is to be asked now. It is asked once about each base."""
        last, base, made = progress.last, progress.base, progress.intervention
        reprompted = made.role if made and made.action == "reprompt" else None
        if last and reprompted == "designer":
            return last.prompt if last.prompt != "project_reproduce" else ""
        if self.run.target.needs_tests and progress.proposal is None:
            return "propose"
        is_testing = self.settings.cross_check != "off" and testing_turn(self, progress)
        is_asked = progress.note is not None
        if is_asked or reprompted or is_testing or not self.settings.designer_words:
            return ""
        if not base or self._is_time_for_a_draft(progress, base):
            return "plan" if self.settings.plan_first and not progress.rounds else ""
        if not self._gap(progress, base):
            # A small model's word on a program mends no more than the failure alone does.
            is_small = self.is_small("designer") and self.settings.repair == "auto"
            return "" if is_small or has_tried_translating(self, progress) else "diagnose"
        # The usual hint gains a small model nothing, so only one of the user's own is asked for.
        has_hint = self.settings.templates["hint"] != default_prompt("hint")
        is_new = not last or last.purpose != "rewrite"
        return "hint" if has_hint and is_new and base.result.status == "failed" else ""

    def _mend(self, progress: Progress, base: Attempt) -> Turn:
        if gap := self._gap(progress, base):
            return self.turn(
                progress, "rewrite", "rewrite", gap=gap, temperature=_REWRITE_TEMPERATURE
            )
        return self.turn(progress, "repair", "repair")

    def _is_time_for_a_draft(self, progress: Progress, base: Attempt) -> bool:
        made, limit = progress.intervention, self.settings.max_tokens
        gap = self._gap(progress, base)
        cause = made and made.action == "reprompt" and made.cause
        must_mend = (
            not self.run.target.may_draft
            or (made and made.cause == "regression")  # There is a program to go back to.
            or (progress.dispute(base) and not progress.futile_repairs)
            # The last tokens can still buy a part, where a draft would be cut off.
            or (
                gap and limit is not None and limit - progress.output_tokens < progress.draft_tokens
            )
        )
        # Shown its program again, a model that has repeated it would copy it again.
        is_worthless = not (base.at or base.handed_in) or (cause == "repetition" and not gap)
        return not must_mend and (is_worthless or self._has_used_its_repairs(progress, base))

    def _has_used_its_repairs(self, progress: Progress, base: Attempt) -> bool:
        # With no test passed and no line to blame, such a model's next draft is the better bet.
        is_aimless = base.result.tests and not (base.result.passed_names or base.result.places)
        if is_aimless and has_tried_translating(self, progress):
            return True
        # An edit that could not be placed gets one more try, with the reason.
        allowed = self.settings.repairs + bool(progress.latest and progress.latest.unplaced)
        if base.result.status == "compile_error" and not base.program:
            allowed += _EXTRA_REPAIRS_OF_A_BUILD
        # A model that has wasted its repairs on one draft gets more only for a compile error.
        wasted = progress.since_gain.futile_repairs if base.result.status == "failed" else 0
        return max(progress.futile_repairs, wasted) >= allowed

    def _gap(self, progress: Progress, base: Attempt) -> Gap | None:
        """The part to write again, or None if the program is to be repaired whole."""
        is_unseen = self.writes_in_parts(progress) and not progress.awaits_change(base)
        if not (is_unseen and base.program) or (progress.given and self.settings.repair == "auto"):
            return None
        gaps = likely_gaps(base.program, base.result, [each.line for each in base.suspects])
        return gaps[progress.futile_repairs % len(gaps)] if gaps else None
