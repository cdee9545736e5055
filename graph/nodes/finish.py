"""Ends a run, however it went: the best work, the reason, and the run folder's result."""

import json
from contextlib import suppress
from typing import get_args

from langchain_core.messages import AIMessage

from ...tools.errors import PairwatchError
from ...tools.results import REPRODUCTION
from ...tools.stopwatch import Phase
from ...tools.tasks.loading import task_to_toml
from ...tools.transcripts.events import Ended, Outcome
from ..policy import GOOD_ENDS, accept, is_done
from ..visit import Visit, delivery_mark
from .testing import take_handed_in


def finish(visit: Visit) -> None:
    """The caller gets the result even if the disk no longer takes it."""
    with suppress(PairwatchError, OSError):
        if take_handed_in(visit) and is_done(visit.progress):
            visit.decision = accept(visit.run, visit.context)
    status, reason = visit.decision.status or "error", visit.decision.reason
    run, progress, best = visit.run, visit.progress, visit.progress.best
    if best and best.result.trusted and status in GOOD_ENDS:
        reason = run.target.reason(status, best) or reason
    files = best.files if best else run.target.given
    export = run.target.export(files)
    spent, unused = run.stopwatch.spent, run.ahead.cancel()
    result = {
        "status": status,
        "reason": reason,
        **export.output,
        "rounds": progress.rounds,
        "tokens": {"input": progress.input_tokens, "output": progress.output_tokens},
        "seconds": visit.elapsed,
        "time": {p: round(progress.spent.get(p, 0) + spent.get(p, 0), 3) for p in get_args(Phase)},
        "findings": [finding.model_dump() for finding in progress.findings],
    }
    if total := progress.unused_tokens + unused:
        result["tokens"]["unused"] = total
    if run.target.needs_reproduction:
        result["reproduced"] = bool(best and REPRODUCTION in best.result.passed_names)
    visit.host.release(run)
    try:
        while progress.pending and status != "error":  # After an error, a resumed run will tell.
            visit.record(Outcome(at=progress.pending[0].at, helped=False))
        cut = visit.decision.cut_short
        visit.record(
            Ended(status=status, reason=reason, cut_short=cut, spent=spent, unused_tokens=unused)
        )
        for name, data in export.files.items():
            run.folder.write(name, data)
        # The user is asked to correct this file.
        if progress.proposal is not None and not (run.folder.path / "task.toml").exists():
            run.folder.write("task.toml", task_to_toml(run.task))
        tested = {"check": best.result.model_dump(mode="json") if best else None}
        run.folder.write("result.json", json.dumps(result | tested, indent=2))
        if result.get("program") and (mark := delivery_mark(visit.host, result["program"])):
            mark.parent.mkdir(exist_ok=True)
            mark.write_text(run.progress.task)
    except OSError as error:
        result["reason"] = f"{reason} The run folder is incomplete: {error.strerror}."
    visit.output |= result | {"run_dir": str(run.folder.path)}
    summary = f"{status}: {result['reason']}\n\n{run.target.summary(files)}"
    visit.said.append(AIMessage(summary.strip(), name="pairwatch"))
