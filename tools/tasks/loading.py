"""Makes a Task from a name, a sentence, a task file or a folder of cases."""

import importlib
import re
import sys
import tomllib
import types
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from ..errors import InputError, explain, suggestion
from ..text import clip, read_text
from .task import MAX_TESTS, Case, Dialogue, Player, Step, Task, player_name

_BUILTIN = Path(__file__).parent / "builtin"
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


def load_task(task: Task | str | Path) -> Task:
    """Take a built-in name, a `task.toml`, a folder of cases, or a sentence."""
    if isinstance(task, Task) or (isinstance(task, str) and task in _builtin_names()):
        return task_from_data(task)
    path = Path(task)
    if str(task).strip() and _exists(path):
        return _from_folder(path) if path.is_dir() else _from_file(path)
    if isinstance(task, Path) or re.fullmatch(r".*\.toml|\.*/.*|\S*/\S*", task):
        beside = [each.name for each in path.parent.glob("*")] if _exists(path.parent) else []
        hint = suggestion(path.name, beside + _builtin_names())
        raise InputError(f"{task}: there is no such task file or folder.{hint}")
    return task_from_data(task)


def task_from_data(task: Task | str | dict[str, Any]) -> Task:
    """As `load_task`, for input that may come from a stranger: it never opens a file of theirs."""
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
    if one_word or "-".join(text.lower().split()) in _builtin_names():
        raise InputError(
            f"There is no built-in task '{text}'.{suggestion(text.lower(), _builtin_names())} "
            "`pairwatch tasks` lists them; a task of your own is a whole sentence."
        )
    return _validated({"statement": text}, "The task")


def load_players(stored: dict[str, Any], source: Path) -> None:
    """Load the Python players that a stored task names. They are code, so `source` is trusted."""
    for test in stored.get("tests", []):
        if "play" in test:
            _player(test["play"], source)


def task_to_toml(task: Task) -> str:
    """The text of a task file, for a task whose tests are all cases."""
    fields = task.model_dump(mode="json", exclude_defaults=True)
    tables = ["[[tests]]\n" + tomli_w.dumps(test) for test in fields.pop("tests", [])]
    return "\n".join([tomli_w.dumps(fields, multiline_strings=True), *tables])


@cache
def _builtin_names() -> list[str]:
    return sorted(path.parent.name for path in _BUILTIN.glob("*/task.toml"))


@cache
def _builtin(name: str) -> Task:
    return _from_file(_BUILTIN / name / "task.toml")


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # A sentence may be too long for a file name.
        return False


def _validated(fields: object, source: object) -> Task:
    try:
        return Task.model_validate(fields)
    except ValidationError as error:
        faults = explain(error, _KEYS)
        for pattern, plainly in _REWORDINGS.items():
            faults = re.sub(pattern, plainly, faults)
        raise InputError(f"{source}: {faults}") from error


def _from_file(path: Path) -> Task:
    if path.name.lower() == "statement.md":
        return _from_folder(path.parent)
    text = read_text(path)
    try:
        fields = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        # Escaped, since the cause may be a curly quote or a no-break space.
        at = re.search(r"at line (\d+)", str(error))
        line = ": " + clip(ascii(text.split("\n")[int(at[1]) - 1]), 120) if at else ""
        raise InputError(f"{path}: not a task file in TOML: {error}{line}") from error
    fields.setdefault("name", path.resolve().parent.name if path.stem == "task" else path.stem)
    tests = fields.get("tests")
    for test in tests if isinstance(tests, list) else []:
        if isinstance(test, dict) and isinstance(test.get("play"), str):
            test["play"] = _player(test["play"], path)
    return _validated(fields, path)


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


def _from_folder(folder: Path) -> Task:
    files = {path.name.lower(): path for path in folder.iterdir() if path.name[0] != "."}
    if "task.toml" in files:
        return _from_file(files["task.toml"])
    if "statement.md" not in files:
        raise InputError(f"{folder}: a task folder holds task.toml or statement.md.")
    stems = {Path(name).stem for name in files if name.endswith((".in", ".out", ".ans"))}
    stems -= set() if "a.in" in files else {"a"}  # a.out is the compiler's.
    if len(stems) > MAX_TESTS:
        raise InputError(f"{folder}: it holds {len(stems):,} cases. The limit is {MAX_TESTS:,}.")
    cases: list[dict[str, Any]] = []
    for stem in sorted(stems, key=_natural_order):
        given = files.get(f"{stem}.in")
        wanted = files.get(f"{stem}.ans") or files.get(f"{stem}.out")
        if not given or not wanted:
            missing = f"{stem}.out (or .ans)" if given else f"{stem}.in"
            raise InputError(f"{given or wanted}: there is no {missing} beside it.")
        cases.append({"name": given.stem, "input": read_text(given), "output": read_text(wanted)})
    # Otherwise the user's cases would be passed over in silence.
    if not cases and (stray := min([*folder.glob("*/*.in"), *folder.glob("*.in.*")], default=None)):
        raise InputError(f"{stray}: a case is NAME.in and NAME.out, beside statement.md.")
    # The last third is kept from the models, so that a memorised answer fails.
    for case in cases[max(1, len(cases) * 2 // 3) :]:
        case["hidden"] = True
    statement = read_text(files["statement.md"]).strip()
    fields = {"name": folder.resolve().name, "statement": statement, "tests": cases}
    return _validated(fields, folder)


def _natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name)
