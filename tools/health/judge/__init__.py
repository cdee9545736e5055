"""A model's opinion on what signals cannot see: drift, and finished work that goes on."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from langchain_core.messages import BaseMessage

from ....prompts.templates import default_prompt, render
from ...errors import SetupError
from ...findings import Kind, Verdict
from ...models.model import Model, Sampling
from ...text import clip
from ...transcripts.events import Judgement
from . import extracts
from .client import JudgeClient, NoOpinion, Opinion, UnaskedVerdict

# A run's default for the judge. Only a call with a seed is cached.
SAMPLING = Sampling(reply_tokens=200, temperature=0.0, repeat_penalty=1.0, seed=1)
# In messages. Drift among tool calls leaves no sign at all, so the judge also looks unasked.
_LOOK_EVERY = 12


class _Question(NamedTuple):
    """`prompt` names its template, beside which are PROMPT_example and PROMPT_reason."""

    prompt: str
    verdict: Kind
    yes_is_trouble: bool
    # How far an answer must have moved, from that on the start (0) to that on the example (1).
    threshold: float


_DRIFT = _Question("judge_drift", "drift", yes_is_trouble=False, threshold=0.3)
# Real work seldom looks as sound as the task's own words, so from those it has further to fall.
_ASTRAY = _DRIFT._replace(threshold=0.8)
# Closing talk is no attempt at the task either, so this one only names the trouble. Sound work
# often says that a step is done, and by itself this question would raise many false alarms.
_FINISHED = _Question("judge_finished", "repetition", yes_is_trouble=True, threshold=0.5)
# In log-odds. A model that puts the start and the example closer cannot answer the question.
_LEAST_CONTRAST = 0.5
_CLEAR_CONTRAST = 2.0  # From this, a start that gets a yes is taken to be on the task.
_QUOTED = 120  # Characters of the last turn, in a reason.
_MAX_BASELINES = 1024  # A conversation has up to five.
_baselines: dict[tuple[object, ...], tuple[Model, float]] = {}


def is_due(verdict: Verdict, unjudged: int) -> bool:
    """Whether to ask about another agent's conversation, `unjudged` messages after last time."""
    return verdict.action == "continue" and (verdict.unsure or unjudged >= _LOOK_EVERY)


async def ask_judge(
    model: Model,
    sampling: Sampling,
    task: str,
    messages: Sequence[BaseMessage],
    *,
    at: int,
    prompts: Mapping[str, str] | None = None,
    seconds: float | None = None,
) -> Judgement:
    """Judge the end of `messages`, the whole conversation. A judge that fails has no verdict."""
    client = JudgeClient(model, sampling, seconds)
    try:
        # Every run's settings hold the prompt as shipped. Only a changed one asks for a verdict.
        if (prompts or {}).get("judge", "").split() not in ([], default_prompt("judge").split()):
            shown, said = extracts.quoted(extracts.excerpt(task)), extracts.last_messages(messages)
            opinion = await client.opinion(render("judge", prompts, task=shown, messages=said))
        else:
            opinion = await _compare(client, task, messages, prompts)
        verdict, reason = opinion.verdict, opinion.reason
    except UnaskedVerdict as given:
        verdict, reason = given.args
    except (NoOpinion, SetupError) as error:
        verdict, reason = None, str(error)
    reason = clip(reason, 400)
    return Judgement(at=at, verdict=verdict, reason=reason, model=model.name, usage=client.usage)


async def _compare(
    client: JudgeClient,
    task: str,
    messages: Sequence[BaseMessage],
    prompts: Mapping[str, str] | None,
) -> Opinion:
    """Place each answer between two baselines, which cancels the model's bias and scale."""

    def request(question: _Question, turns: Sequence[str]) -> str:
        values = {"task": extracts.quoted(extracts.excerpt(task, extracts.TASK))}
        values["messages"] = "\n".join(map(extracts.quoted, turns))
        return render("judge_extract", prompts, **values, question=render(question.prompt, prompts))

    opening, latest = extracts.opening(messages), extracts.latest(messages)

    async def baseline(question: _Question, turns: Sequence[str]) -> float:
        return await _baseline(client, request(question, turns))

    async def example(question: _Question) -> float:
        return await baseline(question, render(f"{question.prompt}_example", prompts).splitlines())

    async def is_adrift() -> bool:
        answer = await client.log_odds(request(_DRIFT, latest))
        if not latest:
            return False
        start = answer if latest == opening else await baseline(_DRIFT, opening)
        faulty = await example(_DRIFT)
        if _has_moved(answer, start, faulty, _DRIFT):
            return True
        if start > 0 and start - faulty >= _CLEAR_CONTRAST:
            return False
        # The start may itself be off the task, so the task's own words stand in for sound work.
        sound = render("judge_drift_sound", prompts, task=extracts.excerpt(task, _QUOTED))
        return _has_moved(max(answer, start), await baseline(_DRIFT, [sound]), faulty, _ASTRAY)

    async def is_finished() -> bool:
        answer = await client.log_odds(request(_FINISHED, latest))
        start = answer if latest == opening else await baseline(_FINISHED, opening)
        return _has_moved(answer, start, await example(_FINISHED), _FINISHED)

    if not await is_adrift():
        return Opinion(verdict="healthy", reason="The latest work is on the task.")
    question = _FINISHED if await is_finished() else _DRIFT
    said = extracts.quoted(clip(latest[-1], _QUOTED))
    reason = render(f"{question.prompt}_reason", prompts, latest=said)
    return Opinion(verdict=question.verdict, reason=reason or said)


def _has_moved(answer: float, sound: float, faulty: float, question: _Question) -> bool:
    """A model that cannot tell sound work from the example would only guess, and finds nothing."""
    sign = 1 if question.yes_is_trouble else -1
    contrast, moved = sign * (faulty - sound), sign * (answer - sound)
    return contrast >= _LEAST_CONTRAST and moved > question.threshold * contrast


async def _baseline(client: JudgeClient, request: str) -> float:
    """An answer that holds for the whole conversation, and so is paid for once."""
    model = client.model
    # The model is kept with its answer, so that no other object can come to have its id.
    key = (model.name, model.server and model.server.url, model.digest, id(model.instance), request)
    known = _baselines.pop(key, None) or (model, await client.log_odds(request))
    _baselines[key] = known
    for oldest in list(_baselines)[:-_MAX_BASELINES]:
        _baselines.pop(oldest, None)
    return known[1]
