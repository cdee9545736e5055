"""The default: a draft, a repair after a word from the Designer, then fresh drafts."""

import json

from ...prompts.templates import default_prompt
from ...tools.c.gap import Gap, likely_gaps
from ...tools.progress import Progress
from ...tools.tasks import Case
from ...tools.tester.comparing import can_be_compared
from ...tools.text import clip
from ...tools.transcripts.events import Attempt
from ..turn import Turn
from .strategy import Strategy

# Only the logic is written at this temperature; the usual one gives the same mistake again.
_REWRITE_TEMPERATURE = 0.8
_HINT_WORDS, _EXAMPLE = 12, 200
# Three tests or more seldom let a wrong program through by chance.
_FEW_TESTS = 2
_MOST_REFERENCES, _REPAIRS_OF_A_DISPUTE = 3, 2


class Guided(Strategy):
    """A small model copies what it is shown, so it writes one part again without seeing it."""

    def next(self, progress: Progress) -> Turn:
        """The Designer is asked once about each program that is to be mended."""
        last, base, made = progress.last, progress.base, progress.intervention
        reprompted = made.role if made and made.action == "reprompt" else None
        if last and reprompted == "designer":
            return self._designer(progress, last.prompt)
        if not self.run.task.tests and progress.proposal is None:
            return self._designer(progress, "propose")
        # Of a hidden test that fails, a model may be told nothing, so it needs another input.
        if self.settings.cross_check != "off" and (turn := self._tester(progress)):
            return turn
        asks_designer = progress.note is None and not reprompted and self.settings.designer_words
        gap = base and self._gap(progress, base)
        if not base or self._is_time_for_a_draft(progress, base, gap):
            if asks_designer and self.settings.plan_first and not progress.rounds:
                return self._designer(progress, "plan")
            return self.turn(progress, "draft", "draft")
        if not gap:
            if asks_designer:
                return self._designer(progress, "diagnose")
            return self.turn(progress, "repair", "repair")
        # The usual hint gains a small model nothing, so only one of the user's own is asked for.
        has_hint = self.settings.templates["hint"] != default_prompt("hint")
        is_new = not last or last.purpose != "rewrite"
        if asks_designer and has_hint and is_new and base.result.status == "failed":
            return self._designer(progress, "hint")
        return self.turn(progress, "rewrite", "rewrite", gap=gap, temperature=_REWRITE_TEMPERATURE)

    def after_a_pass(self, progress: Progress) -> Turn | None:
        """Few tests prove little, so the Designer tests further, and a dispute earns repairs."""
        task, base, wanted = self.run.task, progress.base, self.settings.cross_check
        is_thin = not progress.given and (not task.verifies or len(task.tests) <= _FEW_TESTS)
        if not base or not (is_thin if wanted == "auto" else wanted == "always"):
            return None
        if turn := self._tester(progress):
            return turn
        if not progress.dispute(base) or progress.futile_repairs >= _REPAIRS_OF_A_DISPUTE:
            return None
        if gap := self._gap(progress, base):
            return self.turn(
                progress, "rewrite", "rewrite", gap=gap, temperature=_REWRITE_TEMPERATURE
            )
        return self.turn(progress, "repair", "repair")

    def _tester(self, progress: Progress) -> Turn | None:
        """A reference until one passes the tests, then inputs, then a second one on a dispute."""
        task, asked, found = (
            self.run.tested_task(progress),
            progress.references,
            progress.comparison,
        )
        if not progress.looks_right or not can_be_compared(task):
            return None
        if asked and not any("print(" in reply for reply in asked):
            return None  # This Designer does not write Python.
        accepted, may_ask = found.references if found else 0, len(asked) < _MOST_REFERENCES
        if may_ask and accepted < (2 if progress.dispute(progress.base) else 1):
            return self.turn(progress, "reference", "reference")
        examples = [t.input for t in task.tests if isinstance(t, Case) and not t.hidden]
        if progress.inputs is None and task.verifies and examples:
            turn = self.turn(progress, "inputs", "inputs")
            turn.values["example"] = json.dumps(clip(examples[0].strip("\n"), _EXAMPLE))
            return turn
        return None

    def _designer(self, progress: Progress, prompt: str) -> Turn:
        words = self.settings.designer_words
        words = min(words, _HINT_WORDS) if prompt == "hint" else words
        return self.turn(progress, "tests" if prompt == "propose" else "note", prompt, words=words)

    def _is_time_for_a_draft(self, progress: Progress, base: Attempt, gap: Gap | None) -> bool:
        made, latest, limit = progress.intervention, progress.latest, self.settings.max_tokens
        if progress.given or (made and made.cause == "regression"):
            return False  # There is a program to go back to.
        if progress.dispute(base) and not progress.futile_repairs:
            return False
        if gap and limit is not None and limit - progress.output_tokens < progress.draft_tokens:
            return False  # The last tokens can still buy a part, where a draft would be cut off.
        if not gap and made and (made.action, made.cause) == ("reprompt", "repetition"):
            return True  # Shown its program again, it would copy it again.
        # An edit that could not be placed gets one more try, with the reason.
        allowed = self.settings.repairs + bool(latest and latest.unplaced)
        # A model that has wasted its repairs on one draft gets more only for a compile error.
        wasted = progress.ladder.futile_repairs if base.result.status == "failed" else 0
        return max(progress.futile_repairs, wasted) >= allowed

    def _gap(self, progress: Progress, base: Attempt) -> Gap | None:
        """The part to write again, or None if the program is to be repaired whole."""
        settings = self.settings
        writer = "escalate_to" if progress.escalated and settings.escalate_to else "programmer"
        copies = writer in self.run.small and not (settings.programmer_thinking or progress.given)
        in_parts = copies if settings.repair == "auto" else settings.repair == "part"
        can_start = "no_start" not in progress.quirks.get("programmer", ())
        if not (in_parts and can_start) or progress.awaits_change(base):
            return None
        gaps = likely_gaps(base.program or "", base.result, base.suspects)
        return gaps[progress.futile_repairs % len(gaps)] if gaps else None
