"""The two usual stopping rules, to set beside the monitor."""

from collections.abc import Callable
from operator import eq

from ...tools.replies import split_thinking
from ...tools.transcripts import Transcript
from ..dimensions.overlap import bleu

# Each rule stops at an agent's third like message in a row, as the monitor does at a third strike.
_ALIKE_IN_A_ROW = 3
BLEU_THRESHOLD = 80


def exact_repeat_stop(transcript: Transcript) -> int | None:
    """Where an agent has sent the same text three times running."""
    return _first_run(transcript, eq)


def bleu_stop(transcript: Transcript) -> int | None:
    """The same, with a high BLEU against the agent's last message in place of equality."""
    return _first_run(transcript, lambda text, last: 100 * bleu(text, last) >= BLEU_THRESHOLD)


def _first_run(transcript: Transcript, alike: Callable[[str, str], bool]) -> int | None:
    runs: dict[str, tuple[str, int]] = {}
    for message in transcript.messages:
        if message.tool_call_id:
            continue
        calls = "".join(f" {call['name']} {call['args']}" for call in message.tool_calls)
        text = split_thinking(message.content)[0].strip() + calls
        last, length = runs.get(message.role, ("", 0))
        length = length + 1 if alike(text, last) else 1
        if length >= _ALIKE_IN_A_ROW:
            return message.number
        runs[message.role] = text, length
    return None
