"""Keeps each tested program's result in the cache, so that a long analysis can be interrupted."""

import hashlib
import inspect
import shutil
import time
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from ..tools.c.checking.checker import check_program
from ..tools.home import cache_folder
from ..tools.results import CheckResult
from ..tools.runners.runner import Runner
from ..tools.tasks import Player, Task
from ..tools.text import write_atomically

_TOOLS = Path(inspect.getfile(CheckResult)).parent
_IDLE_SECONDS = 24 * 3600  # Until then, another install may still be writing its own results.


class KeptResults:
    """Results hold only for one task, compiler and sandbox, and for the code that judged them."""

    def __init__(self, task: Task, runner: Runner) -> None:
        self._task, self._runner = task, runner
        modules = (inspect.getmodule(t.play) for t in task.tests if isinstance(t, Player))
        players = (Path(file).parent for m in modules if (file := getattr(m, "__file__", None)))
        code = {*_TOOLS.rglob("*.py"), *_TOOLS.rglob("*.c")}
        code.update(file for folder in players for file in folder.glob("*.py"))
        dates = sorted((str(file), file.stat().st_mtime_ns) for file in code)
        setup = (task.model_dump(mode="json"), runner.version, runner.sandbox_name)
        self._folder = cache_folder("results") / f"{_digest(setup)}-{_digest(dates)}"
        for other in {*self._folder.parent.glob(f"{_digest(setup)}-*")} - {self._folder}:
            with suppress(OSError):
                if time.time() - other.stat().st_mtime > _IDLE_SECONDS:
                    shutil.rmtree(other)
        self._folder.mkdir(0o700, exist_ok=True)  # A result quotes its program.

    def check(self, program: str | None) -> CheckResult:
        file = self._folder / f"{_digest(program)}.json"
        with suppress(FileNotFoundError, ValidationError):  # A damaged file is a miss.
            return CheckResult.model_validate_json(file.read_bytes())
        result = check_program(program, self._task, self._runner)
        if all(test.verdict != "timeout" for test in result.tests):  # That may be the machine's.
            write_atomically({file: result.model_dump_json()})
        return result


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]
