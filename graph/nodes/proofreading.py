"""A turn of proofreading: many short calls that make one reply."""

from collections.abc import Callable
from dataclasses import replace

from langchain_core.messages import AIMessage

from ...tools.models.call import Call
from ...tools.models.model import Completion
from ...tools.projects.proofreading import proofread
from ...tools.transcripts.events import Ending
from ..visit import Visit

_TOKENS_OF_A_STATEMENT = 40


async def proofreading(visit: Visit, call: Call) -> Completion:
    """The changes that the model would make, a paragraph for each."""
    reply, progress, budget = Completion(), visit.progress, call.sampling.budget
    usage, changes = reply.usage, list[str]()
    assert progress.base

    async def go_on(start: str, is_enough: Callable[[str], object]) -> str:
        def watch(text: str, piece: str) -> Ending | None:
            visit.run.stopwatch.switch("writing")
            return "enough" if is_enough(text.removeprefix(start)) else None

        sampling = replace(call.sampling, reply_tokens=_TOKENS_OF_A_STATEMENT, is_fixed=True)
        sampling = sampling.within(budget and budget - usage.output_tokens)
        if sampling.reply_tokens < 1 or visit.is_out_of_time:
            return ""
        visit.run.stopwatch.switch("reading")
        prompt = [*call.prompt, AIMessage(start)]
        part = await visit.run.ahead.complete(
            Call(call.model, prompt, sampling, visit.seconds_left, watch, ["nostream"], ())
        )
        # Each prompt goes on from the last, so the server reads only the longest.
        usage.input_tokens, usage.estimated = part.usage.input_tokens, True
        usage.output_tokens += part.usage.output_tokens
        usage.seconds = round(usage.seconds + part.usage.seconds, 3)
        return part.text.removeprefix(start)

    for statement in visit.run.target.to_proofread(progress.base, progress.proofreadings):
        for change in await proofread(statement, go_on):
            visit.emit({"type": "text", "text": f"{change}\n\n", "first": not changes})
            changes.append(change)
    reply.text = "\n\n".join(changes) or "I would change none of these lines."
    return reply
