"""The benchmark's tasks, and the cases that a run never sees."""

from pathlib import Path

from ...tools.errors import InputError
from ...tools.tasks import Task, builtin_tasks, load_task

# It has no one right answer, and no test to keep back.
_LEFT_OUT = "fibonacci-open"


def choose_tasks(folder: Path | None, built_in: bool = True) -> list[Task]:
    """Every task in the folder, and the built-in ones."""
    inside = sorted(folder.glob("[!.]*")) if folder else []
    places = [path for path in inside if path.is_dir() or path.suffix == ".toml"]
    if not places and (folder or not built_in):
        raise InputError(f"{folder or 'FOLDER'}: not a folder of task folders or task files.")
    ours = [task for task in builtin_tasks() if built_in and task.name != _LEFT_OUT]
    tasks = [*map(load_task, places), *ours]
    for task in tasks:
        if {test.hidden for test in task.tests} != {True, False}:
            raise InputError(f"{task.name}: needs both visible tests and hidden ones to keep back.")
    return tasks


def as_the_run_sees(task: Task) -> Task:
    """Without its hidden tests, so that not even their verdicts can steer a run."""
    return task.model_copy(update={"tests": tuple(t for t in task.tests if not t.hidden)})
