"""Rebuilds a run from its folder: the transcript is the record, not a checkpoint."""

from pathlib import Path
from typing import Any

from langchain_core.messages import BaseMessage
from pydantic import ValidationError

from ..tools.errors import InputError, explain
from ..tools.progress import Progress
from ..tools.projects.project import Project
from ..tools.tasks.loading import task_from_data
from ..tools.transcripts import read_transcript
from ..tools.transcripts.events import Event, Intervention
from ..tools.transcripts.run_folder import RunFolder
from .context import Context, parse_context
from .host import Host
from .policy import GOOD_ENDS
from .run import Run


def stored_context(stored: dict[str, Any]) -> dict[str, Any]:
    """The context with which the run was started, or last resumed."""
    return {k: v for k, v in stored.items() if k in Context.model_fields}


def stored_project(run_folder: str | Path) -> Project | None:
    """The project that the run is of, if any. Its command is trusted as the folder is."""
    stored = RunFolder(run_folder).read_settings().get("project")
    try:
        return Project.model_validate(stored) if stored else None
    except ValidationError as error:
        raise InputError(f"{run_folder}: its project cannot be read: {explain(error)}") from error


def restore(
    host: Host, context: Context | None, advice: str
) -> tuple[Run, Context, Progress, list[BaseMessage]]:
    """Everything that `prepare` would otherwise start afresh. Without a context, the stored one."""
    folder = RunFolder(Path(host.resume or ""))
    stored = folder.read_settings()
    context = context or parse_context(stored_context(stored))
    task = task_from_data(stored["task"])
    request = {key: stored[key] for key in ("given", "change", "baseline") if key in stored}
    run = Run(task=task, folder=str(folder.path), **request)
    transcript = read_transcript(folder.path)
    folder.drop_unfinished_line()
    progress = Progress.of(transcript, prompts=context.templates, embeddings=host.embeddings)
    ending, best = transcript.ended and transcript.ended.status, progress.best
    if ending == "unverified" and best and best.result.doubt:
        ending = "stopped"
    if advice and ending in GOOD_ENDS:
        raise InputError(
            f"{folder.path}: the run is {ending} already. To change its program, start a new run "
            "from it."
        )
    events: list[Event] = []
    if (setup := run.setup(context)).thresholds != progress.setup.thresholds:
        events.append(setup)
    if advice or ending == "stopped":
        # Going on is a person's answer, whether or not they were asked.
        at = progress.messages
        events.append(
            Intervention(at=at, action="ask", role="programmer", cause="resume", advice=advice)
        )
    for event in events:
        folder.append(event)
        progress.apply(event)
    return run, context, progress, [each.as_langchain() for each in transcript.messages]
