"""`pairwatch analyze`: replay logs through the monitor, or follow one as it grows."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from ..tools.errors import InputError, suggestion
from ..tools.findings import KINDS, Finding
from ..tools.text import counted, one_line
from . import options
from .exits import Exit
from .options import option, switch
from .replaying import Logs, is_standard_input, replayer, thresholds_from
from .terminal import print_json, say, show_notices, tell

if TYPE_CHECKING:
    from ..evals.replay import Analysis
    from ..tools.transcripts.events import Observation
    from ..tools.transcripts.growing import Tail

# A long log has hundreds of episodes, and the first ones tell its story.
LISTED_AFTER_STOP = 5
_FAIL_ON = "Exit with 1 on this kind of finding, or on a stop. Repeatable."


def analyze(
    paths: options.Logs,
    task: options.LogTask = None,
    as_json: options.Json = False,
    everything: Annotated[bool, switch("--all", "List every episode, also after a stop.")] = False,
    follow: Annotated[bool, switch("--follow", "Watch one log as it grows.")] = False,
    fail_on: Annotated[list[str] | None, option("KIND|stop", _FAIL_ON)] = None,
    judge: Annotated[str | None, option("MODEL", "Also ask this model about the talk.")] = None,
    config: Annotated[Path | None, option("FILE", "A settings file with thresholds.")] = None,
    threshold: options.Threshold = None,
    off: options.Off = None,
    jobs: options.Jobs = None,
    sandbox: options.Sandbox = None,
    compiler: options.Compiler = None,
) -> None:
    """Replay logs through the monitor: its findings, where it would stop, and what that saves."""
    flags = dict(locals())
    from ..tools.transcripts.growing import Tail

    fatal, logs, tallies, met = _fatal(fail_on or []), Logs(paths), list[_Tally](), set[str]()
    if follow and len(paths) > 1:
        raise InputError(f"--follow watches one log, and {len(paths)} were given.")
    if follow and task is not None:
        raise InputError("--follow tests no programs. Use --task when the log is complete.")
    tail, model = Tail(sys.stdin.buffer if is_standard_input(paths[0]) else paths[0]), _judge(judge)
    if follow:
        reading = {"thresholds": thresholds_from(flags), "judge": model}
        analyses = _followed(tail, logs, fatal, tell if as_json else say, reading)
    else:
        replay = replayer(flags)
        analyses = (replay(log, judge=model) for log in logs)
    for analysis in analyses:
        kinds: set[str] = {finding.kind for finding in analysis.findings}
        tallies.append(_Tally(analysis.messages, kinds, analysis.stop_at and analysis.saved))
        met |= fatal & (kinds | {"stop"} if analysis.stop_at else kinds)
        if as_json:
            print_json(analysis.as_json())
            sys.stdout.flush()
        else:
            _describe(analysis, [] if follow else _listed(analysis, everything), task is not None)
        if follow and met:
            break
    if not as_json and tallies and (len(tallies) > 1 or logs.has_folder):
        _summarise(tallies, logs.skipped)
    logs.exit_if_any_failed()
    if met:
        tell(f"Failed on: {', '.join(sorted(met))}.", "red")
        raise typer.Exit(Exit.FAILED)
    if tail.interrupted:
        raise typer.Exit(Exit.INTERRUPTED)


class _Tally(NamedTuple):
    """What the summary needs of a conversation, so that no transcript is kept."""

    messages: int
    kinds: set[str]
    saved: float | None  # None if it would not stop.


def _summarise(tallies: list[_Tally], skipped: int) -> None:
    messages = counted(sum(each.messages for each in tallies), "message")
    unread = f"; {skipped:,} could not be read" if skipped else ""
    say(f"Summary: {counted(len(tallies), 'conversation')}, {messages}{unread}", "bold")
    for kind, count in Counter(sorted(k for each in tallies for k in each.kinds)).most_common():
        say(f"  {kind:<11} in {count:,}")
    if savings := [each.saved for each in tallies if each.saved is not None]:
        saving = f"saving {fmean(savings):.1%} of their text on average"
        say(f"  {len(savings):,} would stop, {saving}.", "yellow")
    else:
        say("  None would stop.", "green")


def _fatal(fail_on: list[str]) -> set[str]:
    known = ["stop", *KINDS]
    names = [name.strip().lower() for each in fail_on for name in each.split(",")]
    for name in names:
        if name not in known:
            hint = suggestion(name, known)
            raise InputError(f"--fail-on: '{name}' is not one of {', '.join(known)}.{hint}")
    return set(names)


def _judge(name: str | None) -> object:
    if name is None:
        return None
    from ..tools.models.names import resolve

    with show_notices():
        return resolve(name, allow_downloads=True, allow_api=True)


def _followed(
    tail: "Tail", logs: Logs, fatal: set[str], show: Callable[..., None], reading: dict[str, Any]
) -> Iterator["Analysis"]:
    from ..evals.replay import replay

    shown: set[object] = set()

    def announce(seen: "Observation") -> bool:
        """Shows each episode when it opens, and the first stop."""
        lines = {(f.kind, f.role, f.at): (_line(f), "") for f in seen.findings}
        stop = f"  {seen.at:<11} {'stop':<11} {one_line(seen.reason)}", "yellow"
        for key, line in (lines | {"stop": stop} if seen.action == "stop" else lines).items():
            if key not in shown:
                shown.add(key)
                show(*line)
        return not fatal & {seen.action, *(finding.kind for finding in seen.findings)}

    with show_notices():
        for log, events in tail.conversations(logs.skip):
            tell(f"Following {log.source}", "dim")
            shown.clear()
            with logs.skipping():
                yield replay(log, live=events, goes_on=announce, **reading)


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
    totals = counted(analysis.messages, "message"), counted(len(analysis.findings), "finding")
    say(f"{analysis.source}: {', '.join(totals)}", "bold")
    for line, style in episodes:
        say(line, style)
    judgements = [each for each in analysis.transcript.events if each.type == "judgement"]
    if failed := [each for each in judgements if each.verdict is None]:
        lost = f"{len(failed)} of {counted(len(judgements), 'judgement')} failed"
        say(f"  {lost}: {one_line(failed[0].reason)}", "red")
    if analysis.first_passing:
        say(f"  The first right program is at {analysis.first_passing}.", "green")
    elif tested:
        say("  No program was shown to be right.")
    if analysis.stop_at:
        saving = f"saving {analysis.saved:.1%} of the text"
        say(f"  It would stop at {analysis.stop_at}, {saving}.", "yellow")
        say(f"  {one_line(analysis.reason)}\n", "yellow")
    else:
        say("  It would not stop.\n", "green")


def _line(finding: Finding) -> str:
    span = f"{finding.at}-{finding.until}" if finding.until > finding.at else finding.at
    return f"  {span:<11} {finding.kind:<11} {one_line(f'{finding.role}: {finding.evidence}')}"
