"""The benchmark's tasks, and the cases that a run never sees."""

from pathlib import Path

from ...tools.errors import InputError
from ...tools.tasks import Task, load_task

BUILT_IN = ("sum-two", "circle", "count-vowels", "leap-year", "run-length", "fibonacci-game")
FROM_THE_FOLDER = 10


def choose_tasks(folder: Path) -> list[Task]:
    """The folder's tasks with the shortest statements, a rule that looks at no result."""
    places = sorted(path for path in folder.glob("*") if path.is_dir() and path.name[0] != ".")
    if not places:
        raise InputError(f"{folder}: not a folder of task folders.")
    found = sorted(map(load_task, places), key=lambda task: len(task.statement))
    tasks = [*found[:FROM_THE_FOLDER], *map(load_task, BUILT_IN)]
    for task in tasks:
        if {test.hidden for test in task.tests} != {True, False}:
            raise InputError(f"{task.name}: needs both visible tests and hidden ones to keep back.")
    return tasks


def as_the_run_sees(task: Task) -> Task:
    """Without its hidden tests, so that not even their verdicts can steer a run."""
    return task.model_copy(update={"tests": tuple(t for t in task.tests if not t.hidden)})
