"""`pairwatch report`: one HTML file for runs, logs or a study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from ..tools.errors import InputError, accessing
from ..tools.text import write_atomically
from . import options, replaying
from .options import option
from .terminal import say, tell

if TYPE_CHECKING:
    from ..tools.transcripts import Transcript


def report(
    paths: options.Logs,
    out: Annotated[Path | None, option("FILE", "The HTML file to write.")] = None,
    tables: Annotated[
        Path | None, option("DIR", "For tables (CSV, LaTeX) and charts (SVG).")
    ] = None,
    task: options.LogTask = None,
    rows: Annotated[Path | None, option("FILE", "Write a row for each, as .csv or .jsonl.")] = None,
    threshold: options.Threshold = None,
    off: options.Off = None,
    jobs: options.Jobs = None,
    sandbox: options.Sandbox = None,
    compiler: options.Compiler = None,
) -> None:
    """Write one HTML file, which works offline, or tables for a paper, of runs, logs or a study."""
    flags = dict(locals())
    from ..evals.dimensions import score
    from ..evals.dimensions.consistency import message_rows
    from ..evals.dimensions.identity import stored_object
    from ..evals.dimensions.row import ROW_FORMATS, write_rows
    from ..evals.report.page import Scored, render_report
    from ..tools.transcripts.logs import STUDY_FILE
    from ..tools.workers import cores, map_in_workers
    from .scores import print_comparison

    if not (out or tables or rows):
        raise InputError("Say what to write: --out FILE.html, --tables DIR or --rows FILE.csv.")
    for target, suffixes in ((out, (".html", ".htm")), (rows, ROW_FORMATS), (tables, ())):
        if target:
            _prepare(target, suffixes, paths)
    study = stored_object(paths[0] / STUDY_FILE) if len(paths) == 1 else {}
    replay = replaying.replayer(flags)
    logs = replaying.Logs(paths)
    transcripts, notices = _without_copies(logs)
    if task and len({each.header.task_name for each in transcripts if each.header.protocol}) > 1:
        raise InputError("--task would test runs of different tasks against one. Leave it out.")

    def scored(transcript: "Transcript") -> Scored:
        stop_at = None
        # A run is shown as it happened, unless the options ask for another reading.
        if not transcript.header.protocol or task or threshold or off:
            analysis = replay(transcript)
            transcript, stop_at = analysis.transcript, analysis.stop_at
        row = score(transcript, messages := message_rows(transcript))
        if task and not row.protocol:
            row.task = task  # So that logs can be compared, however each of them words it.
        return Scored(transcript, row, stop_at, messages)

    conversations = [
        *map_in_workers(scored, transcripts, jobs and min(jobs, cores()), _distinct_messages)
    ]
    if scores := [each.row for each in conversations]:
        if out:
            study["counted_once"] = " ".join(notices)
            page = render_report(conversations, str(study.pop("name", "")), study)
            write_atomically({out: page.encode(errors="replace")})
        if rows:
            write_rows(scores, rows)
        if tables:
            from ..evals.report.export import export

            export(conversations, tables)
        print_comparison(scores)
        say(f"Wrote {' and '.join(str(each) for each in (out, rows, tables) if each)}")
    logs.exit_if_any_failed()


def _distinct_messages(transcript: "Transcript") -> int:
    return len({each.content for each in transcript.messages})


def _without_copies(logs: replaying.Logs) -> tuple[list["Transcript"], list[str]]:
    """The first log of each conversation, and a notice of each other one."""
    from ..evals.dimensions.identity import fingerprint

    first, notices = dict[str, "Transcript"](), list[str]()
    for log in logs:
        with logs.skipping():
            if (earlier := first.setdefault(fingerprint(log), log)) is not log:
                notices.append(f"{log.source} holds the same conversation as {earlier.source}.")
                tell(f"{notices[-1]} It counts once.", "yellow")
    return [*first.values()], notices


def _prepare(target: Path, suffixes: tuple[str, ...], inputs: list[Path]) -> None:
    """Testing a long log takes minutes, so a mistake in where to write is caught first.

    Without `suffixes`, the target is a folder.
    """
    if suffixes and (target.suffix.lower() not in suffixes or target.is_dir()):
        raise InputError(f"{target}: name a file that ends in {' or '.join(suffixes)}.")
    for path in inputs:
        beside = path.resolve().parent if path.suffix == ".csv" else None
        if target.resolve() in (path.resolve(), beside):
            raise InputError(f"{target}: holds what is to be read, which could be overwritten.")
    with accessing(target, "written"):
        (target.parent if suffixes else target).mkdir(parents=True, exist_ok=True)
