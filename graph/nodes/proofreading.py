"""A turn of proofreading: many short calls that make one reply."""

from collections.abc import Callable
from dataclasses import replace
from math import inf

from langchain_core.messages import AIMessage

from ...tools.models.call import Call
from ...tools.models.faults import PromptTooLong
from ...tools.models.model import Completion
from ...tools.projects.doubts import shared
from ...tools.projects.proofreading import changed_line, likeliest, proofread
from ...tools.text import estimate_tokens
from ...tools.transcripts.events import Ending
from ..policy import spent_budget
from ..visit import Visit

_TOKENS_TO_READ, _TOKENS_TO_WRITE = 64, 24
_CHOICES = 20  # The most that servers give.
_EARLY_TRIES, _SHARE_FOR_TESTS = 120, 0.15


async def proofreading(visit: Visit, call: Call) -> Completion:
    """The lines that the model would write otherwise, and the changes that are worth a try."""
    reply, progress, budget = Completion(), visit.progress, call.sampling.budget
    last, latest, usage, written = progress.last, progress.latest, reply.usage, list[str]()
    guesses = last.guesses[latest.tried :] if last and latest else []
    usual = replace(call.sampling, repeat_penalty=1.0, is_fixed=True)  # Code repeats itself.
    usage.input_tokens, usage.estimated, read = call.prompt_tokens, True, ""
    kept_for_tests = (visit.context.max_seconds or 0) * _SHARE_FOR_TESTS
    assert progress.base

    async def go_on(
        start: str, expected: str, is_enough: Callable[[str], object]
    ) -> Completion | None:
        nonlocal read

        def watch(text: str, piece: str) -> Ending | None:
            visit.run.stopwatch.switch("reading" if expected else "writing")
            is_echo = start.startswith(text)  # Some servers send the start of the reply back.
            return "enough" if not is_echo and is_enough(text.removeprefix(start)) else None

        size, choices = (_TOKENS_TO_READ, _CHOICES) if expected else (_TOKENS_TO_WRITE, None)
        sampling = replace(usual, reply_tokens=size, top_logprobs=choices, expected=expected)
        sampling = sampling.within(budget and budget - usage.output_tokens)
        if sampling.reply_tokens < 1 or (visit.seconds_left or inf) < kept_for_tests:
            return None
        visit.run.stopwatch.switch("reading")
        prompt = [*call.prompt, AIMessage(start)]
        try:
            part = await visit.run.ahead.complete(
                Call(call.model, prompt, sampling, visit.seconds_left, watch, ["nostream"], ())
            )
        except PromptTooLong:  # The statement's slips are tried all the same.
            return None
        if not read.startswith(text := start + expected):  # A server reads only what is new.
            usage.input_tokens += estimate_tokens(text[shared(read, text) :])
            read = text
        usage.output_tokens += part.usage.output_tokens
        usage.seconds = round(usage.seconds + part.usage.seconds, 3)
        if part.text.startswith(start):
            return Completion(part.text.removeprefix(start))
        return None if part.text.lstrip().startswith(("<think", "```")) else part

    for statement in visit.run.target.to_proofread(progress.base, progress.proofreadings):
        guesses += (found := await proofread(statement, go_on))
        for line in (str(changed_line(e, statement.source)) for e in found if e.is_written):
            visit.emit({"type": "text", "text": f"{line}\n", "first": not written})
            written.append(line)
    reply.text = "\n".join(written) or "I would change none of these lines."
    reply.guesses = likeliest(each for each in guesses if each.is_written or visit.may_fix)
    return reply


def guesses_due(visit: Visit) -> int | None:
    """An unlikely change waits while there are lines to read, which may hold a likelier."""
    progress = visit.progress
    assert progress.base
    unread = visit.run.target.to_proofread(progress.base, progress.proofreadings)
    return _EARLY_TRIES if unread and not spent_budget(progress, visit.context) else None
