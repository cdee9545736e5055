"""Pairs a folder's files into cases, and finds those that look like tests.

Where a case has two outputs, `.ans` or `expected` counts. A `.in` without its output is an error.
A test that needs a shell, or has a `.pre` or `.post` script, is not used.
"""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable
from posixpath import basename, commonpath, dirname, join, normpath
from typing import Any, NamedTuple

from ...errors import InputError
from ...text import clip, natural_order
from .bundle import Bundle

# Of two files for one part, the one whose word comes first counts.
_PARTS = {
    "input": "in input stdin inp inputs",
    "output": "ans answer answers expected_output expected_out expected exp ok "
    "out output stdout outputs",
    "stderr": "err stderr",
    "exit_code": "rc exit exit_code exitcode",
    "args": "args",
    "command": "run cmd",
    "script": "pre post",
}
_WORDS = {word: part for part, words in _PARTS.items() for word in words.split()}
_RANKS = {word: rank for rank, word in enumerate(_WORDS)}
_IN_A_NAME = re.compile(
    r"(?<![a-z])(?:test)?(expected[-_ ]?out(?:put)?|expected|(?:std)?(?:in|out|err)|input|output"
    r"|answer|ans|args)(?![a-z])"
)
_PLAIN_ENDING = re.compile(r"\.(?:txt|dat)$")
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


class _TestFile(NamedTuple):
    """`test` is its path without the word for the part."""

    rank: tuple[int, int]
    name: str
    test: str
    part: str


def read(bundle: Bundle) -> dict[str, Any]:
    tests = _tests(bundle)
    whole = [*filter(_is_whole, tests)]
    bundle.limit_cases(len(whole))
    cases = [case for files in whole if (case := _case(files, bundle))]
    # Where commands name the files, a lone one may belong to a test that was passed over.
    if not any("command" in files for files in whole):
        places = set(map(dirname, bundle.used))
        for file in (each for files in tests if not _is_whole(files) for each in files.values()):
            is_sure = file.name.lower().endswith((".in", ".out", ".ans"))
            is_near = not cases or dirname(file.name) in places
            if is_sure and is_near and file.name not in bundle.used:
                stem = basename(file.test)
                missing = f"{stem}.out (or .ans)" if file.part == "input" else f"{stem}.in"
                raise InputError(f"{bundle.place(file.name)}: there is no {missing} beside it.")
    _hide(cases, bundle.hides_a_third)
    _shorten_names(cases)
    return {"tests": cases} if cases else {}


def lookalikes(bundle: Bundle) -> list[str]:
    """The files whose names suggest a test."""
    names = (name for name in bundle.names if not _NO_TEST.search(name))
    return [name for name in names if _test_file(name) or _LOOKS_LIKE_A_TEST.search(name)]


def _test_file(path: str) -> _TestFile | None:
    """`1.in`, `1.in.txt`, `input1.txt`, `1/input.txt` and `input/1.txt` all are test 1's input."""
    *folders, name = path.split("/")
    words = [_word(each) for each in folders if _is_part_folder(each)]
    folders = [each for each in folders if not _is_part_folder(each)]
    name = _PLAIN_ENDING.sub("", name) if name.islower() else re.sub(r"(?i)\.txt$", "", name)
    stem, _, ending = name.rpartition(".")
    if stem and ending.lower() in _WORDS:
        word = ending.lower()
    elif stem.isdigit() and ending == "a":  # Polygon's 01 and 01.a.
        word = "ans"
    elif stem and not ending.isdigit():
        return None
    elif found := _IN_A_NAME.search(name.lower()):
        word, stem = _word(found[1]), name[: found.start()] + name[found.end() :]
        stem = re.sub(r"([-_. ])[-_. ]+", r"\1", stem).strip("-_. ")
    elif words or name.isdigit():
        word, stem = words[-1] if words else "inputs", name
    else:
        return None
    # In a folder of answers, 1.out outranks the 1.out that a program left elsewhere.
    rank = min(_RANKS[each] for each in (word, *words) if _WORDS[each] == _WORDS[word])
    test = "/".join(filter(None, [*folders, stem]))
    return _TestFile((rank, path.count("/")), path, test, _WORDS[word])


def _word(text: str) -> str:
    return re.sub(r"^expected[-_ ]?outp?u?t?s?$", "expected_output", text.lower())


def _is_part_folder(name: str) -> bool:
    return _WORDS.get(_word(name)) in ("input", "output")


def _tests(bundle: Bundle) -> list[dict[str, _TestFile]]:
    """Each test's files, by part."""
    tests = defaultdict[str, dict[str, _TestFile]](dict)
    for file in sorted(filter(None, map(_test_file, bundle.names))):
        is_a_out = basename(file.name).lower() == "a.out"
        is_compiled = is_a_out and not bundle.find(f"{file.name[:-3]}in")
        folder, slash, _ = file.test.partition("/")
        if not is_compiled and (not slash or _FOR_TESTS.fullmatch(folder)):
            tests[file.test.lower()].setdefault(file.part, file)
    return [tests[key] for key in sorted(tests, key=natural_order)]


def _is_whole(files: dict[str, _TestFile]) -> bool:
    parts = files.keys()
    return bool(parts & {"input", "args", "command"} and parts & {"output", "stderr", "exit_code"})


def _case(files: dict[str, _TestFile], bundle: Bundle) -> dict[str, Any] | None:
    """None if the test needs a shell."""
    names = {part: file.name for part, file in files.items()}
    case: dict[str, Any] = {"name": (files.get("input") or min(files.values())).test}
    texts = {part: names[part] for part in ("input", "output", "stderr") if part in names}
    if "script" in names:
        return None
    if name := names.get("command"):
        if not (command := _command(name, bundle)):
            return None
        case["args"], texts["input"] = command  # It says whether `.in` is the input or a file.
    if "args" in names:
        case["args"] = _parsed(shlex.split, name := names["args"], bundle, "arguments")
    if "exit_code" in names:
        case["exit_code"] = _parsed(int, names["exit_code"], bundle, "an exit code")
    given, due = _named_files(case["args"], name, bundle) if name else ({}, {})
    read = [*filter(None, [*texts.values(), *given.values(), *due.values()])]
    contents = dict(zip(read, bundle.contents(*read), strict=True))
    bundle.used.update(names.values())
    for key, group in ("files", given), ("output_files", due):
        case[key] = {word: contents[file] for word, file in group.items()}
    return case | {part: contents[file] for part, file in texts.items() if file}


def _command(file: str, bundle: Bundle) -> tuple[list[str], str] | None:
    """The arguments and the input's file, in a line such as `./tool -n in.txt < keys`."""
    line = bundle.text(file)
    unquoted = re.sub(r"""'[^']*'|"[^"$`]*"|\\.""", "", line)
    if re.search(r"[$`*?;&>(\n]", unquoted.strip()):
        return None
    lexer = shlex.shlex(line, posix=True, punctuation_chars="<|")
    lexer.whitespace_split = True
    if not re.search(r"\s#", unquoted):
        lexer.commenters = ""  # Unlike a shell, shlex starts a comment in the middle of a word.
    try:
        words, source = list(lexer), ""
    except ValueError:
        return None
    if words[:1] == ["cat"] and words[2:3] == ["|"]:
        source, words = words[1], words[3:]
    elif words[-2:-1] == ["<"]:
        source, words = words[-1], words[:-2]
    stdin = source and _find(source, file, bundle)
    is_one_program = words and not {"<", "<<", "<<<", "|", "||"} & set(words)
    if not is_one_program or not words[0].startswith("./") or stdin is None:
        return None
    return words[1:], stdin


def _named_files(args: list[str], file: str, bundle: Bundle) -> tuple[dict[str, str], ...]:
    """Those that the program is given, and those due: for `out/3.other`, the test's `3.other`."""
    given = {normpath(word): found for word in args if (found := _find(word, file, bundle))}
    due = f"{file.rpartition('.')[0]}.other"
    written = (name for name in map(normpath, args) if basename(name) == basename(due))
    return given, {name: due for name in written if due in bundle and name not in given}


def _find(word: str, file: str, bundle: Bundle) -> str | None:
    """From the task's folder, or from the test's. If those are one, the path may name it."""
    name = normpath(word)
    places = name, join(dirname(file), name), name.removeprefix(f"{bundle.name}/")
    return next((place for place in places if place in bundle), None)


def _parsed(parse: Callable[[str], Any], name: str, bundle: Bundle, wanted: str) -> Any:
    text = bundle.text(name)
    try:
        return parse(text)
    except ValueError as error:
        raise InputError(f"{bundle.place(name)}: {clip(text, 40)!a} is not {wanted}.") from error


def _hide(cases: list[dict[str, Any]], a_third: bool) -> None:
    """Unless their folders say which, the last third, so that a memorised answer fails."""
    cases.sort(key=lambda case: not _VISIBLE.search(case["name"]))
    secret = [case for case in cases if _HIDDEN.search(case["name"])]
    last = cases[max(1, len(cases) * 2 // 3) :] if a_third else []
    for case in secret or [case for case in last if not _VISIBLE.search(case["name"])]:
        case["hidden"] = True


def _shorten_names(cases: list[dict[str, Any]]) -> None:
    folders = (case["name"].rpartition("/")[0] for case in cases)
    if shared := commonpath([*folders] or [""]):
        for case in cases:
            case["name"] = case["name"].removeprefix(f"{shared}/")
