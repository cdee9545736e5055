"""What the monitor costs, in CPU time."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from langchain_core.embeddings import Embeddings
from langchain_core.messages import AIMessage

from ...tools.health import Monitor
from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Message

OPENING = 200
_STATE_EVERY = 20


@dataclass(frozen=True)
class Cost:
    """Median milliseconds a message.

    Late messages differ from early ones in size, so growth is measured on the same messages: the
    opening, read by a new monitor and then by one that has read the whole conversation.
    """

    overall: float
    opening: float
    opening_again: float
    largest_state: int  # Bytes of JSON.


def measure_cost(transcript: Transcript) -> Cost:
    """Time `Monitor.observe` on each message, without tests or embeddings."""
    messages, task = transcript.messages, transcript.header.task
    monitor = Monitor(task)
    times: list[float] = []
    sizes = [0]
    for start in range(0, len(messages), _STATE_EVERY):
        times += _timed(monitor, messages[start : start + _STATE_EVERY])
        sizes.append(len(json.dumps(monitor.state)))
    opening = messages[:OPENING]
    fresh, seasoned = _timed(Monitor(task), opening), _timed(monitor, opening)
    return Cost(median(times), median(fresh), median(seasoned), max(sizes))


def embedding_cost(transcripts: Sequence[Transcript], embeddings: Embeddings) -> float:
    """Median milliseconds a message with embeddings. Each text counts once, in case of a cache."""
    distinct = {each.content: each for log in transcripts for each in log.messages[:OPENING]}
    return median(_timed(Monitor(embeddings=embeddings), list(distinct.values())))


def _timed(monitor: Monitor, messages: Sequence[Message]) -> list[float]:
    times: list[float] = []
    for message in messages:
        said = AIMessage(message.content, name=message.role)
        start = time.process_time()
        monitor.observe(said)
        times.append(1000 * (time.process_time() - start))
    return times
