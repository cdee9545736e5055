"""Plays a recorded conversation to the monitor, one message at a time."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any

from langchain_core.embeddings import Embeddings

from ..tools.c.checking.checker import check_program
from ..tools.findings import Finding
from ..tools.health import Thresholds
from ..tools.progress import Progress, setup_of
from ..tools.results import CheckResult
from ..tools.runners.choosing import find_runner
from ..tools.runners.runner import Runner
from ..tools.tasks import Task
from ..tools.transcripts import Transcript
from ..tools.transcripts.events import Attempt, Ended, Event, Judgement, Message, Observation, Setup
from ..tools.workspace.find import find_program

# Called once the monitor has read a message. `SecondOpinion` is one.
Judge = Callable[[Progress], Judgement | None]


@dataclass(frozen=True)
class Analysis:
    """`saved` is the share of the agents' text, by characters, that came after `stop_at`."""

    source: str
    messages: int
    first_passing: int | None
    stop_at: int | None
    saved: float
    findings: list[Finding]
    transcript: Transcript
    reason: str = ""  # For the stop: what repeated, and where.

    @classmethod
    def of(cls, observed: Transcript, progress: Progress) -> "Analysis":
        """Of a transcript that holds the monitor's observations, and its fold."""
        passing = (each.at for each in observed.of(Attempt) if progress.answers(each))
        stop = next((seen for seen in observed.of(Observation) if seen.action == "stop"), None)
        return cls(
            source=observed.source,
            messages=len(observed.messages),
            first_passing=next(filter(None, passing), None) if progress.setup.verifies else None,
            stop_at=stop and stop.at,
            saved=share_after(observed, stop and stop.at),
            findings=progress.findings,
            transcript=observed,
            reason=stop.reason if stop else "",
        )

    def as_json(self) -> dict[str, Any]:
        """Everything but the transcript."""
        return {
            "source": self.source,
            "messages": self.messages,
            "first_passing": self.first_passing,
            "stop_at": self.stop_at,
            "reason": self.reason,
            "saved": round(self.saved, 4),
            "findings": [finding.model_dump() for finding in self.findings],
        }


def replay(
    transcript: Transcript,
    task: Task | None = None,
    *,
    thresholds: Thresholds | None = None,
    embeddings: Embeddings | None = None,
    toolchain: Runner | None = None,
    jobs: int = 1,
    on_tested: Callable[[int, int], None] = lambda done, total: None,
    judge: Judge | None = None,
) -> Analysis:
    """Programs run, `jobs` at once, only if there is a `task`; else recorded results stand.

    Without `thresholds`, one of our runs is read under its own.
    """
    changes: dict[str, Any] = {"thresholds": thresholds.model_dump()} if thresholds else {}
    events = transcript.events
    if task:
        events = _tested(events, task, toolchain or find_runner(), jobs, on_tested)
        changes["verifies"] = task.verifies
    setup = setup_of(transcript).model_copy(update=changes)
    events = (e.model_copy(update=changes) if isinstance(e, Setup) else e for e in events)
    statement = task.statement if task else transcript.header.task
    progress = Progress(task=statement, setup=setup, embeddings=embeddings)
    header = transcript.header.model_copy(update={"setup": setup})
    seen = [*observed(events, progress, judge)]
    enriched = transcript.model_copy(update={"header": header, "events": seen})
    if task and not task.verifies and any(map(progress.answers, enriched.of(Attempt))):
        enriched.events.append(Ended(status="unverified", reason="The task has no tests."))
    return Analysis.of(enriched, progress)


def observed(
    events: Iterable[Event], progress: Progress, second_opinion: Judge | None = None
) -> Iterator[Event]:
    """The events, folded into `progress`, with its monitor's observations for any recorded ones."""

    def news() -> Iterator[Event]:
        observation = progress.observe()
        if second_opinion and (judgement := second_opinion(progress)):
            progress.apply(judgement)
            yield judgement
            observation = progress.observe()
        if observation:
            progress.apply(observation)
            yield observation

    event = None
    for event in events:
        if progress.follows_the_verdict(event):
            yield from news()
        if not isinstance(event, Observation):
            progress.apply(event)
            yield event
    if not isinstance(event, Ended):
        yield from news()


def share_after(transcript: Transcript, number: int | None) -> float:
    """The share of the agents' text, by characters, that follows message `number`."""
    messages = transcript.messages
    total = sum(len(message.content) for message in messages)
    if number is None or not total:
        return 0.0
    return sum(len(message.content) for message in messages if message.number > number) / total


def _tested(
    events: list[Event],
    task: Task,
    runner: Runner,
    jobs: int,
    on_tested: Callable[[int, int], None],
) -> list[Event]:
    """A run's own attempts keep their edits and fixes; a log's programs are found first."""
    if not any(isinstance(event, Attempt) for event in events):
        events = list(_with_attempts(events))
    programs = list(dict.fromkeys(each.program for each in events if isinstance(each, Attempt)))
    results: dict[str | None, CheckResult] = {}
    with ThreadPoolExecutor(jobs) as pool:
        checked = pool.map(lambda program: check_program(program, task, runner), programs)
        try:
            for program, result in zip(programs, checked, strict=True):
                results[program] = result
                on_tested(len(results), len(programs))
        finally:
            pool.shutdown(cancel_futures=True)  # Or Ctrl-C would wait for every program.
    return [
        each.model_copy(update={"result": results[each.program]})
        if isinstance(each, Attempt)
        else each
        for each in events
    ]


def _with_attempts(events: list[Event]) -> Iterator[Event]:
    """Each reply of the Programmer; where there is none, any program but a Designer's."""
    has_programmer = any(isinstance(e, Message) and e.role == "programmer" for e in events)
    find, pending = cache(find_program), CheckResult(status="no_code")
    for event in events:
        yield event
        if isinstance(event, Message):
            may_code = not (has_programmer or event.role == "designer" or event.tool_call_id)
            if event.role == "programmer" or (may_code and find(event.content)):
                yield Attempt(at=event.number, program=find(event.content), result=pending)
