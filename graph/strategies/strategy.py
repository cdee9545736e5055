"""What every strategy is: a choice of the next turn, and the material for its prompt."""

import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from ...prompts.templates import render
from ...tools.c.checking.checker import feedback_on
from ...tools.progress import Progress
from ...tools.replies import split_thinking
from ...tools.results import REPRODUCTION
from ...tools.targets.target import Need
from ...tools.tasks import Case
from ...tools.text import clip, fenced, quote
from ...tools.transcripts.events import Goal
from ..run import SMALL_BELOW, Run
from ..settings import Settings
from ..turn import Turn

# A longer example costs more to read than it teaches.
_EXAMPLE_CHARACTERS = 300
# Fewer than code usually has, since a prompt that does not fit ends the run.
_CHARACTERS_PER_TOKEN = 2.6
_REPAIRS_WELL_FROM = 10  # Billions of parameters. Larger models are unmeasured.
_WORDING, _SUSPECT_LINES = 600, 4
_SHOW_THE_PROGRAM = ("repair", "diagnose")
_CODE = re.compile(r"```.*?(?:```|\Z)|^#include", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Strategy(ABC):
    """`temperature` and `thinking` are defaults; None leaves the temperature to the model."""

    has_designer: ClassVar[bool] = True
    intervenes: ClassVar[bool] = True  # Else the monitor's verdicts are only recorded.
    fixes: ClassVar[bool] = True  # Unless the setting says otherwise.
    cuts_replies: ClassVar[bool] = True
    ends_on_a_pass: ClassVar[bool] = True
    temperature: ClassVar[float | None] = 0.5
    thinking: ClassVar[bool] = False
    prompts: ClassVar[Mapping[str, str]] = {}  # Templates of its own, by name.

    run: Run
    settings: Settings

    @abstractmethod
    def next(self, progress: Progress) -> Turn:
        """The turn that comes next."""

    def after_a_pass(self, progress: Progress) -> Turn | None:
        """A turn that is still worth taking once a program will do."""
        return None

    def again(self, progress: Progress, turn: Turn) -> Turn | None:
        """What is likely to be asked several times more, if this turn gains nothing."""
        if turn.goal != "draft" or turn.chat:
            return None
        advice = self.guidance(progress)
        values = turn.values | {"advice": advice and f"{advice}\n\n"}
        return turn.model_copy(update={"values": values})

    def turn(self, progress: Progress, goal: Goal, prompt: str, **options: Any) -> Turn:
        """A turn whose template may use {task}, {program}, {feedback} and {advice}.

        The target fills in {program}, and may have a template of its own in place of this one.
        """
        settings, base = self.settings, progress.base if goal != "draft" else None
        values = {
            "task": self._describe_task(),
            "feedback": self._feedback(progress, prompt in _SHOW_THE_PROGRAM) if base else "",
            "advice": "".join(f"{each}\n\n" for each in self._advice(progress, goal) if each),
            "format": self._render(f"format_{settings.edit_format}"),
        }
        room = self.room("designer" if goal == "note" else "programmer")
        room = max(room - sum(min(len(text), room // 2) for text in values.values()), 0)
        tries, note = progress.since_gain.futile_repairs, progress.note or ""
        asks_for_edit = "{format}" in settings.templates.get(prompt, "")
        need = Need(prompt, base, room, note, tries, settings.edit_format == "lines", asks_for_edit)
        view = self.run.target.show(need)
        usual = {"values": values | view.values, "words": settings.designer_words}
        usual["is_blank"] = goal == "draft" and not view.values["program"]
        usual["is_retyped"] = view.prompt == "repair" and not asks_for_edit
        turn = Turn(goal=goal, prompt=view.prompt, **usual | options)
        # A small model calls no tools, and would only be slowed by reading of them.
        is_small = self.is_small(turn.speaker)
        may_call = not is_small if settings.max_steps is None else settings.max_steps > 0
        turn.has_tools = options.get("has_tools", may_call and self.run.target.has_tools)
        return turn

    def is_small(self, role: str) -> bool:
        """Whether the model that now plays the role is known to be."""
        return self.run.part(role, self.settings) in self.run.small

    def writes_in_parts(self, progress: Progress, at_any_size: bool = False) -> bool:
        """Whether the Programmer would copy a fault that it was shown, and so is not shown it."""
        settings = self.settings
        copies = (at_any_size or self.is_small("programmer")) and not settings.programmer_thinking
        can_start = "no_start" not in progress.quirks.get("programmer", ())
        return can_start and (copies if settings.repair == "auto" else settings.repair == "part")

    @property
    def translates(self) -> bool:
        """Whether the Designer's Python is likelier to be right than the Programmer's repair."""
        settings = self.settings
        size = self.run.about_model("programmer", settings).get("billions", 0)
        suits = SMALL_BELOW <= size < _REPAIRS_WELL_FROM and not settings.programmer_thinking
        suits &= not self.is_small("designer") and settings.cross_check != "off"
        return suits if settings.repair == "auto" else settings.repair == "translation"

    def guidance(self, progress: Progress) -> str:
        """A person's advice, if there is any."""
        return progress.guidance and self._render("guidance", guidance=progress.guidance)

    def _describe_task(self) -> str:
        """The statement, and the first short visible case, which shows the format of the output."""
        statement = self.run.task.statement.strip()
        for test in self.run.target.task.tests:
            if isinstance(test, Case) and not test.hidden and (example := self._example(test)):
                return f"{statement}\n\n{example}"
        return statement

    def _example(self, case: Case) -> str:
        """Nothing for a long case, or for one whose `output` is not just what has to be printed."""
        given, wanted = case.input.strip("\n"), case.output.strip("\n")
        arguments = shlex.join(case.args)
        is_literal = case.match != "pattern" and case.validator_args is None and not case.any_output
        size = sum(map(len, (given, wanted, arguments, *case.files.values())))
        if not is_literal or size > _EXAMPLE_CHARACTERS:
            return ""
        parts = [self._render("example_arguments", arguments=arguments)] if arguments else []
        parts += [self._render("example_file", file=n, text=t) for n, t in case.files.items()]
        example = self._render("example", input=given, output=wanted)
        return example and "\n".join(filter(None, [*parts, example]))

    def _feedback(self, progress: Progress, shows_lines: bool) -> str:
        base, latest = progress.base, progress.latest
        assert base and latest
        feedback = feedback_on(base.result, self.settings.templates)
        if progress.awaits_change(base) and base.result.status == "passed":
            feedback = self._render("feedback_change")
        failed = [test.name for test in base.result.tests if test.evidence]
        if (own := progress.reproduction) and failed == [REPRODUCTION]:
            test = clip("".join(filter(None, own.files.values())), _EXAMPLE_CHARACTERS * 4)
            shown = fenced(test, "c") if len(own.files) == 1 and "main" in test else ""
            feedback = self._render("feedback_reproduction", test=shown, failure=feedback)
        if dispute := progress.dispute(base):
            shown = {"input": quote(dispute.input), "expected": quote(dispute.expected)}
            name = "feedback_crash" if dispute.printed is None else "feedback_dispute"
            shown["fault"] = dispute.report or "The program crashed."
            feedback = self._render(name, **shown, printed=quote(dispute.printed or ""))
        # The head of a long ranking is as often wrong as right, and a model would believe it.
        named = base.suspects if len(base.suspects) <= _SUSPECT_LINES else []
        lines = "\n".join(str(line) for line in named if line.code not in feedback)
        if base.suggestion:
            feedback += "\n" + self._render("feedback_suggestion", suggestion=base.suggestion)
        elif lines and base.result.status == "failed" and shows_lines:
            feedback += "\n" + self._render("feedback_lines", lines=lines)
        if latest.unplaced:
            feedback += "\n" + self._render("feedback_edit", reason=latest.unplaced)
        elif progress.given and latest is not base and latest.result.build_error:
            feedback += "\n" + self._render("project_unplaced", reason=latest.result.feedback)
        return feedback

    def room(self, role: str) -> int:
        """How many characters a prompt may have, and leave space for the reply."""
        context = getattr(self.settings, f"{role}_context_size")
        context = min(context, self.run.about_model(role, self.settings).get("context", context))
        reply = min(getattr(self.settings, f"{role}_reply_tokens") or context // 4, context // 2)
        return int((context - reply) * _CHARACTERS_PER_TOKEN) - _WORDING

    def _advice(self, progress: Progress, goal: Goal) -> list[str]:
        is_programmers = goal in ("draft", "repair", "rewrite", "chat")
        note = _without_code(progress.note or "") if is_programmers else ""
        made = progress.intervention if goal not in ("reference", "inputs") else None
        reprompt = made.advice if made and made.action == "reprompt" else ""
        return [note and self._render("note", note=note), self.guidance(progress), reprompt]

    def _render(self, name: str, **values: str) -> str:
        return render(name, self.settings.templates, **values)


def _without_code(reply: str) -> str:
    """A Designer's words and any lines that it quotes, without thinking and without a program."""
    answer = split_thinking(reply)[0]
    for code in _CODE.finditer(answer):
        if "#include" in code[0] or "main(" in code[0] or code[0].count("```") < 2:
            words = answer[: code.start()].strip()
            if words.endswith(":"):  # "Here is the code:" now leads nowhere.
                words = words[: max(words.rfind(mark) for mark in ".!?\n") + 1]
            return words.strip()
    return answer.strip()
