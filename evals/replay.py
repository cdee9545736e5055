"""Plays a recorded conversation to the monitor, one message at a time."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from ..tools.c.checker import check_program
from ..tools.c.find import find_program
from ..tools.c.toolchain import Toolchain, find_toolchain
from ..tools.health import Monitor, Thresholds
from ..tools.health.findings import Finding
from ..tools.tasks import Task
from ..tools.transcripts import Transcript
from ..tools.transcripts.events import Attempt, Ended, Event, Message, Observation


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
    on_message: Callable[[], None] = lambda: None,
) -> Analysis:
    """Programs run only if there is a `task`; otherwise recorded results stand, if any."""
    attempts_at = _attempts(transcript, task, toolchain)
    statement = task.statement if task else transcript.header.task
    monitor = Monitor(task=statement, thresholds=thresholds, embeddings=embeddings)
    events: list[Event] = [*attempts_at(None)]
    stop_at: int | None = None
    for event in transcript.events:
        if not isinstance(event, Attempt | Observation):
            events.append(event)
        if isinstance(event, Message):
            attempts = attempts_at(event)
            result = attempts[-1].result if attempts else None
            verdict = monitor.observe(_as_langchain(event), result, at=event.number)
            events += attempts
            if verdict.findings:
                events.append(Observation(at=event.number, findings=verdict.findings))
            if verdict.action == "stop" and stop_at is None:
                stop_at = event.number
            on_message()
    passing = [e.at for e in events if isinstance(e, Attempt) and e.result.status == "passed"]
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
        findings=list(monitor.findings),
        transcript=enriched,
    )


def share_after(transcript: Transcript, number: int | None) -> float:
    """The share of the agents' text, by characters, that follows message `number`."""
    messages = transcript.messages
    total = sum(len(message.content) for message in messages)
    if number is None or not total:
        return 0.0
    return sum(len(message.content) for message in messages if message.number > number) / total


def _attempts(
    transcript: Transcript, task: Task | None, toolchain: Toolchain | None
) -> Callable[[Message | None], list[Attempt]]:
    """A function from a message to its attempts; `None` stands for a program that was given."""
    recorded: defaultdict[int, list[Attempt]] = defaultdict(list)
    for attempt in transcript.of(Attempt):
        recorded[attempt.at].append(attempt)
    if task is None:
        return lambda message: recorded[message.number if message else 0]
    tools = toolchain or find_toolchain()
    has_programmer = any(message.role == "programmer" for message in transcript.messages)
    find = cache(find_program)

    def programs(message: Message) -> list[str | None]:
        if has_programmer:
            return [find(message.content)] if message.role == "programmer" else []
        may_code = message.role != "designer" and not message.tool_call_id
        return [program] if may_code and (program := find(message.content)) else []

    def test(message: Message | None) -> list[Attempt]:
        at = message.number if message else 0
        if recorded[at] or message is None:
            return [
                each.model_copy(update={"result": check_program(each.program, task, tools)})
                for each in recorded[at]
            ]
        return [
            Attempt(at=at, program=program, result=check_program(program, task, tools))
            for program in programs(message)
        ]

    return test


def _as_langchain(message: Message) -> BaseMessage:
    if message.tool_call_id:
        return ToolMessage(message.content, name=message.role, tool_call_id=message.tool_call_id)
    return AIMessage(
        message.content,
        name=message.role,
        tool_calls=message.tool_calls,
        response_metadata={"ended": message.ended},
    )
