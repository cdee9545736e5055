"""Runs model-written Python in Monty, an interpreter with no files, network or host objects."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from ..errors import SetupError

# Models take one value a line where a test has them all on one, or the reverse. They also
# split at spaces where a sign stands between numbers, as in 640x480 or 9:30.
InputLayout = Literal["lines", "words", "one line", "spaced"]
_LAYOUTS: dict[InputLayout, Callable[[str], list[str]]] = {
    "lines": str.splitlines,
    "words": str.split,
    "one line": lambda text: [" ".join(text.split())],
    "spaced": lambda text: re.sub(r"(?<=\d)[x:,/;] ?(?=-?\d)", " ", text).splitlines(),
}
Interpreter = Callable[..., str | None]

_SECONDS, _MEMORY, _OUTPUT = 1.0, 2**27, 2**20
# Monty has no standard input and no way to exit. A prompt is not part of an answer.
# Models forget their imports, and Monty has no `string`, no `del` and no methods as values.
_PRELUDE = """
import math
import random
class _String:
    def __init__(self):
        self.ascii_lowercase, self.digits = "abcdefghijklmnopqrstuvwxyz", "0123456789"
        self.ascii_uppercase = self.ascii_lowercase.upper()
        self.ascii_letters = self.ascii_lowercase + self.ascii_uppercase
class _Stdin:
    def readline(self):
        return _pending.pop(0) + "\\n" if _pending else ""
    def readlines(self):
        return [self.readline() for _ in range(len(_pending))]
    def read(self):
        return "".join(self.readlines())
class _Stdout:
    def write(self, text):
        print(text, end="")
def input(prompt=""):
    if not _pending:
        raise EOFError()
    return _pending.pop(0)
def exit(status=0):
    raise SystemExit(str(status or 0))
_stdin, _stdout, quit, EOFError = _Stdin(), _Stdout(), exit, LookupError
"""
_STAND_INS = (
    (r"\bfrom sys import (?:(?:stdin|stdout|exit)\b,? ?)+", "pass"),
    (r"\b(?:sys\.)?(stdin|stdout)\b(?:\.buffer)?", r"_\1"),
    (r"\bopen\(0\)", "_stdin"),
    (r"(\bin\s+|[(*,] ?)_stdin\b(?!\.)", r"\1_stdin.readlines()"),
    (r"\bsys\.setrecursionlimit\b", "str"),
    (r"(?m)\bdel ([\w.\[\]]+)\[([^][:\n]+)\] *$", r"\1.pop(\2)"),
    (r"\bkey ?= ?(\w+\.(?:get|count))\b(?!\()", r"key=lambda _each: \1(_each)"),
    (r"\bimport (random, )?string\b(, random\b)?", "string = _String()"),
    (r"\bsys\.exit\b", "exit"),
)


@contextmanager
def interpreter() -> Iterator[Interpreter]:
    """A function from a program and its input to what it prints, or to None if it fails."""
    import pydantic_monty as monty  # Most commands never need it.

    limits = monty.ResourceLimits(
        max_feed_duration_secs=_SECONDS, max_memory=_MEMORY, max_total_sleep_secs=0
    )

    def run(code: str, text: str, layout: InputLayout) -> str | None:
        for pattern, stand_in in _STAND_INS:
            code = re.sub(pattern, stand_in, code)
        given, printed = {"_pending": _LAYOUTS[layout](text)}, monty.CollectString(_OUTPUT)
        try:
            with pool.checkout(limits=limits) as session:
                session.feed_run(_PRELUDE + code, inputs=given, print_callback=printed)
        except monty.MontyError as error:
            return printed.output if str(error) == "SystemExit: 0" else None
        return printed.output

    try:
        with monty.Monty(max_processes=1, request_timeout=10 * _SECONDS) as pool:
            yield run
    except (OSError, RuntimeError) as error:
        raise SetupError(f"The sandbox for Python did not start: {error}") from error
