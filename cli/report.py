"""`pairwatch report`: one HTML file for runs, logs or a study."""

from pathlib import Path
from typing import Annotated

import typer

from ..tools.errors import InputError
from . import replaying
from .options import CompilerOption, SandboxOption
from .terminal import say


def report(
    paths: replaying.LogsArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")],
    task: replaying.TaskOption = None,
    rows: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also a row for each, as .csv or .jsonl.")
    ] = None,
    threshold: replaying.ThresholdOption = None,
    off: replaying.OffOption = None,
    jobs: replaying.JobsOption = None,
    sandbox: SandboxOption = None,
    compiler: CompilerOption = None,
) -> None:
    """Write one HTML file, which works offline, for runs, logs or a study."""
    from ..evals.dimensions import rank, score
    from ..evals.dimensions.identity import stored_object
    from ..evals.dimensions.row import ROW_FORMATS, write_rows
    from ..evals.report.page import Scored, render_report
    from ..tools.transcripts.logs import STUDY_FILE
    from .scores import print_conversations, print_ranking

    _prepare(out, (".html", ".htm"), paths)
    if rows:
        _prepare(rows, ROW_FORMATS, paths)
    study = stored_object(paths[0] / STUDY_FILE) if len(paths) == 1 else {}
    replay = replaying.replayer(task, threshold, off, jobs, sandbox, compiler)
    logs = replaying.Logs(paths)
    conversations: list[Scored] = []
    for transcript in logs:
        stop_at = None
        # A run is shown as it happened, unless the options ask for another reading.
        if not transcript.header.protocol or task or threshold or off:
            analysis = replay(transcript)
            transcript, stop_at = analysis.transcript, analysis.stop_at
        try:
            row = score(transcript)
        except InputError as error:
            logs.skip(error)
            continue
        if task and not row.protocol:
            row.task = task  # So that logs can be compared, however each of them words it.
        conversations.append(Scored(transcript, row, stop_at))
    if conversations:
        page = render_report(conversations, str(study.pop("name", "")), study)
        out.write_text(page, encoding="utf-8", errors="replace", newline="\n")
        scores = [each.row for each in conversations]
        if rows:
            write_rows(scores, rows)
        standings = rank(scores)
        if any(standing.runs > 1 or standing.left_out for standing in standings):
            print_ranking(standings)
        else:
            print_conversations(scores)
        say(f"Wrote {out}" + (f" and {rows}" if rows else ""))
    logs.exit_if_any_failed()


def _prepare(file: Path, suffixes: tuple[str, ...], inputs: list[Path]) -> None:
    """Testing a long log takes minutes, so a mistake in where to write is caught first."""
    if file.suffix.lower() not in suffixes or file.is_dir():
        raise InputError(f"{file}: name a file that ends in {' or '.join(suffixes)}.")
    if file.resolve() in (path.resolve() for path in inputs):
        raise InputError(f"{file}: is one of the logs, and would be overwritten.")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{file}: cannot be written: {error.strerror}.") from error
