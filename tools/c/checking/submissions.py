"""Checks people's files, many at a time."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ...bytes_as_text import as_text
from ...errors import InputError
from ...results import CheckResult
from ...runners.runner import Runner
from ...tasks.formats.bundle import natural_order
from ...tasks.task import Task
from ...text import decode, listed, read_bytes
from ...workspace.find import find_program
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


def check_file(file: Path, task: Task, runner: Runner) -> CheckResult:
    """A `.c` file is compiled as it stands. Any other, or one with a fence, is a model's reply."""
    data = read_bytes(file)
    text = decode(data, file)
    if file.suffix.lower() != ".c" or not {*"{#;"} & {*text} or re.search(r"(?m)^[ \t]*```", text):
        return check_program(find_program(text), task, runner)
    # Its strings' bytes are what it prints.
    is_exact = task.match == "strict" and b"\0" not in data
    return check_program(as_text(data) if is_exact else text, task, runner)


def check_files(
    files: Sequence[Path], task: Task, runner: Runner, jobs: int | None = None
) -> Iterator[CheckResult]:
    """The results, in order. A file that cannot be read has `no_code`, and the rest go on."""

    def check(file: Path) -> CheckResult:
        try:
            decode(read_bytes(file), file)
        except InputError as error:
            return CheckResult(status="no_code", feedback=str(error))
        return check_file(file, task, runner)

    pool = ThreadPoolExecutor(jobs or os.cpu_count())
    try:
        yield from pool.map(check, files)
    finally:
        pool.shutdown(cancel_futures=True)
