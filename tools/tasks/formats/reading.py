"""Chooses the reader for a file or folder, and says what was found."""

import logging
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...text import escaped, listed, read_text
from .bundle import Bundle, open_bundle
from .companion import COMPANION_ENDINGS, is_problem, read_problem
from .kattis import is_package, read_package
from .layouts import lookalikes, read_cases
from .statements import STATEMENT_ENDINGS, find_statement, read_samples, read_statement
from .task_file import read_task_file

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Found:
    """A task's keys, not yet checked. `source` is the file to blame for a wrong one."""

    fields: dict[str, Any]
    source: Path
    unused: list[str] = field(default_factory=list)


def read_task(path: Path, strict: bool, needs_statement: bool) -> Found:
    """With `strict`, the tests' files are read to the byte."""
    if _stands_for_its_folder(path):
        path = path.parent
    if path.is_dir() or path.suffix.lower() == ".zip":
        with open_bundle(path) as bundle:
            found = _from_bundle(bundle, strict)
    else:
        found = _from_file(path)
    fields = found.fields
    if "tests" not in fields and isinstance(fields.get("statement"), str):
        fields["tests"] = read_samples(fields["statement"])
    if found.unused and not fields.get("tests") and found.source.suffix != ".toml":
        raise InputError(
            f"{path}: no tests were found, though these look like some: {listed(found.unused)}. "
            "A case is NAME.in and NAME.out, beside the statement or in tests/."
        )
    if "statement" not in fields and found.source.suffix != ".toml":
        _stand_in_for_statement(found, needs_statement)
    if found.unused:
        _log.warning("%s: not used as tests: %s.", escaped(path), listed(found.unused))
    return found


def _stands_for_its_folder(path: Path) -> bool:
    name = path.name.lower() if path.is_file() else ""
    if name == "task.toml":
        return "tests" not in read_task_file(read_text(path), path)
    return name in ("statement.md", "problem.yaml")


def _stand_in_for_statement(found: Found, needed: bool) -> None:
    fields, path = found.fields, found.source
    if path.suffix.lower() in COMPANION_ENDINGS:
        if needed:
            _log.warning(
                "%s holds no statement, so the models get only its title and a sample. "
                "Save the statement beside it as %s.",
                *map(escaped, (path, path.with_suffix(".md").name)),
            )
    elif needed or not fields.get("tests"):
        raise InputError(
            f"{path}: no statement was found. A task folder needs a statement.md or a task.toml."
            if needed
            else f"{path}: no tests were found. The task comes last, after the programs."
        )
    fields["statement"] = fields.get("summary") or fields["name"]


def _from_file(path: Path) -> Found:
    text, ending = read_text(path), path.suffix.lower()
    if ending == ".c":
        raise InputError(f"{path} is a program, not a task. Give the task, and add --from {path}.")
    if ending in STATEMENT_ENDINGS and not re.search(r"(?m)^statement *=", text):
        return Found({"name": path.stem, "statement": text.strip()}, path)
    if ending not in COMPANION_ENDINGS:
        name = path.resolve().parent.name if path.stem == "task" else path.stem
        return Found({"name": name} | read_task_file(text, path), path)
    fields = {"name": path.stem} | read_problem(text, path)
    if beside := next(filter(Path.is_file, map(path.with_suffix, STATEMENT_ENDINGS)), None):
        fields["statement"] = read_text(beside).strip()
    return Found(fields, path)


def _from_bundle(bundle: Bundle, strict: bool) -> Found:
    """A task.toml has the last word, and the other files give what it leaves out."""
    own, source = {}, bundle.path
    if name := bundle.find("task.toml"):
        source = bundle.path / name
        own = read_task_file(bundle.text(name), source)
    strict = strict or own.get("match") == "strict"
    fields: dict[str, Any] = {}
    if "tests" in own:
        unused = lookalikes(bundle)
    elif is_package(bundle):
        fields, unused = read_package(bundle, strict)
    else:
        cases, unused = read_cases(bundle, strict)
        fields = {"tests": cases} if cases else _only_problem(bundle)
    if "statement" not in own | fields and (name := find_statement(bundle)):
        fields["statement"] = read_statement(bundle, name)
    if "match" in own:
        fields["tests"] = [with_match(case, own["match"]) for case in fields.get("tests", [])]
    if not fields.get("tests"):
        fields.pop("tests", None)
    return Found({"name": bundle.name} | fields | own, source, unused)


def with_match(test: dict[str, Any], match: str) -> dict[str, Any]:
    """The test without its own way of matching. A pattern or a game has no other."""
    if test.get("match") == "pattern" or test.keys() & {"steps", "play"}:
        return test
    loose = ("tolerance", "ignore_case") if match == "strict" else ()
    return {key: test[key] for key in test if not key.endswith(loose)} | {"match": match}


def _only_problem(bundle: Bundle) -> dict[str, Any]:
    names = [n for n in bundle.names if "/" not in n and n.lower().endswith(COMPANION_ENDINGS)]
    problems = {name: text for name in names if is_problem(text := bundle.text(name))}
    if len(problems) > 1:
        raise InputError(f"{bundle.path}: name one of its problems: {listed([*problems])}.")
    return next((read_problem(text, bundle.path / name) for name, text in problems.items()), {})
