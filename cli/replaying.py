"""Goes through many logs and replays them, for `analyze`, `calibrate` and `report`."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from ..tools.errors import InputError
from .exits import Exit
from .settings import pairs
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


def replayer(flags: dict[str, Any]) -> Callable[..., "Analysis"]:
    from multiprocessing import Semaphore, parent_process

    from ..evals.kept_results import KeptResults
    from ..evals.replay import replay
    from ..tools.runners.choosing import find_runner
    from ..tools.tasks import load_task
    from ..tools.workers import cores

    usual = thresholds_from(flags)
    task = None if flags["task"] is None else load_task(flags["task"])
    kept = task and KeptResults(task, find_runner(flags["sandbox"], flags["compiler"]))
    jobs = flags["jobs"] or min(JOBS_A_CORE * cores(), MOST_JOBS)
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

        setup = transcript.header.setup
        thresholds = thresholds_from(flags, setup.thresholds) if setup else usual
        more["on_tested"] = lambda done, of: show(f"{name}: {done} of {of} tested")
        with status if spins else nullcontext():
            show(f"{name}: analysing")
            return replay(transcript, task, thresholds=thresholds, check=check, jobs=jobs, **more)

    return with_options


def thresholds_from(flags: dict[str, Any], own: object = None) -> "Thresholds | None":
    """The options, over a run's `own`. None if there are none, so that it is read as it went."""
    from ..tools.health import Thresholds

    off, config = flags["off"], flags.get("config")
    if not (flags["threshold"] or off or config):
        return None
    stored = Thresholds.read(config) if config else Thresholds.model_validate(own or {})
    given = pairs(flags["threshold"], "--threshold", "NAME=VALUE")
    values = {name.strip().replace("-", "_"): value.strip() for name, value in given.items()}
    lists = [*stored.off, *(off or []), values.get("off", "")]
    names = [name.strip() for each in lists for name in each.split(",")]
    return Thresholds.of({**dict(stored), **values, "off": list(filter(None, names))}, "Thresholds")
