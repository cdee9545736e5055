"""`pairwatch analyze`: replay logs through the monitor, or follow one as it grows."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from ..tools.errors import InputError, suggestion
from ..tools.text import counted
from .exits import Exit
from .options import CompilerOption, JsonOption, SandboxOption
from .replaying import (
    JobsOption,
    Logs,
    LogsArgument,
    OffOption,
    TaskOption,
    ThresholdOption,
    is_standard_input,
    replayer,
    thresholds_from,
)
from .terminal import print_json, say, show_notices, tell

if TYPE_CHECKING:
    from ..evals.replay import Analysis, Judge
    from ..tools.health import Finding, Thresholds
    from ..tools.transcripts.events import Observation
    from ..tools.transcripts.growing import Tail

# A long log has hundreds of episodes, and the first ones tell its story.
LISTED_AFTER_STOP = 5


def analyze(
    paths: LogsArgument,
    task: TaskOption = None,
    as_json: JsonOption = False,
    everything: Annotated[
        bool, typer.Option("--all", help="List every episode, also long after the stop.")
    ] = False,
    follow: Annotated[
        bool,
        typer.Option("--follow", help="Watch one growing log, and print findings as they come."),
    ] = False,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND|stop",
            help="Exit with 1 on this kind of finding, or on a stop. Repeatable.",
        ),
    ] = None,
    judge: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Also ask this model about drift and finished work."),
    ] = None,
    threshold: ThresholdOption = None,
    off: OffOption = None,
    jobs: JobsOption = None,
    sandbox: SandboxOption = None,
    compiler: CompilerOption = None,
) -> None:
    """Replay logs through the monitor: its findings, where it would stop, and what that saves."""
    fatal, logs, summary = _fatal(fail_on or []), Logs(paths), _Summary()
    tail = _tail(paths, task) if follow else None
    new_judge = _judges(judge)
    if tail:
        show = tell if as_json else say
        analyses = _followed(tail, logs, thresholds_from(threshold, off), fatal, show, new_judge)
    else:
        replay = replayer(task, threshold, off, jobs, sandbox, compiler)
        analyses = (replay(log, new_judge()) for log in logs)
    for analysis in analyses:
        summary.add(analysis)
        if as_json:
            print_json(analysis.as_json())
            sys.stdout.flush()
        else:
            _describe(analysis, [] if follow else _listed(analysis, everything), task is not None)
        if follow and fatal & summary.met:
            break
    if not as_json and (summary.conversations > 1 or (logs.has_folder and summary.conversations)):
        summary.show(logs.skipped)
    logs.exit_if_any_failed()
    if met := sorted(fatal & summary.met):
        tell(f"Failed on: {', '.join(met)}.", "red")
        raise typer.Exit(Exit.FAILED)
    if tail and tail.interrupted:
        raise typer.Exit(Exit.INTERRUPTED)


class _Summary:
    """Counts only, so that no transcript is kept."""

    def __init__(self) -> None:
        self.conversations = self._messages = 0
        self._kinds = Counter[str]()
        self._savings: list[float] = []

    @property
    def met(self) -> set[str]:
        """The values of `--fail-on` that have come true."""
        return {*self._kinds, *(["stop"] if self._savings else [])}

    def add(self, analysis: "Analysis") -> None:
        self.conversations += 1
        self._messages += analysis.messages
        self._kinds.update({finding.kind for finding in analysis.findings})
        if analysis.stop_at:
            self._savings.append(analysis.saved)

    def show(self, skipped: int) -> None:
        totals = (
            f"{counted(self.conversations, 'conversation')}, {counted(self._messages, 'message')}"
        )
        say(f"Summary: {totals}" + (f"; {skipped:,} could not be read" if skipped else ""), "bold")
        for kind, count in sorted(self._kinds.items(), key=lambda each: (-each[1], each[0])):
            say(f"  {kind:<11} in {count:,}")
        if self._savings:
            saving = f"saving {fmean(self._savings):.1%} of their text on average"
            say(f"  {len(self._savings):,} would stop, {saving}.", "yellow")
        else:
            say("  None would stop.", "green")


def _fatal(fail_on: list[str]) -> set[str]:
    from ..tools.findings import Kind

    known = ["stop", *get_args(Kind)]
    names = [name.strip().lower() for each in fail_on for name in each.split(",")]
    for name in names:
        if name not in known:
            hint = suggestion(name, known)
            raise InputError(f"--fail-on: '{name}' is not one of {', '.join(known)}.{hint}")
    return set(names)


def _judges(name: str | None) -> Callable[[], "Judge | None"]:
    """Makes a judge for each conversation."""
    if name is None:
        return lambda: None
    from ..evals.second_opinion import SecondOpinion
    from ..tools.models.names import resolve

    with show_notices():
        return partial(SecondOpinion, resolve(name, allow_downloads=True, allow_api=True))


def _tail(paths: list[Path], task: str | None) -> "Tail":
    from ..tools.transcripts.growing import Tail

    if len(paths) > 1:
        raise InputError(f"--follow watches one log, and {len(paths)} were given.")
    if task is not None:
        raise InputError("--follow tests no programs. Use --task when the log is complete.")
    return Tail(sys.stdin.buffer if is_standard_input(paths[0]) else paths[0])


def _followed(
    tail: "Tail",
    logs: Logs,
    thresholds: "Thresholds | None",
    fatal: set[str],
    show: Callable[[str, str], None],
    new_judge: Callable[[], "Judge | None"],
) -> Iterator["Analysis"]:
    from ..evals.following import follow

    with show_notices():
        for source, header, events in tail.conversations(logs.skip):
            tell(f"Following {source}", "dim")
            try:
                yield follow(
                    source, header, events, thresholds, _announcer(fatal, show), new_judge()
                )
            except InputError as error:
                logs.skip(error)


def _announcer(
    fatal: set[str], show: Callable[[str, str], None]
) -> Callable[["Observation"], bool]:
    """Shows each episode when it opens, and the first stop. Says whether to go on."""
    has_stopped, opened = False, set[tuple[str, str, int]]()

    def announce(seen: "Observation") -> bool:
        nonlocal has_stopped
        for finding in seen.findings:
            if (episode := (finding.kind, finding.role, finding.at)) not in opened:
                opened.add(episode)
                show(_line(finding), "")
        if seen.action == "stop" and not has_stopped:
            has_stopped = True
            show(f"  {seen.at:<11} {'stop':<11} {_one_line(seen.reason)}", "yellow")
        return not fatal & {seen.action, *(finding.kind for finding in seen.findings)}

    return announce


def _listed(analysis: "Analysis", everything: bool) -> list[tuple[str, str]]:
    stop_at, findings = analysis.stop_at, analysis.findings
    late = [finding for finding in findings if stop_at and finding.at > stop_at]
    first_of_kind = {finding.kind: finding for finding in reversed(findings)}.values()
    hidden = set() if everything else set(late[LISTED_AFTER_STOP:]) - set(first_of_kind)
    lines = [(_line(finding), "") for finding in findings if finding not in hidden]
    if hidden:
        lines.append((f"  and {len(hidden):,} more after the stop, which --all lists", "dim"))
    return lines


def _describe(analysis: "Analysis", episodes: list[tuple[str, str]], tested: bool) -> None:
    from ..tools.transcripts.events import Judgement

    totals = (
        f"{counted(analysis.messages, 'message')}, {counted(len(analysis.findings), 'finding')}"
    )
    say(f"{analysis.source}: {totals}", "bold")
    for line, style in episodes:
        say(line, style)
    judgements = analysis.transcript.of(Judgement)
    if failed := [each for each in judgements if each.verdict is None]:
        lost = f"{len(failed)} of {counted(len(judgements), 'judgement')} failed"
        say(f"  {lost}: {_one_line(failed[0].reason)}", "red")
    if analysis.first_passing:
        say(f"  The first right program is at {analysis.first_passing}.", "green")
    elif tested:
        say("  No program was shown to be right.")
    if analysis.stop_at:
        saving = f"saving {analysis.saved:.1%} of the text"
        say(f"  It would stop at {analysis.stop_at}, {saving}.", "yellow")
        say(f"  {_one_line(analysis.reason)}\n", "yellow")
    else:
        say("  It would not stop.\n", "green")


def _line(finding: "Finding") -> str:
    span = f"{finding.at}-{finding.until}" if finding.until > finding.at else finding.at
    return f"  {span:<11} {finding.kind:<11} {_one_line(f'{finding.role}: {finding.evidence}')}"


def _one_line(text: str) -> str:
    return " ".join(text.split())
