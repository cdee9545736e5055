"""Pairs a folder's files into cases, and finds those that look like tests but are of none.

Where a case has two outputs, `.ans` or `expected` counts. A `.in` without its output is an error.
A test that needs a shell, or has a `.pre` or `.post` script, is named as not used.
"""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable
from posixpath import dirname
from typing import Any

from ...errors import InputError
from ...text import clip
from .bundle import Bundle, natural_order
from .commands import read_command, with_files
from .naming import Part, TestFile, test_file

_VISIBLE = re.compile(r"(?:^|/)(?:samples?|examples?|public|visible)(?![a-z])[^/]*/", re.I)
_HIDDEN = re.compile(r"(?:^|/)(?:secret|hidden|private)(?![a-z])[^/]*/", re.I)
# Any other folder may hold another task's tests, or what a student's program printed.
_FOR_TESTS = re.compile(
    r"(?:\w+[-_ ])?(?:t|tests?|(?:test[-_ ]?)?(?:cases?|data|files)|samples?|examples?|public"
    r"|visible|secret|hidden|private)[-_ ]?\d*|\d+",
    re.I,
)
# No layout is known for these, but nobody would name anything else so.
_LOOKS_LIKE_A_TEST = re.compile(
    r"(?:^|/)(?:tests?|test[-_]?cases?|cases)(?:/|[-_.\d])|\.(?:in|out|ans)\.", re.I
)
_NO_TEST = re.compile(r"\.(?:desc|md|[ch]|sh|py|toml|pdf)$|(?:^|/)(?:makefile|a\.out)$", re.I)

_Files = dict[Part, tuple[str, TestFile]]


def read_cases(bundle: Bundle, exact: bool) -> tuple[list[dict[str, Any]], list[str]]:
    """The cases, in order, and the names of the files that were passed over."""
    cases, used, lone = list[dict[str, Any]](), set[str](), list[tuple[str, TestFile]]()
    tests = _tests(bundle)
    whole = [files for files in tests.values() if _is_whole(files)]
    bundle.limit_cases(len(whole))
    for files in tests.values():
        if not _is_whole(files):
            lone += [each for each in files.values() if each[1].sure]
        elif case := _case(files, bundle, exact):
            used |= {*case.pop("used", []), *(name for name, _ in files.values())}
            cases.append(case)
    # Where commands name the files, a lone one may belong to a test that was passed over.
    places = {dirname(name) for name in used}
    for name, file in [] if any("command" in files for files in whole) else lone:
        if name not in used and (not cases or dirname(name) in places):
            stem = file.test.rpartition("/")[2]
            missing = f"{stem}.out (or .ans)" if file.part == "input" else f"{stem}.in"
            raise InputError(f"{bundle.path / name}: there is no {missing} beside it.")
    _hide(cases)
    _shorten_names(cases)
    return cases, [name for name in lookalikes(bundle) if name not in used]


def lookalikes(bundle: Bundle) -> list[str]:
    """The files whose names suggest a test."""
    return [
        name
        for name in bundle.names
        if not _NO_TEST.search(name) and (test_file(name) or _LOOKS_LIKE_A_TEST.search(name))
    ]


def _tests(bundle: Bundle) -> dict[str, _Files]:
    tests = defaultdict[str, _Files](dict)
    for name in bundle.names:
        file = test_file(name)
        if not file or (name.lower().endswith("a.out") and _is_compiled(name, bundle)):
            continue
        folder, slash, _ = file.test.partition("/")
        if not slash or _FOR_TESTS.fullmatch(folder):
            files = tests[file.test.lower()]
            if file.part not in files or file.rank < files[file.part][1].rank:
                files[file.part] = name, file
    return {key: tests[key] for key in sorted(tests, key=natural_order)}


def _is_compiled(name: str, bundle: Bundle) -> bool:
    return name.lower().rpartition("/")[2] == "a.out" and not bundle.find(f"{name[:-3]}in")


def _is_whole(files: _Files) -> bool:
    parts = files.keys()
    return bool(parts & {"input", "args", "command"} and parts & {"output", "stderr", "exit_code"})


def _case(files: _Files, bundle: Bundle, exact: bool) -> dict[str, Any] | None:
    """None if the test needs a shell."""
    names = {part: name for part, (name, _) in files.items()}
    case: dict[str, Any] = {"name": (files.get("input") or next(iter(files.values())))[1].test}
    if "script" in names:
        return None
    if command := names.get("command"):
        if (given := read_command(bundle.text(command), bundle, command, exact)) is None:
            return None
        case |= given
        names.pop("input", None)  # The command says whether that is the input or a file.
    if name := names.get("args"):
        case |= with_files(_parsed(shlex.split, name, bundle, "arguments"), bundle, name, exact)
    if name := names.get("exit_code"):
        case["exit_code"] = _parsed(int, name, bundle, "an exit code")
    texts = (part for part in ("input", "output", "stderr") if part in names)
    return case | {part: bundle.text(names[part], exact) for part in texts}


def _parsed(parse: Callable[[str], Any], name: str, bundle: Bundle, wanted: str) -> Any:
    text = bundle.text(name)
    try:
        return parse(text)
    except ValueError as error:
        raise InputError(f"{bundle.path / name}: {clip(text, 40)!a} is not {wanted}.") from error


def _hide(cases: list[dict[str, Any]]) -> None:
    """Unless their folders say which, the last third, so that a memorised answer fails."""
    cases.sort(key=lambda case: not _VISIBLE.search(case["name"]))
    secret = [case for case in cases if _HIDDEN.search(case["name"])]
    last = cases[max(1, len(cases) * 2 // 3) :]
    for case in secret or [case for case in last if not _VISIBLE.search(case["name"])]:
        case["hidden"] = True


def _shorten_names(cases: list[dict[str, Any]]) -> None:
    while len({case["name"].partition("/")[0] for case in cases}) == 1 and all(
        "/" in case["name"] for case in cases
    ):
        for case in cases:
            case["name"] = case["name"].partition("/")[2]
