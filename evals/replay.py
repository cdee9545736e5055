"""Plays a recorded conversation to the monitor, one message at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from ..tools.c.checker import check_program
from ..tools.c.find import find_program
from ..tools.c.results import CheckResult
from ..tools.c.toolchain import Toolchain, find_toolchain
from ..tools.health import Monitor, Thresholds
from ..tools.health.findings import Finding
from ..tools.tasks import Task
from ..tools.transcripts import Transcript
from ..tools.transcripts.events import Attempt, Ended, Event, Intervention, Message, Observation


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

    def as_json(self) -> dict[str, Any]:
        """Everything but the transcript."""
        return {
            "source": self.source,
            "messages": self.messages,
            "first_passing": self.first_passing,
            "stop_at": self.stop_at,
            "saved": round(self.saved, 4),
            "findings": [finding.model_dump() for finding in self.findings],
        }


def replay(
    transcript: Transcript,
    task: Task | None = None,
    *,
    thresholds: Thresholds | None = None,
    embeddings: Embeddings | None = None,
    toolchain: Toolchain | None = None,
    jobs: int = 1,
    on_tested: Callable[[int, int], None] = lambda done, total: None,
) -> Analysis:
    """Programs run, `jobs` at once, only if there is a `task`; else recorded results stand."""
    attempts = transcript.of(Attempt)
    if task:
        attempts = _test(transcript, task, toolchain or find_toolchain(), jobs, on_tested)
    attempts_at: defaultdict[int, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        attempts_at[attempt.at].append(attempt)
    statement = task.statement if task else transcript.header.task
    monitor = Monitor(statement, thresholds=thresholds, embeddings=embeddings)
    events: list[Event] = [*attempts_at[0]]
    stop_at: int | None = None
    for event in transcript.events:
        if not isinstance(event, Attempt | Observation):
            events.append(event)
        if isinstance(event, Intervention) and event.action in ("restart", "escalate"):
            monitor.restart()
        if isinstance(event, Message):
            tried = attempts_at[event.number]
            result = tried[-1].result if tried else None
            verdict = monitor.observe(_as_langchain(event), result=result, at=event.number)
            events += tried
            if verdict.findings:
                events.append(Observation(at=event.number, findings=verdict.findings))
            if verdict.action == "stop" and stop_at is None:
                stop_at = event.number
    passing = [attempt.at for attempt in attempts if attempt.result.status == "passed"]
    if passing and task and not task.verifies:
        events.append(Ended(status="unverified", reason="The task has no tests."))
    enriched = transcript.model_copy(update={"events": events})
    unverified = [ended.status for ended in enriched.of(Ended)][-1:] == ["unverified"]
    return Analysis(
        source=transcript.source,
        messages=len(transcript.messages),
        first_passing=None if unverified else next(filter(None, passing), None),
        stop_at=stop_at,
        saved=share_after(transcript, stop_at),
        findings=monitor.findings,
        transcript=enriched,
    )


def share_after(transcript: Transcript, number: int | None) -> float:
    """The share of the agents' text, by characters, that follows message `number`."""
    messages = transcript.messages
    total = sum(len(message.content) for message in messages)
    if number is None or not total:
        return 0.0
    return sum(len(message.content) for message in messages if message.number > number) / total


def _test(
    transcript: Transcript,
    task: Task,
    toolchain: Toolchain,
    jobs: int,
    on_tested: Callable[[int, int], None],
) -> list[Attempt]:
    """A run's own attempts keep their mechanical fixes; a log's programs are found first."""
    attempts = transcript.of(Attempt) or list(_untested(transcript.messages))
    programs = list(dict.fromkeys(attempt.program for attempt in attempts))
    results: dict[str | None, CheckResult] = {}
    with ThreadPoolExecutor(jobs) as pool:
        checked = pool.map(lambda program: check_program(program, task, toolchain), programs)
        try:
            for program, result in zip(programs, checked, strict=True):
                results[program] = result
                on_tested(len(results), len(programs))
        finally:
            pool.shutdown(cancel_futures=True)  # Or Ctrl-C would wait for every program.
    return [each.model_copy(update={"result": results[each.program]}) for each in attempts]


def _untested(messages: list[Message]) -> Iterator[Attempt]:
    """Each of the Programmer's replies; where there is none, any program but a Designer's."""
    has_programmer = any(message.role == "programmer" for message in messages)
    find, pending = cache(find_program), CheckResult(status="no_code")
    for message in messages:
        may_code = not (has_programmer or message.role == "designer" or message.tool_call_id)
        if message.role == "programmer" or (may_code and find(message.content)):
            yield Attempt(at=message.number, program=find(message.content), result=pending)


def _as_langchain(message: Message) -> BaseMessage:
    if message.tool_call_id:
        return ToolMessage(message.content, name=message.role, tool_call_id=message.tool_call_id)
    return AIMessage(
        message.content,
        name=message.role,
        tool_calls=message.tool_calls,
        response_metadata={"ended": message.ended},
    )
