"""A turn of proofreading: many short calls that make one reply."""

from collections.abc import Callable
from dataclasses import replace

from langchain_core.messages import AIMessage

from ...tools.models.call import Call
from ...tools.models.model import Completion
from ...tools.projects.proofreading import Change, likeliest, proofread
from ...tools.transcripts.events import Ending
from ..visit import Visit

_TOKENS_TO_READ, _TOKENS_TO_WRITE = 64, 24
_CHOICES = 20  # The most that servers give.


async def proofreading(visit: Visit, call: Call) -> Completion:
    """The lines that the model would write otherwise, and the changes that are worth a try."""
    reply, progress, budget = Completion(), visit.progress, call.sampling.budget
    usage, changes, written = reply.usage, list[Change](), list[str]()
    usual = replace(call.sampling, repeat_penalty=1.0, is_fixed=True)  # Code repeats itself.
    read = 0
    assert progress.base

    async def go_on(start: str, expected: str, is_enough: Callable[[str], object]) -> Completion:
        nonlocal read

        def watch(text: str, piece: str) -> Ending | None:
            visit.run.stopwatch.switch("reading" if expected else "writing")
            return "enough" if is_enough(text.removeprefix(start)) else None

        size, choices = (_TOKENS_TO_READ, _CHOICES) if expected else (_TOKENS_TO_WRITE, None)
        sampling = replace(usual, reply_tokens=size, top_logprobs=choices, expected=expected)
        sampling = sampling.within(budget and budget - usage.output_tokens)
        if sampling.reply_tokens < 1 or visit.is_out_of_time:
            return Completion()
        visit.run.stopwatch.switch("reading")
        prompt = [*call.prompt, AIMessage(start)]
        part = await visit.run.ahead.complete(
            Call(call.model, prompt, sampling, visit.seconds_left, watch, ["nostream"], ())
        )
        # A prompt that goes on from the last is read only from there.
        tokens = part.usage.input_tokens
        is_new = tokens < read // 2
        usage.input_tokens += tokens if is_new else max(tokens - read, 0)
        read, usage.estimated = tokens if is_new else max(tokens, read), True
        usage.output_tokens += part.usage.output_tokens
        usage.seconds = round(usage.seconds + part.usage.seconds, 3)
        return replace(part, text=part.text.removeprefix(start))

    for statement in visit.run.target.to_proofread(progress.base, progress.proofreadings):
        changes += (found := await proofread(statement, go_on))
        for line in dict.fromkeys(str(each.lines[0]) for each in found if each.is_written):
            visit.emit({"type": "text", "text": f"{line}\n", "first": not written})
            written.append(line)
    reply.text = "\n".join(written) or "I would change none of these lines."
    reply.guesses = likeliest([each for each in changes if each.is_written or visit.may_fix])
    return reply
