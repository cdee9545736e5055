"""Rebuilds a run's state from its folder: the transcript is the record, not a checkpoint."""

from typing import Any

from langchain_core.messages import AIMessage

from ..tools.errors import InputError
from ..tools.health import Monitor
from ..tools.tasks.loading import task_from_data
from ..tools.transcripts import read_transcript
from ..tools.transcripts.events import Intervention, Judgement, Message
from ..tools.transcripts.run_folder import RunFolder
from .context import Context, parse_context
from .host import Host
from .observing import as_message, observe, weigh
from .policy import GOOD_ENDS, Health
from .progress import Progress
from .run import Run


def stored_context(stored: dict[str, Any]) -> dict[str, Any]:
    """The context with which the run was started, or last resumed."""
    return {k: v for k, v in stored.items() if k in Context.model_fields}


def restore(
    host: Host, context: Context | None, advice: str
) -> tuple[Run, Context, Progress, Health, list[AIMessage]]:
    """Everything that `prepare` would otherwise start afresh. Without a context, the stored one."""
    folder = RunFolder(host.resume or "")
    stored = folder.read_settings()
    context = context or parse_context(stored_context(stored))
    run = Run(
        task=task_from_data(stored["task"]),
        given=stored["given"],
        change=stored["change"],
        settings={},
        folder=str(folder.path),
    )
    transcript = read_transcript(folder.path)
    folder.drop_unfinished_line()
    ending = transcript.ended and transcript.ended.status
    if advice and ending in GOOD_ENDS:
        raise InputError(
            f"{folder.path}: the run is {ending} already. To change its program, start a new run "
            "from it."
        )
    if advice or ending == "stopped":
        # Going on is a person's answer, whether or not they were asked.
        at = len(transcript.messages)
        answer = Intervention(at=at, action="ask", role="programmer", cause="resume", advice=advice)
        folder.append(answer)
        transcript.events.append(answer)
    progress, health = Progress(), Health()
    monitor = Monitor(
        run.task.statement,
        thresholds=context.thresholds,
        embeddings=host.embeddings,
        prompts=context.templates,
    )
    for event in transcript.events:
        # The monitor read each message just before the first of these that follows it.
        if isinstance(event, Message | Judgement | Intervention):
            observe(monitor, progress, health)
        progress.apply(event, run)
        weigh(monitor, progress, health)
        if isinstance(event, Intervention) and event.action != "reprompt":
            monitor.restart()
    health.memory = monitor.state
    return run, context, progress, health, [as_message(each) for each in transcript.messages]
