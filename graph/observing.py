"""Shows the monitor each message, and each of the judge's opinions, exactly once."""

from langchain_core.messages import AIMessage

from ..tools.health import Monitor
from ..tools.transcripts.events import Message, Usage
from .policy import Health
from .progress import Progress


def as_message(message: Message, message_id: str | None = None) -> AIMessage:
    """A transcript's message as LangChain's."""
    usage = message.usage or Usage()
    return AIMessage(
        message.content,
        id=message_id,
        name=message.role,
        response_metadata={
            "model": message.model,
            "ended": message.ended,
            "estimated": usage.estimated,
        },
        usage_metadata={
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "total_tokens": usage.input_tokens + usage.output_tokens,
        },
    )


def observe(monitor: Monitor, progress: Progress, health: Health) -> bool:
    """Read the last message, with its tests' result. False if it was read before."""
    last, latest = progress.last, progress.latest
    if last is None or health.seen == last.number:
        return False
    result = latest.result if latest and latest.at == last.number else None
    health.verdict = monitor.observe(as_message(last), result=result, at=last.number)
    health.seen, health.measured = last.number, bool(health.verdict.findings)
    return True


def weigh(monitor: Monitor, progress: Progress, health: Health) -> bool:
    """Hear the judge on the last message. False if there is nothing new to hear."""
    judgement = progress.judgement
    if judgement is None or health.weighed == judgement.at:
        return False
    health.weighed = judgement.at
    if judgement.verdict:
        health.verdict = monitor.weigh(judgement.verdict, judgement.reason)
    return True
