"""Reads tasks as people have them. A format is a module whose `read` is listed in `_FORMATS`."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...text import escaped, listed, parse_toml, read_text
from . import companion, kattis, layouts
from .bundle import STATEMENT_ENDINGS, Bundle, open_bundle
from .samples import read_samples

# Each gives a task's keys, or nothing if the files are not in its format.
_FORMATS = (kattis.read, layouts.read, companion.read)
_STATEMENTS = ("statement", "problem", "task", "description", "instructions", "readme")
_log = logging.getLogger(__name__)


def read_task(
    path: Path, usual: Mapping[str, str], strict: bool, needs_statement: bool, hides_a_third: bool
) -> tuple[dict[str, Any], Path]:
    """A task's keys, not yet checked, and the file to blame for a wrong one."""
    if _stands_for_its_folder(path):
        path = path.parent
    with open_bundle(path) as bundle:
        # A task file has the last word, and the other files give what it leaves out.
        task_file = bundle.find("task.toml")
        source = bundle.place(task_file) if task_file else path
        own = parse_toml(bundle.text(task_file), source) if task_file else {}
        bundle.is_strict = strict or {**usual, **own}.get("match") == "strict"
        bundle.hides_a_third = hides_a_third
        fields = {"name": bundle.name, **_found(bundle, own), **usual, **own}
        unused = [name for name in layouts.lookalikes(bundle) if name not in bundle.used]
    if unused and not fields.get("tests") and not task_file:
        raise InputError(
            f"{path}: no tests were found, though these look like some: {listed(unused)}. "
            "A case is NAME.in and NAME.out, beside the statement or in tests/."
        )
    is_blank = not (needs_statement or str(fields.get("statement", "")).strip())
    if is_blank or not (task_file or "statement" in fields):
        fields["statement"] = _stand_in_for_statement(fields, path, needs_statement)
    if unused:
        _log.warning("%s: not used as tests: %s.", escaped(path), listed(unused))
    return fields, source


def with_match(test: dict[str, Any], match: str) -> dict[str, Any]:
    """The test without its own way of matching. A pattern has no other."""
    if test.get("match") == "pattern":
        return test
    loose = ("tolerance", "ignore_case") if match == "strict" else ()
    return {key: test[key] for key in test if not key.endswith(loose)} | {"match": match}


def _stands_for_its_folder(path: Path) -> bool:
    name = path.name.lower() if path.is_file() else ""
    if name == "task.toml":
        return "tests" not in parse_toml(read_text(path), path)
    return name in ("statement.md", "problem.yaml")


def _found(bundle: Bundle, own: dict[str, Any]) -> dict[str, Any]:
    formats = () if "tests" in own else _FORMATS
    fields = next(filter(None, (read(bundle) for read in formats)), {})
    name = bundle.find(*(stem + ending for stem in _STATEMENTS for ending in STATEMENT_ENDINGS))
    if name and "statement" not in own | fields:
        fields["statement"] = bundle.statement(name)
    statement = (fields | own).get("statement")
    if formats and not fields.get("tests") and isinstance(statement, str):
        fields["tests"] = read_samples(statement)
    if "match" in own:
        fields["tests"] = [with_match(case, own["match"]) for case in fields.get("tests", [])]
    return fields


def _stand_in_for_statement(fields: dict[str, Any], path: Path, needed: bool) -> str:
    if needed and "summary" in fields and path.is_file():
        _log.warning(
            "%s holds no statement, so the models get only its title and a sample. "
            "Save the statement beside it as %s.",
            *map(escaped, (path, path.with_suffix(".md").name)),
        )
    elif needed:
        raise InputError(
            f"{path}: no statement was found. A task folder needs a statement.md or a task.toml."
        )
    elif not fields.get("tests"):
        raise InputError(f"{path}: no tests were found. The task comes last, after the programs.")
    return fields.get("summary") or fields["name"]
