"""What `analyze` and `report` share: their options, and going through many logs."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..tools.errors import InputError, explain
from .exits import Exit
from .terminal import complain, err, plain

if TYPE_CHECKING:
    from ..evals.replay import Analysis
    from ..tools.health import Thresholds
    from ..tools.transcripts import Transcript

# Each job may hold a compiler, which the sandbox allows a gigabyte.
MOST_JOBS = 8

LogsArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="PATH...", help="Runs, studies, workbooks, CSV or JSON logs, or folders of them."
    ),
]
TaskOption = Annotated[
    str | None,
    typer.Option(
        "--task",
        metavar="TASK",
        help="Compile the logs' programs and run this task's tests. Without it, nothing runs.",
    ),
]
ThresholdOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="Tune the monitor, as in stop_points=10. Repeatable."),
]
OffOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Switch off a kind of finding or a signal. Repeatable."),
]
JobsOption = Annotated[
    int | None, typer.Option(min=1, help="Programs to test at once. Default: one for each core.")
]


class Logs:
    """The logs under some paths. A bad one is reported and skipped, so the others still count."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths = paths
        self._failed = False

    def __iter__(self) -> Iterator["Transcript"]:
        from ..tools.transcripts.logs import find_logs, read_log

        for path in self._paths:
            try:
                found = find_logs(path)
            except InputError as error:
                self.skip(error)
                continue
            for log in found:
                try:
                    yield read_log(log)
                except InputError as error:
                    self.skip(error)

    def skip(self, error: InputError) -> None:
        """Report a log that cannot be used."""
        complain(str(error))
        self._failed = True

    def exit_if_any_failed(self) -> None:
        """End the command with the code for bad input, once the good logs are done."""
        if self._failed:
            raise typer.Exit(Exit.BAD_INPUT)


def replayer(
    task: str | None,
    threshold: list[str] | None,
    off: list[str] | None,
    jobs: int | None,
    sandbox: str | None,
    compiler: str | None,
) -> Callable[["Transcript"], "Analysis"]:
    """Check the options once, and return `replay` with them applied."""
    from ..evals.replay import replay
    from ..tools.c.toolchain import find_toolchain
    from ..tools.tasks import load_task

    thresholds = _thresholds(threshold or [], off or [])
    loaded = None if task is None else load_task(task)
    toolchain = find_toolchain(sandbox, compiler) if loaded else None

    def with_options(transcript: "Transcript") -> "Analysis":
        name = Path(transcript.source).name
        with err.status(plain(name)) as status:
            return replay(
                transcript,
                loaded,
                thresholds=thresholds,
                toolchain=toolchain,
                jobs=jobs or min(os.cpu_count() or 1, MOST_JOBS),
                on_tested=lambda done, of: status.update(plain(f"{name}: {done} of {of} tested")),
            )

    return with_options


def _thresholds(settings: list[str], off: list[str]) -> "Thresholds":
    from pydantic import ValidationError

    from ..tools.health import Thresholds

    values: dict[str, str] = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--threshold {setting}: write it as NAME=VALUE.")
        values[name.strip().replace("-", "_")] = value.strip()
    names = [name.strip() for each in [*off, values.get("off", "")] for name in each.split(",")]
    try:
        return Thresholds.model_validate({**values, "off": list(filter(None, names))})
    except ValidationError as error:
        raise InputError(f"Thresholds: {explain(error, Thresholds.model_fields)}") from error
