"""Tells from a file's name which test it belongs to, and what part of that test it is."""

import re
from typing import Literal, NamedTuple

Part = Literal["input", "output", "stderr", "exit_code", "args", "command", "script"]

# Of two files for one part, the one whose word comes first counts.
_PARTS: dict[Part, str] = {
    "input": "in input stdin inp inputs",
    "output": "ans answer answers expected_output expected_out expected exp ok "
    "out output stdout outputs",
    "stderr": "err stderr",
    "exit_code": "rc exit exit_code exitcode",
    "args": "args",
    "command": "run cmd",
    "script": "pre post",
}
_WORDS: dict[str, Part] = {word: part for part, words in _PARTS.items() for word in words.split()}
_RANKS = {word: rank for rank, word in enumerate(_WORDS)}
_IN_A_NAME = re.compile(
    r"(?<![a-z])(?:test)?(expected[-_ ]?out(?:put)?|expected|(?:std)?(?:in|out|err)|input|output"
    r"|answer|ans|args)(?![a-z])"
)
_PLAIN_ENDING = re.compile(r"\.(?:txt|dat)$")


class TestFile(NamedTuple):
    """`test` is its path without the word for the part. `NAME.in` and the like are `sure`."""

    test: str
    part: Part
    rank: tuple[int, int]
    sure: bool


def test_file(path: str) -> TestFile | None:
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
    sure = path.lower().endswith((".in", ".out", ".ans"))
    # In a folder of answers, 1.out outranks the 1.out that a program left elsewhere.
    rank = min(_RANKS[each] for each in (word, *words) if _WORDS[each] == _WORDS[word])
    return TestFile(
        "/".join(filter(None, [*folders, stem])), _WORDS[word], (rank, path.count("/")), sure
    )


def _word(text: str) -> str:
    return re.sub(r"^expected[-_ ]?outp?u?t?s?$", "expected_output", text.lower())


def _is_part_folder(name: str) -> bool:
    return _WORDS.get(_word(name)) in ("input", "output")
