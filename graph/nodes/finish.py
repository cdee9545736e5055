"""Ends a run, however it went: the best program, the reason, and the run folder's result."""

import json

from langchain_core.messages import AIMessage

from ...tools.tasks.loading import task_to_toml
from ...tools.transcripts.events import Ended, Outcome
from ..step import Step


def finish(step: Step) -> None:
    """The caller gets the result even if the disk no longer takes it."""
    progress, status, reason = step.progress, step.decision.status or "error", step.decision.reason
    best = progress.best
    program = best.program if best else step.run.given
    result = step.output = {
        "status": status,
        "reason": reason,
        "program": program,
        "rounds": progress.rounds,
        "tokens": {"input": progress.input_tokens, "output": progress.output_tokens},
        "seconds": step.elapsed,
        "findings": [finding.model_dump() for finding in progress.findings],
    }
    try:
        while progress.pending and status != "error":  # After an error, a resumed run will tell.
            step.record(Outcome(at=progress.pending[0].at, helped=False))
        step.record(Ended(status=status, reason=reason))
        if program:
            step.folder.write("program.c", program)
        if "propose" in progress.uses:
            step.folder.write("task.toml", task_to_toml(progress.task(step.run)))
        tested = {"check": best.result.model_dump(mode="json") if best else None}
        step.folder.write("result.json", json.dumps(result | tested, indent=2))
    except OSError as error:
        result["reason"] = f"{reason} The run folder is incomplete: {error.strerror}."
    result["run_dir"] = step.run.folder
    summary = f"{status}: {result['reason']}"
    if program:
        fence = "````" if "```" in program else "```"
        summary += f"\n\n{fence}c\n{program.rstrip()}\n{fence}"
    step.said.append(AIMessage(summary, name="pairwatch"))
