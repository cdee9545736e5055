"""Makes a Task from a name, a sentence, a task file or a folder of cases."""

import glob
import importlib
import logging
import os
import re
import sys
import types
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from ..bytes_as_text import LONE_BYTE
from ..errors import InputError, explain, suggestion
from ..text import counted, read_text, read_toml
from .formats import read_task, with_match
from .formats.samples import read_samples
from .task import Case, Dialogue, Player, Step, Task, player_name

_log = logging.getLogger(__name__)
_BUILTIN = Path(__file__).parent / "builtin"
_MATCHES = ("exact", "strict", "tokens")
_OWNERS_KEYS = ("cflags", "validator", "include")
_PATH = r".*\.toml|\S*\.(?:zip|json|md)|\.*/.*|\S*/\S*"
_KEYS = [key for model in (Task, Case, Dialogue, Player, Step) for key in model.model_fields]
# Pydantic speaks of Python's types; whoever wrote the task thinks of its keys.
_REWORDINGS = {
    r"(tests\.\d+)\.(?:case|dialogue|player)\b": r"\1",
    r"String should match pattern '\\S'": "it is empty",
    r"should be a valid string": "should be text, in quotes",
    r"(?<=tests: )Input should be a valid tuple": "a list is needed: head each test [[tests]]",
    r"(\w+): unknown key\. Did you mean '\1'\?": (
        r"\1: this key belongs elsewhere. The task's own keys go above the first [[tests]]."
    ),
}


def builtin_tasks() -> list[Task]:
    """Every task that ships with pairwatch, by name."""
    return [_builtin(name) for name in _builtin_names()]


def load_task(
    task: Task | str | Path,
    *,
    cflags: str | None = None,
    match: str | None = None,
    usual: Mapping[str, str] = types.MappingProxyType({}),
    needs_statement: bool = True,
    hides_a_third: bool = True,
) -> Task:
    """Take a built-in name, a file, a folder or a sentence.

    `cflags` and `match` override the task's own, and those in `usual` yield to them.
    """
    if match not in (None, *_MATCHES):
        raise InputError(
            f"There is no way of matching called {match!a}: use {', '.join(_MATCHES)}."
        )
    if path := _path_of(task):
        found = read_task(path, usual, match == "strict", needs_statement, hides_a_third)
        loaded = _with_players(*found)
        _tell_what_was_found(loaded, path, match == "strict")
    else:
        cflags, match = (
            usual.get("cflags") if cflags is None else cflags,
            match or usual.get("match"),
        )
        loaded = task_from_data(task if isinstance(task, Task) else str(task))
    own: dict[str, Any] = {} if cflags is None else {"cflags": cflags}
    if match:
        tests = [with_match(dict(t), match) if isinstance(t, Case) else t for t in loaded.tests]
        own |= {"match": match, "tests": tests}
    return _validated(dict(loaded) | own, "The task") if own else loaded


def _path_of(task: Task | str | Path) -> Path | None:
    if isinstance(task, Task) or (task in _builtin_names() and not _holds_tests(Path(task))):
        return None
    path = Path(task)
    if str(task).strip() and os.path.exists(path):  # noqa: PTH110 - It may be too long a name.
        return path
    is_name = len(path.parts) > 1 and len(path.name.split()) < 3  # And not a sentence's end.
    is_in_a_folder = is_name and os.path.isdir(path.parent)  # noqa: PTH112
    if isinstance(task, Path) or re.fullmatch(_PATH, task) or is_in_a_folder:
        beside = glob.glob("*", root_dir=path.parent)  # noqa: PTH207
        hint = suggestion(path.name, beside + (_builtin_names() if len(path.parts) == 1 else []))
        raise InputError(f"{task}: there is no such task file or folder.{hint}")
    return None


def _holds_tests(folder: Path) -> bool:
    with suppress(InputError):
        return folder.is_dir() and bool(read_task(folder, {}, False, False, False)[0].get("tests"))
    return False


def requested_task(task: Task | str | dict[str, Any]) -> Task:
    """A graph's input, which may come from a stranger. Only Python can hand over a `Task`."""
    for key in filter(task.get, _OWNERS_KEYS) if isinstance(task, dict) else ():
        raise InputError(f"The task: {key} cannot be sent as data. Give a Task from Python.")
    return task_from_data(task)


def task_from_data(task: Task | str | dict[str, Any]) -> Task:
    """As `load_task`, for a task that was stored or sent: it opens no file and loads no code."""
    if isinstance(task, Task):
        return task
    if not isinstance(task, str):
        if isinstance(task, dict) and task.get("name") in _builtin_names():
            _builtin(task["name"])  # A stored copy names its players, which have to be loaded.
        return _validated(task, "The task")
    text = task.strip()
    if text in _builtin_names():
        return _builtin(text)
    if not text:
        raise InputError("No task was given. Name a built-in task, or describe the program.")
    # Some scripts put no spaces in a sentence.
    one_word = len(text.split()) == 1 and (text.isascii() or len(text) < 8)
    if one_word and re.fullmatch(_PATH, text):
        raise InputError(f"There is no built-in task '{text}'. For a file, pass load_task(PATH).")
    if one_word or "-".join(text.lower().split()) in _builtin_names():
        raise InputError(
            f"There is no built-in task '{text}'.{suggestion(text.lower(), _builtin_names())} "
            "`pairwatch tasks` lists them; a task of your own is a whole sentence."
        )
    return _validated({"statement": text, "tests": read_samples(text)}, "The task")


def load_players(stored: dict[str, Any], source: Path) -> None:
    """Load the Python players that a stored task names. They are code, so `source` is trusted."""
    for test in stored.get("tests", []):
        if "play" in test:
            _player(test["play"], source)


def task_to_toml(task: Task) -> str:
    """The text of a task file."""
    fields, tables = task.model_dump(mode="json", exclude_defaults=True), list[str]()
    for test, stored in zip(task.tests, fields.pop("tests", []), strict=True):
        # An empty output is a default too, but leaving it out would mean that any will do.
        stored |= {"output": test.output} if isinstance(test, Case) and not test.any_output else {}
        stored |= {"match": test.match} if isinstance(test, Case) and task.match != "exact" else {}
        tables.append("[[tests]]\n" + re.sub(r"(?m)^\[+", r"\g<0>tests.", tomli_w.dumps(stored)))
    text = "\n".join([tomli_w.dumps(fields, multiline_strings=True), *tables])
    # These stand for bytes that are not UTF-8. Saved as such, they would spoil the whole file.
    return LONE_BYTE.sub(lambda each: f"\\U{ord(each[0]):08x}", text)


@cache
def _builtin_names() -> list[str]:
    return sorted(path.parent.name for path in _BUILTIN.glob("*/task.toml"))


@cache
def _builtin(name: str) -> Task:
    path = _BUILTIN / name / "task.toml"
    return _with_players({"name": name} | read_toml(path), path)


def _validated(fields: object, source: object) -> Task:
    try:
        return Task.model_validate(fields)
    except ValidationError as error:
        faults = explain(error, _KEYS)
        for pattern, plainly in _REWORDINGS.items():
            faults = re.sub(pattern, plainly, faults)
        raise InputError(f"{source}: {faults}") from error


def _with_players(fields: dict[str, Any], source: Path) -> Task:
    tests = fields.get("tests")
    for test in tests if isinstance(tests, list) else []:
        if isinstance(test, dict) and isinstance(test.get("play"), str):
            if not source.is_file():
                raise InputError(
                    f"{source}: its player is code. Unpack the zip, and read it first."
                )
            test["play"] = _player(test["play"], source)
    return _validated(fields, source)


def _tell_what_was_found(task: Task, path: Path, strict: bool) -> None:
    hidden = sum(test.hidden for test in task.tests)
    _log.info("%s: found %s, %d hidden.", path, counted(len(task.tests), "test"), hidden)
    strictly = (t for t in task.tests if isinstance(t, Case) and (strict or t.match == "strict"))
    if case := next((each for each in strictly if re.search("\r\n|^\ufeff", each.output)), None):
        _log.warning(
            "The output of the test %a has Windows line ends or a byte order mark, which strict "
            "matching asks of the program too.",
            case.name,
        )


def _player(reference: str, task_file: Path) -> Callable[..., None]:
    """`FILE.py:FUNCTION` lies beside the task file; `MODULE:FUNCTION` is imported."""
    place, _, name = reference.rpartition(":")
    try:
        if not place:
            raise ValueError("it names no function")
        if place.endswith(".py"):
            path = (task_file.parent / place).resolve()
            place, module = str(path), _module_from(path, read_text(path))
        else:
            module = importlib.import_module(place)
        play: Any = getattr(module, name, None)
        if not isinstance(play, Callable):
            raise ValueError(f"there is no function '{name}'.{suggestion(name, vars(module))}")
        player_name(play, f"{place}:{name}")
        return play
    except Exception as error:
        raise InputError(
            f"{task_file}: the player '{reference}' (FILE.py:FUNCTION) cannot be loaded: {error}"
        ) from error


@cache
def _module_from(path: Path, source: str) -> types.ModuleType:
    module = sys.modules[str(path)] = types.ModuleType(str(path))
    module.__file__ = str(path)
    exec(compile(source, path, "exec"), vars(module))
    return module
