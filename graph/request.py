"""Reads what a run is asked to do: from `task` and `program`, or from a chat."""

from ..prompts.templates import render
from ..tools.c.find import find_program
from ..tools.errors import InputError
from ..tools.tasks.loading import task_from_data
from ..tools.text import MAX_FILE_BYTES
from .context import Context
from .progress import Progress
from .run import Run
from .state import State


def latest_request(state: State) -> str:
    """The last message, if it is a person's."""
    latest = state.get("messages", [])[-1:]
    return "".join(message.text.strip() for message in latest if message.type == "human")


def requested_run(state: State, context: Context) -> Run:
    """In a chat the first message is the task, and each later one asks for a change."""
    given, messages = _given(state), state.get("messages", [])
    if (named := state.get("task")) not in (None, ""):
        return Run(task=task_from_data(named), given=given, settings={})
    if "run" in state and latest_request(state):
        earlier = Run.from_state(state["run"])
        task, changes = earlier.task, [latest_request(state)]
        best = Progress.model_validate(state["progress"]).best
        given = given or (best.program if best else earlier.given)
    else:
        # With no thread behind it, the chat is all that there is to go on.
        asked = [message.text.strip() for message in messages if message.type == "human"]
        first, *changes = asked if latest_request(state) else [""]
        task = task_from_data(first)
        answers = (find_program(each.text) for each in reversed(messages) if each.type == "ai")
        given = given or (next(filter(None, answers), None) if changes else None)
    statement = task.statement
    for change in changes:
        statement = render("change", context.templates, task=statement, change=change)
    task = task_from_data(dict(task) | {"statement": statement})
    return Run(task=task, given=given, change="".join(changes[-1:]), settings={})


def _given(state: State) -> str | None:
    given = state.get("program") or None
    if given is None:
        return None
    if not isinstance(given, str) or len(given) > MAX_FILE_BYTES:
        raise InputError("`program` has to be the text of a C program, of at most 16 MiB.")
    return (find_program(given) if "```" in given else None) or given
