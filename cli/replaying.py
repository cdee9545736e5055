"""What `analyze` and `report` share: their options, and going through many logs."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..tools.errors import InputError
from .exits import Exit
from .terminal import complain, err, plain, show_notices, tell

if TYPE_CHECKING:
    from ..evals.replay import Analysis
    from ..tools.health import Thresholds
    from ..tools.results import CheckResult
    from ..tools.transcripts import Transcript

# Each job may hold a compiler, which the sandbox allows a gigabyte.
MOST_JOBS = 8
JOBS_A_CORE = 2  # A job often waits for its program's next word.
# A log file cannot show a spinner, nor can several processes, so they give a line this often.
PROGRESS_SECONDS = 5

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
    int | None,
    typer.Option(metavar="N", min=1, help="Programs to test at once. Default: two for each core."),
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
            with show_notices(), self.skipping():
                if is_standard_input(path):
                    yield from read_stream(sys.stdin.buffer, self.skip)
                    continue
                found = find_logs(path)
                self.has_folder |= found != [path]
                for log in found:
                    with self.skipping():
                        yield from read_conversations(log, self.skip)

    @contextmanager
    def skipping(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.skip(error)

    def skip(self, error: InputError) -> None:
        complain(str(error))
        self.skipped += 1

    def exit_if_any_failed(self) -> None:
        if self.skipped:
            raise typer.Exit(Exit.BAD_INPUT)


def is_standard_input(path: Path) -> bool:
    return str(path) == "-"


def replayer(
    task: str | None,
    threshold: list[str] | None,
    off: list[str] | None,
    jobs: int | None,
    sandbox: str | None,
    compiler: str | None,
    config: Path | None = None,
) -> Callable[..., "Analysis"]:
    from multiprocessing import Semaphore, parent_process

    from ..evals.kept_results import KeptResults
    from ..evals.replay import replay
    from ..tools.runners.choosing import find_runner
    from ..tools.tasks import load_task

    thresholds = thresholds_from(threshold, off, config)
    loaded = None if task is None else load_task(task)
    kept = KeptResults(loaded, find_runner(sandbox, compiler)) if loaded else None
    jobs = jobs or min(JOBS_A_CORE * (os.cpu_count() or 1), MOST_JOBS)
    slots, told = kept and Semaphore(jobs), time.monotonic()

    def check(program: str | None) -> "CheckResult":
        assert kept and slots
        with slots:  # The limit holds over all the processes that share these logs.
            return kept.check(program)

    def with_options(transcript: "Transcript", **more: Any) -> "Analysis":
        name, status = Path(transcript.source).name, err.status("")
        spins = err.is_terminal and not parent_process()

        def show(progress: str) -> None:
            nonlocal told
            status.update(plain(progress))
            if not spins and time.monotonic() - told >= PROGRESS_SECONDS:
                told = time.monotonic()
                tell(progress)

        with status if spins else nullcontext():
            show(f"{name}: analysing")
            return replay(
                transcript,
                loaded,
                thresholds=thresholds,
                check=check,
                jobs=jobs,
                on_tested=lambda done, of: show(f"{name}: {done} of {of} tested"),
                **more,
            )

    return with_options


def thresholds_from(
    settings: list[str] | None, off: list[str] | None, config: Path | None = None
) -> "Thresholds | None":
    """None if no option was given, so that one of our runs is read under its own."""
    from ..tools.health import Thresholds

    if not (settings or off or config):
        return None
    stored, values = Thresholds.read(config) if config else Thresholds(), dict[str, str]()
    for setting in settings or []:
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--threshold {setting}: write it as NAME=VALUE.")
        values[name.strip().replace("-", "_")] = value.strip()
    lists = [*stored.off, *(off or []), values.get("off", "")]
    names = [name.strip() for each in lists for name in each.split(",")]
    return Thresholds.of({**dict(stored), **values, "off": list(filter(None, names))}, "Thresholds")
