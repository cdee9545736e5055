"""Plays a conversation to the monitor while it is still going on."""

from collections.abc import Callable, Iterable, Iterator

from ..tools.health import Thresholds
from ..tools.progress import Progress, setup_of
from ..tools.transcripts import Transcript
from ..tools.transcripts.events import Attempt, Event, Header, Observation, Setup
from .replay import Analysis, observed, share_after


def follow(
    source: str,
    header: Header,
    events: Iterable[Event],
    thresholds: Thresholds | None,
    goes_on: Callable[[Observation], bool],
) -> Analysis:
    """Gives `goes_on` each observation at once. Returns what `replay` would of the events read."""
    seen = Transcript(source=source, header=header)
    changes = {"thresholds": thresholds.model_dump()} if thresholds else {}
    setup = setup_of(seen).model_copy(update=changes)
    progress = Progress(task=header.task, setup=setup)
    events = (e.model_copy(update=changes) if isinstance(e, Setup) else e for e in events)
    for event in observed(events if header.protocol else _with_no_tests(events), progress):
        seen.events.append(event)
        if isinstance(event, Observation) and not goes_on(event):
            break
    passing = (each.at for each in seen.of(Attempt) if progress.answers(each))
    stop = next((each for each in seen.of(Observation) if each.action == "stop"), None)
    return Analysis(
        source=source,
        messages=len(seen.messages),
        first_passing=next(filter(None, passing), None) if setup.verifies else None,
        stop_at=stop and stop.at,
        saved=share_after(seen, stop and stop.at),
        findings=progress.findings,
        transcript=seen,
        reason=stop.findings[0].evidence if stop else "",
    )


def _with_no_tests(events: Iterable[Event]) -> Iterator[Event]:
    """The monitor waits for a message's test results. An empty observation says that none come."""
    for event in events:
        yield event
        yield Observation(at=0, findings=[])
