"""Whose turn it is, and the prompt that they get."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from ..prompts.templates import render
from ..tools.c.feedback import feedback_on
from ..tools.c.reply import split_thinking
from ..tools.tasks import Case, Task
from .context import Context
from .progress import Progress
from .rewriting import next_gap
from .run import Run

Speaker = Literal["designer", "programmer"]

# A longer example costs more to read than it teaches.
_EXAMPLE_CHARACTERS = 300


def next_turn(run: Run, progress: Progress, context: Context) -> tuple[Speaker, str]:
    """Who speaks next, and the name of their prompt."""
    last = progress.last
    if context.protocol == "free":
        speaker = "designer" if last and last.role == "programmer" else "programmer"
        return speaker, f"free_{speaker}"
    if not context.rules.has_designer:
        return "programmer", "repair" if run.given else "draft"
    reprompted = progress.reprompt.role if progress.reprompt else None
    if last and reprompted == "designer":
        return "designer", last.prompt
    if not run.task.tests and "propose" not in progress.uses:
        return "designer", "propose"
    asks_designer = progress.note is None and not reprompted
    if progress.base and next_gap(run, progress, context):
        # Asked twice about one draft, a small Designer says the same again.
        is_new = not last or last.prompt != "rewrite"
        hints = asks_designer and is_new and progress.base.result.status == "failed"
        return ("designer", "hint") if hints else ("programmer", "rewrite")
    if progress.base:
        return ("designer", "diagnose") if asks_designer else ("programmer", "repair")
    if asks_designer and context.plan_first and not progress.rounds:
        return "designer", "plan"
    return "programmer", "draft"


def guided_prompt(name: str, run: Run, progress: Progress, context: Context) -> list[BaseMessage]:
    """Built from the state, not the chat. What both roles share comes first, for the cache."""
    templates, base = context.templates, progress.base
    feedback = feedback_on(base.result.tests, templates) or base.result.feedback if base else ""
    if base and progress.awaits_change(base, run) and base.result.status == "passed":
        feedback = render("feedback_change", templates)
    for_programmer = name in ("draft", "repair", "rewrite")
    additions = [
        for_programmer and progress.note and render("note", templates, note=progress.note),
        progress.guidance and render("guidance", templates, guidance=progress.guidance),
        progress.reprompt and progress.reprompt.advice,
    ]
    request = render(
        name,
        templates,
        task=_describe(run.task, context),
        program=(base.program or "").strip() if base else "",
        feedback=feedback,
        advice="".join(f"{each}\n\n" for each in additions if each),
    )
    return [SystemMessage(render("system", templates)), HumanMessage(request)]


def free_prompt(
    speaker: Speaker, run: Run, history: Sequence[BaseMessage], context: Context
) -> list[BaseMessage]:
    """The chat as one agent sees it: no test results, and for the Designer no task."""
    prompt: list[BaseMessage] = [SystemMessage(render(f"free_{speaker}", context.templates))]
    if speaker == "programmer":
        prompt.append(HumanMessage("\n\n".join(filter(None, [run.task.statement, run.given]))))
    return prompt + [_as_heard(str(each.content), each.name == speaker) for each in history]


@lru_cache(maxsize=1024)  # Each turn shows the whole window again.
def _as_heard(text: str, is_own: bool) -> BaseMessage:
    said = split_thinking(text)[0].strip() or text
    return AIMessage(said) if is_own else HumanMessage(said)


def _describe(task: Task, context: Context) -> str:
    """The statement, and the first short visible case, which shows the format of the output."""
    for test in task.tests:
        if isinstance(test, Case) and not test.hidden and test.match != "pattern":
            given, wanted = test.input.strip("\n"), test.output.strip("\n")
            if len(given + wanted) <= _EXAMPLE_CHARACTERS:
                example = render("example", context.templates, input=given, output=wanted)
                return f"{task.statement.strip()}\n\n{example}"
    return task.statement.strip()
