"""Problem packages of Kattis, the ICPC and DOMjudge, in the legacy format and that of 2025-09."""

import logging
import math
import posixpath
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import yaml

from ...errors import InputError, suggestion
from ...text import escaped
from ..task import with_constants
from .bundle import Bundle

_STATEMENT = re.compile(r"(?:problem_)?statement/problem(?:\.([\w-]+))?\.(?:tex|md)")
_INPUT = re.compile(r"data/(?!.*\.files/)((?:sample|secret)/.*)\.in")
_TEST_FILE = re.compile(r"data/(?!invalid_|valid_)(?!.*\.files/).*\.(?:in|ans)")
_TOLERANCES = {
    "float_tolerance": ("absolute_tolerance", "relative_tolerance"),
    "float_absolute_tolerance": ("absolute_tolerance",),
    "float_relative_tolerance": ("relative_tolerance",),
}
_INI_TIME_LIMIT = re.compile(r"^[ \t]*timelimit[^\w\n.]+([\d.]+)", re.IGNORECASE | re.MULTILINE)
_KINDS = [
    "pass-fail",
    "scoring",
    "interactive",
    "multi-pass",
    "submit-answer",
    "default",
    "custom",
    "score",
]
_LEGACY_SCORING = {"accept_score", "grader_flags", "on_reject", "range"}
_MAX_YAML_CHARACTERS, _MAX_SAMPLE_CHARACTERS = 100_000, 1000
_log = logging.getLogger(__name__)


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
    package = _Package(bundle)
    fields = package.task()
    # Whatever else a package holds, such as inputs for its validators, is known to be no test.
    bundle.used.update(name for name in bundle.names if not _TEST_FILE.fullmatch(name))
    if statement := min(statements, key=lambda each: each[1] not in (None, "en"), default=None):
        fields["statement"] = package.statement(statement[0])
    return fields


def judged(seconds: float | None, megabytes: float | None) -> dict[str, Any]:
    """A judge's limits as a task's keys. It optimises, and lets all memory be stack."""
    limits: dict[str, Any] = {"cflags": "-O2 -Wall"}
    if seconds:
        limits["cpu_seconds"] = min(max(seconds if seconds % 1 else int(seconds), 0.1), 60)
    if megabytes:
        limits |= dict.fromkeys(("memory_mb", "stack_mb"), min(max(int(megabytes), 16), 2048))
    return limits


class _Package:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle, self._groups = bundle, dict[str, dict[str, Any]]()
        self._constants = dict[str, str]()  # They do not apply to the file that gives them.
        self._problem = problem = self._settings("problem.yaml")
        self._kinds = _words(problem.get("type")) + _words(problem.get("validation"))
        self._is_legacy = str(problem.get("problem_format_version", "legacy")).startswith("legacy")
        self._cases = [found[1] for name in bundle.names if (found := _INPUT.fullmatch(name))]
        for name, forms in _table(problem.get("constants")).items():
            for form, value in (forms if isinstance(forms, dict) else {"value": forms}).items():
                self._constants[f"{name}.{form}".removesuffix(".value")] = str(value)

    def task(self) -> dict[str, Any]:
        for kind in sorted({*self._kinds} - {*_KINDS}):
            hint = suggestion(kind.lower(), _KINDS)
            raise InputError(f"{self._bundle.path}: no problem has the type {kind!a}.{hint}")
        if "submit-answer" in self._kinds:
            raise InputError(f"{self._bundle.path}: the problem asks for answers, not a program.")
        self._bundle.limit_cases(len(self._cases))
        included = self._files("include/c/") or self._files("include/default/")
        sources = {name: text for name, text in included.items() if name.endswith((".c", ".h"))}
        data = {name: text for name, text in included.items() if name not in sources}
        return self._limits() | {
            "tests": [self._case(name, data) for name in self._cases],
            "validator": self._validator,
            "include": sources,
            "constants": self._constants,
            "groups": self._scored_groups() if "scoring" in self._kinds else [],
        }

    def statement(self, name: str) -> str:
        """With a validator, no case can serve as an example, so the package's samples follow."""
        text = with_constants(self._bundle.statement(name), self._constants)
        samples = (each for each in self._bundle.names if each.startswith("data/sample/"))
        stems = dict.fromkeys(re.sub(r"\.(?:in|interaction)$", "", each) for each in samples)
        shown = (sample for stem in stems if self._validator and (sample := self._sample(stem)))
        return "\n\n".join([text, *shown][:3])

    def _sample(self, stem: str) -> str:
        own = () if "interactive" in self._kinds else (".in", ".ans")
        endings = {
            "Sample interaction (the program prints the lines marked >)": [".interaction"],
            "Sample input": [".in.statement", *own[:1]],
            "Sample output": [".ans.statement", ".out", *own[1:]],
        }
        names = {k: self._bundle.find(*(stem + e for e in each)) for k, each in endings.items()}
        parts = [f"{k}:\n{self._bundle.text(name).rstrip()}" for k, name in names.items() if name]
        text = "\n".join(parts[:1] if f"{stem}.interaction" in self._bundle else parts)
        return text if len(text) <= _MAX_SAMPLE_CHARACTERS else ""

    @cached_property
    def _validator(self) -> dict[str, Any] | None:
        programs = [*filter(None, [self._files("output_validator/")])]
        # In the legacy format there may be several, which count only with `validation: custom`.
        if "custom" in self._kinds or not self._is_legacy:
            found = (re.match(r"output_validators/[^/]+", name) for name in self._bundle.names)
            programs += map(self._files, dict.fromkeys(each[0] for each in found if each))
        if not programs:
            if needs := {"custom", "interactive", "multi-pass"}.intersection(self._kinds):
                path, kind = self._bundle.path, min(needs)
                raise InputError(f"{path}: it is {kind}, but holds no output validator.")
            return None
        limits = _table(self._problem.get("limits"))
        return {
            "programs": [*map(_without_common_folder, programs)],
            "interactive": "interactive" in self._kinds,
            "passes": limits.get("validation_passes", 2) if "multi-pass" in self._kinds else 1,
            "seconds": limits.get("validation_time", 60),
            "memory_mb": limits.get("validation_memory", 2048),
        }

    def _files(self, place: str) -> dict[str, str]:
        """Those in a folder, or the one file, with the constants put in."""
        folder = f"{place.rstrip('/')}/"
        names = [name for name in self._bundle.names if name == place or name.startswith(folder)]
        texts = (with_constants(self._bundle.contents(name)[0], self._constants) for name in names)
        own = (
            name.removeprefix(folder) if name != place else posixpath.basename(name)
            for name in names
        )
        return dict(zip(own, texts, strict=True))

    def _case(self, name: str, included: Mapping[str, str]) -> dict[str, Any]:
        bundle, stem = self._bundle, f"data/{name}"
        if f"{stem}.ans" not in bundle:
            raise InputError(f"{bundle.path / stem}.in: there is no .ans file beside it.")
        settings = self._inherited(posixpath.dirname(name)) | self._settings(f"{stem}.yaml")
        own = settings.get("output_validator_args") or settings.get("output_validator_flags")
        own = own.get("flags") if isinstance(own, dict) else own
        flags = _words(self._problem.get("validator_flags")) + _words(own)
        case: dict[str, Any] = (
            {"validator_args": flags} if self._validator else self._matching(flags)
        )
        # An interactive problem's input is the validator's secret, even in a sample.
        is_shown = settings.get("full_feedback", name.startswith("sample/"))
        case |= {"name": name, "hidden": not is_shown or "interactive" in self._kinds}
        names = [each for each in bundle.names if each.startswith(f"{stem}.files/")]
        case["input"], case["output"], *texts = bundle.contents(f"{stem}.in", f"{stem}.ans", *names)
        files = {n.removeprefix(f"{stem}.files/"): t for n, t in zip(names, texts, strict=True)}
        return case | {"args": _words(settings.get("args")), "files": {**included, **files}}

    def _own(self, group: str) -> dict[str, Any]:
        if group not in self._groups:
            folder = posixpath.join("data", group, "")
            self._groups[group] = self._settings(
                f"{folder}test_group.yaml", f"{folder}testdata.yaml"
            )
        return self._groups[group]

    def _inherited(self, group: str) -> dict[str, Any]:
        return (self._inherited(posixpath.dirname(group)) if group else {}) | self._own(group)

    def _scored_groups(self) -> list[dict[str, Any]]:
        parts = (name.split("/") for name in self._cases)
        names = sorted({"/".join(each[:depth]) for each in parts for depth in range(len(each))})
        if not (self._is_legacy or any(self._own(each).keys() & _LEGACY_SCORING for each in names)):
            own = (
                n for n in names if self._bundle.find(f"data/{n}/test_group.yaml") or self._own(n)
            )
            return [
                *map(
                    self._group,
                    dict.fromkeys(["secret", *(n for n in own if n.startswith("secret/"))]),
                )
            ]
        if any(self._own(name).get("grading") == "custom" for name in names):
            _log.warning(
                "%s: its own grader is not run, so no score is given.", escaped(self._bundle.path)
            )
            return []
        if "ignore_sample" in _words(self._own("").get("grader_flags")):
            names = [name for name in names if name.startswith("secret")]
        return [*map(self._legacy_group, names)]

    def _group(self, name: str) -> dict[str, Any]:
        own, is_all = self._own(name), name == "secret"
        aggregate = own.get("score_aggregation", "sum" if is_all else "pass-fail")
        most = own.get("max_score", 100 if is_all else "unbounded")
        points = 0 if most == "unbounded" else self._number(most, "max_score")
        cases = sum(each.startswith(f"{name}/") for each in self._cases)
        return {
            "name": name,
            "aggregate": aggregate,
            "accepts": "all" if aggregate == "pass-fail" else "always",
            "case_points": points / max(cases, 1) if aggregate == "sum" else points,
            "requires": _words(own.get("require_pass")),
        }

    def _legacy_group(self, name: str) -> dict[str, Any]:
        own = self._inherited(name)
        flags = _words(own.get("grader_flags"))
        accepts = "any" if "accept_if_any_accepted" in flags else "all"
        return {
            "name": name,
            "aggregate": ["sum", *(f for f in flags if f in ("sum", "avg", "min", "max"))][-1],
            "accepts": "always" if "always_accept" in flags else accepts,
            "case_points": own.get("accept_score", 1),
            "failure_points": own.get("reject_score", 0),
            "stops": own.get("on_reject") != "continue",
        }

    def _matching(self, flags: list[str]) -> dict[str, Any]:
        """The default validator's flags as a case's keys."""
        case: dict[str, Any] = {"match": "tokens", "ignore_case": True}
        words = iter(flags)
        for flag in words:
            if flag == "case_sensitive":
                case["ignore_case"] = False
            elif flag == "space_change_sensitive":
                case["match"] = "strict"
            elif flag in _TOLERANCES:
                case |= dict.fromkeys(_TOLERANCES[flag], self._number(next(words, ""), flag))
            else:
                raise InputError(
                    f"{self._bundle.path}: the default validator has no flag {flag!a}."
                )
        return case

    def _limits(self) -> dict[str, Any]:
        bundle, limits = (
            self._bundle,
            {"memory": 2048, "output": 8} | _table(self._problem.get("limits")),
        )
        if ".timelimit" in bundle:
            limits.setdefault("time_limit", bundle.text(".timelimit"))
        if ini := bundle.find("domjudge-problem.ini"):
            for seconds in _INI_TIME_LIMIT.findall(bundle.text(ini)):
                limits.setdefault("time_limit", seconds)
        seconds, memory, output = (
            self._number(limits.get(key) or 0, key) for key in ("time_limit", "memory", "output")
        )
        return judged(seconds, memory) | {"output_mb": min(max(int(output), 1), 256)}

    def _settings(self, *names: str) -> dict[str, Any]:
        if not (name := self._bundle.find(*names)):
            return {}
        path = self._bundle.path / name
        try:
            text = with_constants(self._bundle.text(name), self._constants)
            # Aliases could make a few lines stand for gigabytes.
            if len(text) > _MAX_YAML_CHARACTERS or any(
                isinstance(token, yaml.AliasToken) for token in yaml.scan(text)
            ):
                raise yaml.YAMLError("it is too long, or uses aliases")
            settings = yaml.safe_load(text) or {}
        except (yaml.YAMLError, RecursionError, ValueError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"{path}: cannot be read as YAML: {cause}") from error
        if not isinstance(settings, dict):
            raise InputError(f"{path}: lines of `key: value` are needed.")
        return settings

    def _number(self, value: Any, key: str) -> float:
        try:
            if 0 <= (number := float(value)) < math.inf:
                return number
        except (TypeError, ValueError, OverflowError):
            pass
        raise InputError(f"{self._bundle.path}: {key} needs a number, not {str(value).strip()!a}.")


def _words(value: object) -> list[str]:
    return [str(each) for each in value] if isinstance(value, list) else str(value or "").split()


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _without_common_folder(files: dict[str, str]) -> dict[str, str]:
    """Drafts of the 2025-09 format kept the validator one folder deeper."""
    folder = posixpath.commonpath([*map(posixpath.dirname, files)])
    return {posixpath.relpath(name, folder or "."): text for name, text in files.items()}
