"""Reads what a run is asked to do: from `task` and `program`, or from a chat."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from ..prompts.templates import render
from ..tools.c.find import find_program
from ..tools.errors import InputError
from ..tools.projects.exercises import instructions
from ..tools.projects.project import Project
from ..tools.results import PROGRAM_FILE
from ..tools.tasks import Task, builtin_tasks
from ..tools.tasks.loading import requested_task, task_from_data
from ..tools.text import MAX_FILE_BYTES
from .context import Context
from .state import State


class NoTaskYet(InputError):
    """A chat has opened with something other than a task, such as a greeting."""


class Earlier(NamedTuple):
    """A thread's last run, whether or not it has ended."""

    task: Task
    summary: str  # Of its best work.


def latest_request(state: State) -> str:
    """The last message, if it is a person's."""
    latest = state.get("messages", [])[-1:]
    return "".join(message.text.strip() for message in latest if message.type == "human")


def read_request(
    state: State, context: Context, project: Project | None, earlier: Callable[[], Earlier | None]
) -> tuple[dict[str, Any], list[str]]:
    """The request as a run stores it, and the answers of the chat that it goes on from.

    In a chat the first task stands, and each later message is a change. So is a message that comes
    with both a task and a program.
    """
    program, latest = given_program(state), latest_request(state)
    messages = state.get("messages", [])
    named, answers = _filled_in(state.get("task")), list[str]()
    if program and project:
        raise InputError("A project starts from its own files, so it takes no `program`.")
    is_builtin = not project and any(task.name == latest for task in builtin_tasks())
    change = str(state.get("change") or "").strip()
    if not (named or is_builtin) and (latest or change) and (before := earlier()):
        task, changes, answers = before.task, [latest] if latest else [], [before.summary]
    elif named or not latest or is_builtin:
        asked, changes = named or latest, [latest] if named and program and latest else []
        task = project_task(project, asked, context) if project else requested_task(asked)
    else:  # With no thread behind it, the chat is all that there is to go on.
        task, changes = _first_task([m.text.strip() for m in messages if m.type == "human"])
        task = project_task(project, task, context) if project else task
        said = [each for each in messages[::-1] if each.type == "ai" and changes]
        # An agent's reply may hold an edit that was refused, or was worse.
        answers = [str(each.text) for each in [e for e in said if e.name == "pairwatch"] or said]
    changes += filter(None, [change])
    for change in changes:
        task = with_change(task, change, context)
    request = {"task": task.model_dump(mode="json"), "change": "".join(changes[-1:])}
    return request | {"given": program and {PROGRAM_FILE: program}}, answers


def with_change(task: Task, change: str, context: Context) -> Task:
    statement = render("change", context.templates, task=task.statement, change=change)
    return task_from_data(dict(task) | {"statement": statement})


def project_task(project: Project, asked: Any, context: Context) -> Task:
    """The words of a request. An exercise has its own, to which a request is added."""
    if asked and not isinstance(asked, str):
        asked = task_from_data(asked).statement
    if not asked and not project.is_exercise:
        if not project.if_failing:
            raise InputError("No request was given. Say what is to change in the project.")
        asked = render("project_request", context.templates)
    if project.is_exercise:
        own = instructions(project.path)
        asked = render("change", context.templates, task=own, change=asked) if asked else own
    return task_from_data({"statement": asked, "name": project.path.name})


def _first_task(asked: list[str]) -> tuple[Task, list[str]]:
    """The first of a person's messages that is a task, and those after it."""
    for place, text in enumerate(asked[:-1]):
        with suppress(InputError):
            return task_from_data(text), asked[place + 1 :]
    try:
        return task_from_data(asked[-1]), []
    except InputError as error:
        raise NoTaskYet(str(error)) from error


def _filled_in(value: Any, top: bool = True) -> Any:
    """Without what a form sends for the fields that nobody touched. A test's "" may be meant."""
    if isinstance(value, list):
        return [_filled_in(each, False) for each in value]
    if isinstance(value, dict):
        unset = (None, [], "") if top else (None, [])
        return {key: _filled_in(each, False) for key, each in value.items() if each not in unset}
    return value.strip() if top and isinstance(value, str) else value


def given_program(state: State) -> str | None:
    given = state.get("program") or ""
    if not isinstance(given, str) or len(given) > MAX_FILE_BYTES:
        raise InputError("`program` has to be the text of a C program, of at most 16 MiB.")
    return (find_program(given) if "```" in given else None) or (given if given.strip() else None)
