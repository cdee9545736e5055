"""Reads what a run is asked to do: from `task` and `program`, or from a chat."""

from contextlib import suppress
from typing import Any

from ..prompts.templates import render
from ..tools.c.find import find_program
from ..tools.errors import InputError
from ..tools.tasks import Task, builtin_tasks
from ..tools.tasks.loading import task_from_data
from ..tools.text import MAX_FILE_BYTES
from .context import Context
from .run import Run
from .state import State


class NoTaskYet(InputError):
    """A chat has opened with something other than a task, such as a greeting."""


def latest_request(state: State) -> str:
    """The last message, if it is a person's."""
    latest = state.get("messages", [])[-1:]
    return "".join(message.text.strip() for message in latest if message.type == "human")


def requested_run(state: State, context: Context) -> Run:
    """In a chat the first task that is asked for stands, and each later message is a change."""
    given, messages, latest = _given(state), state.get("messages", []), latest_request(state)
    named = _filled_in(state.get("task"))
    if named or not latest or any(task.name == latest for task in builtin_tasks()):
        return Run(task=task_from_data(named or latest), given=given)
    if "run" in state:
        earlier, best = Run.from_state(state), state["progress"]["best"]
        task, changes = earlier.task, [latest]
        given = given or (best["program"] if best else earlier.given)
    else:
        # With no thread behind it, the chat is all that there is to go on.
        task, changes = _first_task([m.text.strip() for m in messages if m.type == "human"])
        answers = (find_program(each.text) for each in reversed(messages) if each.type == "ai")
        given = given or (next(filter(None, answers), None) if changes else None)
    statement = task.statement
    for change in changes:
        statement = render("change", context.templates, task=statement, change=change)
    task = task_from_data(dict(task) | {"statement": statement})
    return Run(task=task, given=given, change="".join(changes[-1:]))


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
        unset = (None, "") if top else (None,)
        return {key: _filled_in(each, False) for key, each in value.items() if each not in unset}
    return value.strip() if top and isinstance(value, str) else value


def _given(state: State) -> str | None:
    given = state.get("program") or ""
    if not isinstance(given, str) or len(given) > MAX_FILE_BYTES:
        raise InputError("`program` has to be the text of a C program, of at most 16 MiB.")
    return (find_program(given) if "```" in given else None) or (given if given.strip() else None)
