"""What `analyze` and `report` share: their options, and going through many logs."""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..tools.errors import InputError, explain
from .exits import Exit
from .terminal import complain, err, plain, show_notices

if TYPE_CHECKING:
    from ..evals.replay import Analysis, Judge
    from ..tools.health import Thresholds
    from ..tools.transcripts import Transcript

# Each job may hold a compiler, which the sandbox allows a gigabyte.
MOST_JOBS = 8

LogsArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="PATH...",
        help="Runs, studies, other agents' logs, folders of them, or - for standard input.",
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
    """The conversations under some paths. A bad one is reported and skipped, so the rest count."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths = paths
        self.has_folder = False
        self.skipped = 0

    def __iter__(self) -> Iterator["Transcript"]:
        from ..tools.transcripts.logs import find_logs, read_conversations, read_stream

        for path in self._paths:
            try:
                found = [path] if is_standard_input(path) else find_logs(path)
            except InputError as error:
                self.skip(error)
                continue
            self.has_folder |= found != [path]
            for log in found:
                try:
                    with show_notices():
                        if is_standard_input(log):
                            yield from read_stream(sys.stdin.buffer, self.skip)
                        else:
                            yield from read_conversations(log, self.skip)
                except InputError as error:
                    self.skip(error)

    def skip(self, error: InputError) -> None:
        """Report a log that cannot be used."""
        complain(str(error))
        self.skipped += 1

    def exit_if_any_failed(self) -> None:
        """End the command with the code for bad input, once the good logs are done."""
        if self.skipped:
            raise typer.Exit(Exit.BAD_INPUT)


def is_standard_input(path: Path) -> bool:
    """Whether the argument was `-`."""
    return str(path) == "-"


def replayer(
    task: str | None,
    threshold: list[str] | None,
    off: list[str] | None,
    jobs: int | None,
    sandbox: str | None,
    compiler: str | None,
) -> Callable[..., "Analysis"]:
    """Check the options once, and return `replay` with them applied."""
    from ..evals.replay import replay
    from ..tools.runners.choosing import find_runner
    from ..tools.tasks import load_task

    thresholds = thresholds_from(threshold, off)
    loaded = None if task is None else load_task(task)
    toolchain = find_runner(sandbox, compiler) if loaded else None

    def with_options(transcript: "Transcript", judge: "Judge | None" = None) -> "Analysis":
        name = Path(transcript.source).name
        with err.status(plain(name)) as status:
            return replay(
                transcript,
                loaded,
                thresholds=thresholds,
                toolchain=toolchain,
                judge=judge,
                jobs=jobs or min(os.cpu_count() or 1, MOST_JOBS),
                on_tested=lambda done, of: status.update(plain(f"{name}: {done} of {of} tested")),
            )

    return with_options


def thresholds_from(settings: list[str] | None, off: list[str] | None) -> "Thresholds | None":
    """None if neither option was given, so that one of our runs is read under its own."""
    from pydantic import ValidationError

    from ..tools.health import Thresholds

    if not settings and not off:
        return None
    values: dict[str, str] = {}
    for setting in settings or []:
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--threshold {setting}: write it as NAME=VALUE.")
        values[name.strip().replace("-", "_")] = value.strip()
    lists = [*(off or []), values.get("off", "")]
    names = [name.strip() for each in lists for name in each.split(",")]
    try:
        return Thresholds.model_validate({**values, "off": list(filter(None, names))})
    except ValidationError as error:
        raise InputError(f"Thresholds: {explain(error, Thresholds.model_fields)}") from error
