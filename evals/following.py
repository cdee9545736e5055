"""Plays a conversation to the monitor while it is still going on."""

from collections.abc import Callable, Iterable, Iterator

from ..tools.health import Thresholds
from ..tools.progress import Progress, setup_of
from ..tools.transcripts import Transcript
from ..tools.transcripts.events import Event, Header, Observation, Setup
from .replay import Analysis, Judge, observed


def follow(
    source: str,
    header: Header,
    events: Iterable[Event],
    thresholds: Thresholds | None,
    goes_on: Callable[[Observation], bool],
    judge: Judge | None = None,
) -> Analysis:
    """Gives `goes_on` each observation at once. Returns what `replay` would of the events read."""
    seen = Transcript(source=source, header=header)
    changes = {"thresholds": thresholds.model_dump()} if thresholds else {}
    setup = setup_of(seen).model_copy(update=changes)
    progress = Progress(task=header.task, setup=setup)
    events = (e.model_copy(update=changes) if isinstance(e, Setup) else e for e in events)
    for event in observed(events if header.protocol else _with_no_tests(events), progress, judge):
        seen.events.append(event)
        if isinstance(event, Observation) and not goes_on(event):
            break
    return Analysis.of(seen, progress)


def _with_no_tests(events: Iterable[Event]) -> Iterator[Event]:
    """The monitor waits for a message's test results. An empty observation says that none come."""
    for event in events:
        yield event
        yield Observation(at=0, findings=[])
