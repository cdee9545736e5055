"""Ends a run, however it went: the best program, the reason, and the run folder's result."""

import json

from langchain_core.messages import AIMessage

from ...tools.tasks.loading import task_to_toml
from ...tools.transcripts.events import Ended, Outcome
from ..policy import GOOD_ENDS
from ..projects import changes, success_reason, write_changes
from ..visit import Visit


def finish(visit: Visit) -> None:
    """The caller gets the result even if the disk no longer takes it."""
    status, reason = visit.decision.status or "error", visit.decision.reason
    progress, best = visit.progress, visit.progress.best
    program = best.program if best else visit.run.given
    is_project = visit.host.project is not None
    if is_project and best and best.result.trusted and status in GOOD_ENDS:
        reason = success_reason(status, program or "", best.result)
    result = {
        "status": status,
        "reason": reason,
        "program": program,
        "rounds": progress.rounds,
        "tokens": {"input": progress.input_tokens, "output": progress.output_tokens},
        "seconds": visit.elapsed,
        "findings": [finding.model_dump() for finding in progress.findings],
    }
    visit.host.release(visit.run.folder)
    result |= changes(visit.run, program or "") if is_project else {}
    try:
        while progress.pending and status != "error":  # After an error, a resumed run will tell.
            visit.record(Outcome(at=progress.pending[0].at, helped=False))
        visit.record(Ended(status=status, reason=reason))
        if visit.run.baseline:
            write_changes(visit.run, visit.folder, program or "")
        elif program:
            visit.folder.write("program.c", program)
        if progress.proposal is not None:
            visit.folder.write("task.toml", task_to_toml(visit.run.tested_task(progress)))
        tested = {"check": best.result.model_dump(mode="json") if best else None}
        visit.folder.write("result.json", json.dumps(result | tested, indent=2))
    except OSError as error:
        result["reason"] = f"{reason} The run folder is incomplete: {error.strerror}."
    result["run_dir"] = visit.run.folder
    visit.output |= result
    summary = f"{status}: {result['reason']}"
    if program:
        fence = "````" if "```" in program else "```"
        code = f"diff\n{program}" if is_project else f"c\n{program.rstrip()}\n"
        summary += f"\n\n{fence}{code}{fence}"
    visit.said.append(AIMessage(summary, name="pairwatch"))
