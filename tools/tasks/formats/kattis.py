"""Problem packages of Kattis, the ICPC and DOMjudge.

`data/sample` is visible and `data/secret` hidden. Outputs are matched by tokens in any case of
letters, unless the default validator's flags say otherwise. Scores for groups are ignored.
"""

import math
import posixpath
import re
from typing import Any

import yaml

from ...errors import InputError
from .bundle import Bundle

_STATEMENT = re.compile(r"(?:problem_)?statement/problem(?:\.([\w-]+))?\.(?:tex|md)")
_TEST_FILE = re.compile(r"data/(?!invalid_|valid_)(?!.*\.files/).*\.(?:in|ans|interaction)")
_TOLERANCES = {
    "float_tolerance": ("absolute_tolerance", "relative_tolerance"),
    "float_absolute_tolerance": ("absolute_tolerance",),
    "float_relative_tolerance": ("relative_tolerance",),
}
_INI_TIME_LIMIT = re.compile(r"^[ \t]*timelimit[^\w\n.]+([\d.]+)", re.IGNORECASE | re.MULTILINE)
_MAX_YAML_CHARACTERS = 100_000


def read(bundle: Bundle) -> dict[str, Any]:
    """A package is known by its settings. An old one may have none."""
    statements = [each for name in bundle.names if (each := _STATEMENT.fullmatch(name))]
    has_data = any(name.startswith("data/") for name in bundle.names)
    if not (bundle.find("problem.yaml") or (has_data and statements)):
        return {}
    # Packages are downloaded, and what a link leads to would be shown to a model.
    for name in bundle.names if bundle.path.is_dir() else ():
        if not (bundle.path / name).resolve().is_relative_to(bundle.path.resolve()):
            raise InputError(f"{bundle.path / name}: a link that leads out of the package.")
    problem = _settings(bundle, "problem.yaml")
    _refuse_other_judges(bundle, problem)
    inputs = [n for n in bundle.names if re.fullmatch(r"data/(?:sample|secret)/.*\.in", n)]
    inputs = [name for name in inputs if ".files/" not in name]
    bundle.limit_cases(len(inputs))
    flags, groups = _words(problem.get("validator_flags")), {"": {}}
    cases = [_case(bundle, name.removesuffix(".in"), flags, groups) for name in inputs]
    # Whatever else a package holds, such as inputs for its validators, is known to be no test.
    bundle.used.update(name for name in bundle.names if not _TEST_FILE.fullmatch(name))
    fields = {"tests": cases} | _limits(bundle, problem)
    if statement := min(statements, key=lambda each: each[1] not in (None, "en"), default=None):
        fields["statement"] = bundle.statement(statement[0])
    return fields


def judged(seconds: float | None, megabytes: float | None) -> dict[str, Any]:
    """A judge's limits as a task's keys, as near as those go. They count on an optimiser."""
    limits = {"cpu_seconds": min(max(math.ceil(seconds), 1), 60)} if seconds else {}
    limits |= {"memory_mb": min(max(int(megabytes), 16), 2048)} if megabytes else {}
    return limits | {"cflags": "-O2 -Wall"}


def _settings(bundle: Bundle, *names: str) -> dict[str, Any]:
    if not (name := bundle.find(*names)):
        return {}
    try:
        text = bundle.text(name)
        # Aliases could make a few lines stand for gigabytes.
        if len(text) > _MAX_YAML_CHARACTERS or any(
            isinstance(token, yaml.AliasToken) for token in yaml.scan(text)
        ):
            raise yaml.YAMLError("it is too long, or uses aliases")
        settings = yaml.safe_load(text) or {}
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{bundle.path / name}: cannot be read as YAML: {cause}") from error
    if not isinstance(settings, dict):
        raise InputError(f"{bundle.path / name}: lines of `key: value` are needed.")
    return settings


def _words(value: object) -> list[str]:
    return [str(each) for each in value] if isinstance(value, list) else str(value or "").split()


def _refuse_other_judges(bundle: Bundle, problem: dict[str, Any]) -> None:
    kinds = _words(problem.get("type")) + _words(problem.get("validation"))
    for kind in ("interactive", "multi-pass", "submit-answer"):
        if kind in kinds:
            raise InputError(f"{bundle.path}: the problem is {kind}, which pairwatch cannot judge.")
    # In the first format, validators count only with `validation: custom`.
    folders = "output_validators?" if "custom" in kinds else "output_validator"
    own = (re.match(rf"{folders}/[^/]+", name) for name in bundle.names)
    if (validator := next(filter(None, own), None)) or "custom" in kinds:
        raise InputError(
            f"{bundle.path}: the problem needs its own output validator"
            f"{f' ({validator[0]})' if validator else ''}, which pairwatch does not run."
        )
    if any(name.startswith(("include/c/", "include/default/")) for name in bundle.names):
        raise InputError(f"{bundle.path}: pairwatch cannot add the files of include/ to a program.")


def _case(bundle: Bundle, stem: str, flags: list[str], groups: dict[str, Any]) -> dict[str, Any]:
    if f"{stem}.ans" not in bundle:
        raise InputError(f"{bundle.path / stem}.in: there is no .ans file beside it.")
    settings = _group(bundle, posixpath.dirname(stem), groups) | _settings(bundle, f"{stem}.yaml")
    own = settings.get("output_validator_args") or settings.get("output_validator_flags")
    case = _matching(flags + _words(own), bundle)
    case |= {"name": stem.removeprefix("data/"), "hidden": stem.startswith("data/secret/")}
    names = [name for name in bundle.names if name.startswith(f"{stem}.files/")]
    case["input"], case["output"], *texts = bundle.contents(f"{stem}.in", f"{stem}.ans", *names)
    files = {n.removeprefix(f"{stem}.files/"): text for n, text in zip(names, texts, strict=True)}
    return case | {"args": _words(settings.get("args")), "files": files}


def _group(bundle: Bundle, folder: str, known: dict[str, Any]) -> dict[str, Any]:
    """A folder's settings, over those of the folders above it."""
    if folder not in known:
        own = _settings(bundle, f"{folder}/test_group.yaml", f"{folder}/testdata.yaml")
        known[folder] = _group(bundle, posixpath.dirname(folder), known) | own
    return known[folder]


def _matching(flags: list[str], bundle: Bundle) -> dict[str, Any]:
    """The default validator's flags as a case's keys."""
    case: dict[str, Any] = {"match": "tokens", "ignore_case": True}
    words = iter(flags)
    for flag in words:
        if flag == "case_sensitive":
            case["ignore_case"] = False
        elif flag == "space_change_sensitive":
            case["match"] = "strict"
        elif flag in _TOLERANCES:
            case |= dict.fromkeys(_TOLERANCES[flag], _number(next(words, ""), flag, bundle))
        else:
            raise InputError(f"{bundle.path}: the default validator has no flag {flag!a}.")
    return case


def _limits(bundle: Bundle, problem: dict[str, Any]) -> dict[str, Any]:
    given = problem.get("limits")
    limits = {"memory": 2048, "output": 8} | (given if isinstance(given, dict) else {})
    if ".timelimit" in bundle:
        limits.setdefault("time_limit", bundle.text(".timelimit"))
    if ini := bundle.find("domjudge-problem.ini"):
        for seconds in _INI_TIME_LIMIT.findall(bundle.text(ini)):
            limits.setdefault("time_limit", seconds)
    seconds, memory, output = (
        _number(limits.get(key) or 0, key, bundle) for key in ("time_limit", "memory", "output")
    )
    return judged(seconds, memory) | {"output_mb": min(max(int(output), 1), 256)}


def _number(value: Any, key: str, bundle: Bundle) -> float:
    try:
        if 0 <= (number := float(value)) < math.inf:
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{bundle.path}: {key} needs a number, not {str(value).strip()!a}.")
