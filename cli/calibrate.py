"""`pairwatch calibrate`: choose the monitor's thresholds from logs whose outcomes are known."""

import json
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from ..tools.errors import InputError
from ..tools.text import counted, read_text, write_atomically
from . import options
from .options import option
from .replaying import Logs, thresholds_from
from .terminal import say, tell

if TYPE_CHECKING:
    from ..evals.calibration import Trace
    from ..tools.transcripts import Transcript

_FOLDS = 10
_HEADING = "# Written by pairwatch calibrate"
_RATE = "The share of successful runs that may be stopped, as 0.05 or 5%."


def calibrate(
    paths: options.Logs,
    rate: Annotated[str, option("SHARE", _RATE)] = "5%",
    out: Annotated[Path, option("FILE", "The settings file to write.", "--out", "-o")] = Path(
        "thresholds.toml"
    ),
    threshold: options.Threshold = None,
    off: options.Off = None,
) -> None:
    """Choose thresholds for your own agent, from logs of its successes and failures."""
    flags = dict(locals())
    from ..evals import calibration
    from ..tools.health import Thresholds
    from ..tools.health.signals.caps import CAPS

    share, logs, base = _share(rate), Logs(paths), thresholds_from(flags) or Thresholds()
    if off_caps := {"caps", "stagnation"}.intersection(base.off):
        raise InputError(f"--off {min(off_caps)} would switch off the caps that are to be chosen.")
    _refuse_to_replace(out)
    traces: list[Trace] = []
    seen = set[Path]()
    for log in logs:
        if (place := Path(log.source).resolve()) in seen:  # The bound needs independent runs.
            continue
        seen.add(place)
        if (succeeded := _outcome(log)) is None:
            tell(f"{log.source}: skipped, since its outcome is not known.", "dim")
        else:
            traces.append(calibration.Trace.of(log, succeeded, base))
    if not traces:
        raise InputError(
            "No log has an outcome. Give each record an `outcome` of `success` or `failure`, or "
            "sort the logs into folders with those names."
        )
    limits = calibration.calibrate(traces, share, base.stop_points)
    successes = sum(each.succeeded for each in traces)
    basis = f"{counted(len(traces), 'log')}, of which {successes:,} succeeded"
    chosen = base.model_dump(exclude_defaults=True, exclude=set(CAPS)) | {**limits}
    table = "".join(f"{name} = {json.dumps(value)}\n" for name, value in chosen.items())
    comment = f"{_HEADING}, to stop at most {100 * share:g}% of successes, from {basis}."
    write_atomically({out: f"{comment}\n[thresholds]\n{table}"})
    say(f"From {basis}:", "bold")
    say(table)
    _show_held_out(traces, share, base.stop_points)
    say(f"Wrote {out}. Give it to `run` or `analyze` as --config.")
    logs.exit_if_any_failed()


def _show_held_out(traces: list["Trace"], share: float, stop_points: int) -> None:
    from ..evals.calibration import Figures, best_cap, held_out

    try:
        calibrated = held_out(traces, share, stop_points, _FOLDS)
    except InputError:
        say("There are too few logs to hold a tenth out, so nothing was measured.", "yellow")
        return
    cap = best_cap(traces, calibrated.stopped)
    rules = {
        "Calibrated, on held-out logs": calibrated,
        "Without calibration": Figures.of(traces, {"stop_points": stop_points}),
        f"The best cap, at {counted(int(cap['max_turns']), 'turn')}": Figures.of(traces, cap),
    }
    for rule, figures in rules.items():
        stopped = f"{figures.stopped:,} of {figures.successes:,} successes ({figures.rate:.1%})"
        say(f"{rule}: stops {stopped}, and saves {figures.saving:.1%} of the failures' text.")


def _share(rate: str) -> float:
    try:
        share = float(rate.strip().removesuffix("%")) / (100 if "%" in rate else 1)
    except ValueError:
        share = 0
    if not 0 < share < 1:
        raise InputError(f"--rate {rate}: give a share between 0 and 1, as 0.05 or 5%.")
    return share


def _refuse_to_replace(out: Path) -> None:
    """Only an earlier calibration, with nothing added to it, is replaced."""
    if not out.parent.is_dir():
        raise InputError(f"{out}: there is no folder {out.parent}.")
    if out.exists():
        text = read_text(out)
        try:
            is_ours = text.startswith(_HEADING) and tomllib.loads(text).keys() == {"thresholds"}
        except tomllib.TOMLDecodeError:
            is_ours = False
        if not is_ours:
            raise InputError(f"{out}: holds other things, which would be lost. Give another --out.")


def _outcome(log: "Transcript") -> bool | None:
    """As the log states it, or else by the nearest folder that is named for one."""
    from ..tools.transcripts.records import OUTCOMES

    if log.succeeded is not None:
        return log.succeeded
    if log.ended and log.ended.status in ("solved", "stopped", "exhausted"):
        return log.ended.status == "solved"
    folders = (folder.name.lower() for folder in Path(log.source).absolute().parents)
    return next((OUTCOMES[name] for name in folders if name in OUTCOMES), None)
