"""Plays a recorded conversation to the monitor, one message at a time."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.messages import BaseMessage

from ..tools.c.checking.checker import check_program
from ..tools.c.find import find_program
from ..tools.health import Thresholds
from ..tools.health.judge import SAMPLING, ask_judge, is_due
from ..tools.models.background import run_blocking
from ..tools.models.model import Model
from ..tools.progress import Progress
from ..tools.results import PROGRAM_FILE, CheckResult
from ..tools.runners.choosing import find_runner
from ..tools.tasks import Task
from ..tools.transcripts import Transcript
from ..tools.transcripts.events import Attempt, Ended, Event, Message, Observation, Setup
from ..tools.workspace.workspace import Changes


class Analysis:
    """Of a transcript that holds the monitor's observations, and its fold."""

    def __init__(self, observed: Transcript, progress: Progress) -> None:
        self.transcript, self.source = observed, observed.source
        self.messages, self.findings = len(observed.messages), progress.findings
        passing = (each.at for each in observed.of(Attempt) if progress.answers(each))
        self.first_passing = next(filter(None, passing), None) if progress.setup.verifies else None
        stop = next((seen for seen in observed.of(Observation) if seen.action == "stop"), None)
        self.stop_at, self.reason = (stop.at, stop.reason) if stop else (None, "")
        self.saved = share_after(observed, self.stop_at)

    def as_json(self) -> dict[str, Any]:
        keys = ("source", "messages", "first_passing", "stop_at", "reason")
        rest = {"saved": round(self.saved, 4), "findings": [f.model_dump() for f in self.findings]}
        return {key: getattr(self, key) for key in keys} | rest


def replay(
    transcript: Transcript,
    task: Task | None = None,
    *,
    thresholds: Thresholds | None = None,
    embeddings: Embeddings | None = None,
    check: Callable[[str | None], CheckResult] | None = None,
    jobs: int = 1,
    on_tested: Callable[[int, int], None] = lambda done, total: None,
    judge: Model | None = None,
    live: Iterable[Event] | None = None,
    goes_on: Callable[[Observation], bool] = lambda seen: True,
) -> Analysis:
    """Programs run, `jobs` at once, only if there is a `task`; else recorded results stand.

    Without `thresholds`, one of our runs is read under its own. The events of a log that is
    still being written come from `live`. `goes_on` is given each observation at once.
    """
    changes: dict[str, Any] = {"thresholds": thresholds.model_dump()} if thresholds else {}
    events = transcript.events if live is None else live
    if task:
        check = check or partial(check_program, task=task, runner=find_runner())
        events = _tested(list(events), check, jobs, on_tested)
        changes["verifies"] = task.verifies
    setup = (transcript.header.setup or Setup()).model_copy(update=changes)
    events = (e.model_copy(update=changes) if isinstance(e, Setup) else e for e in events)
    statement = task.statement if task else transcript.header.task
    progress = Progress(task=statement, setup=setup, embeddings=embeddings)
    header = transcript.header.model_copy(update={"setup": setup})
    seen = Transcript(source=transcript.source, header=header)
    for event in _observed(events, progress, judge, live is None or bool(header.protocol)):
        seen.events.append(event)
        if isinstance(event, Observation) and not goes_on(event):
            break
    if task and not task.verifies and any(map(progress.answers, seen.of(Attempt))):
        seen.events.append(Ended(status="unverified", reason="The task has no tests."))
    return Analysis(seen, progress)


def _observed(
    events: Iterable[Event], progress: Progress, judge: Model | None, awaits_tests: bool
) -> Iterator[Event]:
    """The events, folded into `progress`, with its monitor's observations for any recorded ones."""
    said: dict[int, BaseMessage] = {}

    def news() -> Iterator[Event]:
        nonlocal judge
        progress.observe()
        if progress.verdict.action == "stop":
            judge = None  # It is slow, and nothing after the stop would have been said.
        if judge and (last := progress.last) and last.number not in said:
            said[last.number] = last.as_langchain()
            if is_due(progress.verdict, last.number - progress.judged):
                asked = ask_judge(judge, SAMPLING, progress.task, [*said.values()], at=last.number)
                progress.apply(judgement := run_blocking(asked))
                yield judgement
        if observation := progress.observe():
            progress.apply(observation)
            yield observation

    event = None
    for event in events:
        if progress.follows_the_verdict(event):
            yield from news()
        if not isinstance(event, Observation):
            progress.apply(event)
            yield event
        if not awaits_tests:
            yield from news()
    if not isinstance(event, Ended):
        yield from news()


def share_after(transcript: Transcript, number: int | None) -> float:
    """The share of the agents' text, by characters, that follows message `number`."""
    after = sum(each.size for each in transcript.messages if number and each.number > number)
    return after / (sum(each.size for each in transcript.messages) or 1)


def _tested(
    events: list[Event],
    check: Callable[[str | None], CheckResult],
    jobs: int,
    on_tested: Callable[[int, int], None],
) -> list[Event]:
    """A run's own attempts keep their edits and fixes; a log's programs are found first."""
    if not any(isinstance(event, Attempt) for event in events):
        events = list(_with_attempts(events))
    programs = list(dict.fromkeys(each.program for each in events if isinstance(each, Attempt)))
    results: dict[str | None, CheckResult] = {}
    with ThreadPoolExecutor(jobs) as pool:
        # Leaving this loop cancels the rest, so Ctrl-C does not wait for every program.
        for result in pool.map(check, programs):
            results[programs[len(results)]] = result
            on_tested(len(results), len(programs))
    for place, each in enumerate(events):
        if isinstance(each, Attempt):
            events[place] = each.model_copy(update={"result": results[each.program]})
    return events


def _with_attempts(events: list[Event]) -> Iterator[Event]:
    """Each reply of the Programmer; where there is none, any program but a Designer's."""
    has_programmer = any(isinstance(e, Message) and e.role == "programmer" for e in events)
    find, pending = cache(find_program), CheckResult(status="no_code")
    for event in events:
        yield event
        if isinstance(event, Message):
            may_code = not (has_programmer or event.role == "designer" or event.tool_call_id)
            if event.role == "programmer" or (may_code and find(event.content)):
                program = find(event.content)
                files: Changes | None = {PROGRAM_FILE: program} if program else None
                yield Attempt(at=event.number, files=files, result=pending)
