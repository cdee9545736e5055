"""`pairwatch study`: pairs, tasks, seeds and variants, each run once."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

from ..tools.errors import InputError, SetupError
from ..tools.text import counted
from . import options
from .options import argument, option, switch
from .terminal import err, plain, say, show_notices, tell

if TYPE_CHECKING:
    from ..evals.study import Study, StudyRow, Update


def study(
    file: Annotated[Path, argument("STUDY.toml", "The study file.")],
    out: Annotated[Path | None, option("DIR", "The study's folder. Default: runs/STUDY.")] = None,
    dry_run: Annotated[bool, switch("--dry-run", "Count the work and check every model.")] = False,
    rescore: Annotated[
        bool, switch("--rescore", "Score the runs that are there, without a model.")
    ] = False,
    ray: Annotated[str | None, option("ADDRESS", "Run on this Ray cluster.")] = None,
    sandbox: options.Sandbox = None,
    compiler: options.Compiler = None,
) -> None:
    """Run every pair on every task, seed and variant. Only what is missing is run."""
    from ..evals.study import load_study, run_study, score_study

    if dry_run and rescore:
        raise InputError("Give --dry-run or --rescore, not both.")
    folder = out or Path("runs", file.stem)
    # Naming a model in the study is permission to use it.
    rights = {"sandbox": sandbox, "compiler": compiler, "allow_downloads": True, "allow_api": True}
    with show_notices():
        if rescore:
            return _summarise(score_study(folder), folder)
        wanted = load_study(file)
        if dry_run:
            return _dry_run(wanted, folder, ray, rights)
        try:
            with _progress_display() as show:
                rows = run_study(wanted, folder, progress=show, ray=ray, **rights)
        except KeyboardInterrupt:
            tell("Interrupted. The same command goes on from here.")
            raise
    with suppress(BrokenPipeError):  # The exit code tells of the runs, not of the reader.
        _summarise(rows, folder)
    if failed := sum(row.status == "error" for row in rows):
        raise SetupError(
            f"{failed} of {counted(len(rows), 'run')} failed. Run this again to retry."
        )


def _dry_run(wanted: "Study", out: Path, ray: str | None, rights: dict[str, Any]) -> None:
    from ..evals.study.folder import Stage, StudyFolder
    from ..evals.study.running import open_workers
    from .scores import print_table

    stages = (folder := StudyFolder(out)).stages(wanted.cells())
    axes = {"pair": wanted.pairs, "task": wanted.tasks, "seed": wanted.seeds}
    axes |= {"variant": list(wanted.all_variants)}
    sizes = " x ".join(counted(len(values), axis) for axis, values in axes.items())
    say(f"{wanted.name}: {sizes} = {counted(len(stages), 'run')}")
    count = Counter(stages.values())
    say(f"In {out}: " + ", ".join(f"{count[s]} {s}" for s in get_args(Stage) if count[s]))
    if others := folder.others():
        say(f"To set aside, as no longer part of the study: {counted(len(others), 'run')}")
    for unit in ("rounds", "tokens", "seconds"):
        budgets = [getattr(c.context, f"max_{unit}") for c in stages if stages[c] != "done"]
        if budgets and None not in budgets:
            say(f"At most {sum(budgets):,.0f} {unit}")
    for name in dict.fromkeys(cell.labels["task"] for cell in stages if not cell.task.verifies):
        say(f"No run can solve '{name}', which has no tests.", "yellow")
    with open_workers(ray, rights) as workers:
        say(f"Compiler: {workers.compilers(stages)}")
        found = workers.check_models(stages, workers.states(wanted.servers), fetch=False)
    print_table(("Model", "Server", "Digest"), [(e.model, e.server, e.state) for e in found])
    for fault in dict.fromkeys(each.fault for each in found if each.fault):
        tell(fault, "red")
    if lacking := {each.model for each in found} - {e.model for e in found if not e.fault}:
        raise SetupError(f"No server has {', '.join(sorted(lacking))}.")


@contextmanager
def _progress_display() -> Iterator[Callable[["Update"], None]]:
    """A line for each run that ends and, at a terminal, a bar below them."""
    from rich import progress
    from rich.table import Column

    running: list[str] = []
    one_line = Column(no_wrap=True, overflow="ellipsis", ratio=1)
    bar = progress.Progress(
        progress.BarColumn(bar_width=20),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False, table_column=one_line),
        console=err,
        transient=True,
        expand=True,
        disable=not err.is_terminal,
    )
    line = bar.add_task("Checking the models", total=None)

    def show(update: "Update") -> None:
        if update.run in running:
            running.remove(update.run)
        if update.status:
            why = f": {update.reason}" if update.status == "error" else ""
            text = f"[{update.done}/{update.total}] {update.run}: {update.status}{why}"
            tell(text, {"solved": "green", "error": "red"}.get(update.status, ""))
        else:
            running.append(update.run)
        now = plain(" | ".join(running)).plain
        bar.update(line, total=update.total, completed=update.done, description=now)

    with bar:
        yield show


def _summarise(rows: list["StudyRow"], folder: Path) -> None:
    from .scores import print_comparison

    if any(row.solved is not None for row in rows):
        print_comparison(rows, always_ranks=True)
    versions = Counter(row.pairwatch.replace(", ", " and ") for row in rows if row.pairwatch)
    if len(versions) > 1:
        made = ", ".join(f"{counted(n, 'run')} by {each}" for each, n in sorted(versions.items()))
        say(f"Different versions of pairwatch made these runs: {made}.", "yellow")
        say("Their defaults and built-in tasks may differ. A new --out runs them all afresh.")
    say(f"{counted(len(rows), 'run')} in {folder / 'results.csv'} and results.jsonl")
    say(f"For the report: pairwatch report {shlex.quote(str(folder))} --out report.html")
