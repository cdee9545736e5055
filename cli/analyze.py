"""`pairwatch analyze`: replay logs through the monitor."""

from typing import TYPE_CHECKING, Annotated

import typer

from .options import CompilerOption, JsonOption, SandboxOption
from .replaying import (
    JobsOption,
    Logs,
    LogsArgument,
    OffOption,
    TaskOption,
    ThresholdOption,
    replayer,
)
from .terminal import print_json, say

if TYPE_CHECKING:
    from ..evals.replay import Analysis

# A long log has hundreds of episodes, and the first ones tell its story.
LISTED_AFTER_STOP = 5


def analyze(
    paths: LogsArgument,
    task: TaskOption = None,
    as_json: JsonOption = False,
    everything: Annotated[
        bool, typer.Option("--all", help="List every episode, also long after the stop.")
    ] = False,
    threshold: ThresholdOption = None,
    off: OffOption = None,
    jobs: JobsOption = None,
    sandbox: SandboxOption = None,
    compiler: CompilerOption = None,
) -> None:
    """Replay logs through the monitor: its findings, where it would stop, and what that saves."""
    replay = replayer(task, threshold, off, jobs, sandbox, compiler)
    logs = Logs(paths)
    for transcript in logs:
        analysis = replay(transcript)
        if as_json:
            print_json(analysis.as_json())
        else:
            _describe(analysis, everything, tested=task is not None)
    logs.exit_if_any_failed()


def _describe(analysis: "Analysis", everything: bool, tested: bool) -> None:
    stop_at, findings = analysis.stop_at, analysis.findings
    say(f"{analysis.source}: {analysis.messages:,} messages, {len(findings):,} findings", "bold")
    late = [finding for finding in findings if stop_at and finding.at > stop_at]
    first_of_kind = {finding.kind: finding for finding in reversed(findings)}.values()
    hidden = set() if everything else set(late[LISTED_AFTER_STOP:]) - set(first_of_kind)
    for finding in findings:
        if finding not in hidden:
            span = f"{finding.at}-{finding.until}" if finding.until > finding.at else finding.at
            about = " ".join(f"{finding.role}: {finding.evidence}".split())
            say(f"  {span:<11} {finding.kind:<11} {about}")
    if hidden:
        say(f"  and {len(hidden):,} more after the stop, which --all lists", "dim")
    if analysis.first_passing:
        say(f"  The first right program is at {analysis.first_passing}.", "green")
    elif tested:
        say("  No program was shown to be right.")
    if stop_at:
        say(f"  It would stop at {stop_at}, saving {analysis.saved:.1%} of the text.\n", "yellow")
    else:
        say("  It would not stop.\n", "green")
