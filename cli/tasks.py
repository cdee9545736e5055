"""`pairwatch tasks`: list the built-in tasks, or show one."""

from typing import Annotated

import typer

from . import options
from .terminal import print_json, say, show_notices


def tasks(
    name: Annotated[str | None, typer.Argument(help="Show this task's statement.")] = None,
    as_json: options.Json = False,
) -> None:
    """List the built-in tasks, easiest first."""
    from ..tools.tasks import Case, builtin_tasks, load_task

    levels = ["easy", "medium", "hard", ""]
    with show_notices():
        shown = [load_task(name)] if name else builtin_tasks()
    for task in sorted(shown, key=lambda task: levels.index(task.level)):
        played = not all(isinstance(test, Case) for test in task.tests)
        if as_json:
            fields = task.model_dump(include={"name", "level", "summary", "statement"})
            print_json({**fields, "interactive": played, "tests": len(task.tests)})
        elif name:
            say(task.statement)
        else:
            kind = "interactive" if played else ""
            say(f"{task.name:<18} {task.level:<7} {kind:<12} {task.summary}")
