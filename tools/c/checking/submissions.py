"""Checks people's files, many at a time."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ...errors import InputError
from ...results import CheckResult
from ...runners.runner import Runner
from ...syntax.lexer import tokens
from ...tasks.formats.bundle import natural_order
from ...tasks.task import Task
from ...text import listed, read_bytes, unmarked
from ..find import find_program
from .checker import check_program

MAX_SUBMISSIONS = 20_000
_log = logging.getLogger(__name__)


def find_submissions(paths: Sequence[Path]) -> list[Path]:
    """Each file, and the C files anywhere in each folder."""
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder.")
        files = sorted(_c_files(path), key=lambda file: natural_order(str(file)))
        if not files:
            raise InputError(f"{path}: it holds no .c file.")
        found += files
    return list(dict.fromkeys(found))


def _c_files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    count, left_out = 0, list[Path]()
    for place, folders, names in os.walk(path):
        folders[:] = [name for name in folders if name[0] != "."]
        for file in (Path(place, name) for name in names if name[0] != "."):
            # A student's link could lead to the teacher's solution, or to a secret.
            is_inside = file.resolve().is_relative_to(path.resolve())
            if file.suffix.lower() == ".c" and is_inside and file.is_file():
                if (count := count + 1) > MAX_SUBMISSIONS:
                    raise InputError(f"{path}: it holds more than {MAX_SUBMISSIONS:,} programs.")
                yield file
            elif file.suffix.lower() != ".h":
                left_out.append(file)
    if count and left_out:
        _log.warning("Not checked, being links or not .c files: %s.", listed(sorted(left_out)))


def read_submission(file: Path) -> str | None:
    """A `.c` file is the bytes that it is. Any other, or one with a fence, is a model's reply."""
    text = unmarked(read_bytes(file))
    if "\0" in text:
        raise InputError(f"{file}: not a text file. Save it as UTF-8.")
    is_fenced = re.search(r"(?m)^[ \t]*```", text) and "`" in tokens(text)
    if file.suffix.lower() != ".c" or not {*"{#;"} & {*text} or is_fenced:
        return find_program(re.sub(r"\r\n?", "\n", text))
    return text


def check_files(
    files: Sequence[Path], task: Task, runner: Runner, jobs: int | None = None
) -> Iterator[CheckResult]:
    """The results, in order. Among several, a file that cannot be read has `no_code`."""

    def check(file: Path) -> CheckResult:
        try:
            program = read_submission(file)
        except InputError as error:
            if len(files) == 1:
                raise
            return CheckResult(status="no_code", feedback=str(error))
        return check_program(program, task, runner, thorough=True)

    pool = ThreadPoolExecutor(jobs or os.cpu_count())
    try:
        yield from pool.map(check, files)
    finally:
        pool.shutdown(cancel_futures=True)
