"""Runs a project's command on an attempt. Nothing but compiled code is left of an earlier one."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path, PurePosixPath

from ..runners.command import CommandRun, command_limits, run_command
from ..runners.native import Toolchain
from ..scratch import scratch_folder
from ..text import MAX_FILE_BYTES
from ..workspace.workspace import Workspace
from .copying import regular_files
from .editable import included
from .frameworks import Output, Report, read_report, report_environment, report_files
from .project import Project
from .surroundings import Surroundings

# What makes the next build incremental: objects, and what CMake, Meson and Ninja know of them.
_COMPILED = re.compile(
    r"\.(?:o|lo|d|Po|Plo|gcno)$|(?:^|/)(?:CMakeFiles/|CMakeCache\.txt$|meson-(?:private|info)/"
    r"|build\.ninja$|\.ninja_\w+$)"
)
_LOGS = (".log", ".trs", ".xml", ".d", ".gcov", ".tap")
_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]|\r")
# How a command fails that cannot be run twice in one folder.
_NEEDS_A_FRESH_COPY = re.compile("File exists|No such file|missing and no known rule")
_MAX_REPORTS = 1000


@dataclass(frozen=True)
class Trial:
    """`spoilt` are the project's own files, other than logs and built ones, that were changed."""

    run: CommandRun
    report: Report
    spoilt: list[str]
    was_fresh: bool


class WorkingCopy:
    """`original` is the run's copy of the project, which is never changed. Close it when done."""

    def __init__(self, project: Project, original: Path, toolchain: Toolchain) -> None:
        self._project, self._original, self._toolchain = project, original, toolchain
        self._names = regular_files(original)
        self._around = Surroundings(project)
        self._held = ExitStack()
        self._root: Path | None = None
        self._last = Workspace({})
        self._stamps: dict[str, tuple[int, int]] = {}
        self._is_reusable = True

    def close(self) -> None:
        self._held.close()
        self._root = None

    def run(
        self,
        start: Workspace,
        attempt: Workspace,
        flags: Sequence[str] = (),
        environment: Mapping[str, str] | None = None,
        command: str = "",
        seconds: float = inf,
    ) -> Trial:
        """`{tmp}` in the environment is a folder for reports, which `written` then reads."""
        if not self._is_reusable or attempt.files.keys() != self._last.files.keys():
            self.close()
        was_fresh = self._root is None
        work = self._prepare(start, attempt)
        project, limits = self._project, command_limits(min(seconds, self._project.test_seconds))
        assert self._root
        variables = {k: v.format(tmp=self._root / "tmp") for k, v in (environment or {}).items()}
        variables = report_environment() | dict(project.variables) | variables
        line = command or project.test
        run = run_command(
            line, work, self._root, self._toolchain, limits, flags, variables, self._around.allowed
        )
        run = replace(run, output=_COLOURS.sub("", run.output))
        if not was_fresh and run.status and _NEEDS_A_FRESH_COPY.search(run.output):
            self.close()
            trial = self.run(start, attempt, flags, environment, command, seconds)
            self._is_reusable = bool(_NEEDS_A_FRESH_COPY.search(trial.run.output))
            return trial
        touched = [name for name, stamp in self._stamps.items() if _stamp(work / name) != stamp]
        spoilt = [name for name in touched if self._is_spoilt(work, name, start, attempt)]
        report = read_report(Output(run.output, self.written(report_files()), run.status))
        return Trial(run, report, spoilt, was_fresh)

    def written(self, pattern: str) -> dict[str, bytes]:
        """The files that the last command wrote, of those whose paths match."""
        assert self._root
        paths = (self._root / n for n in regular_files(self._root) if re.search(pattern, n))
        kept = set(self._stamps.values())
        new = [path for path in paths if _stamp(path) not in kept][:_MAX_REPORTS]
        return {str(path): _read(path) for path in new}

    def _prepare(self, start: Workspace, attempt: Workspace) -> Path:
        if self._root:
            stale = _dependants(attempt.changes_since(self._last), attempt)
            try:
                self._clean(self._root, stale)
            except OSError:  # A test has taken away the right to.
                self.close()
                return self._prepare(start, attempt)
        else:
            self._root, self._stamps = self._held.enter_context(scratch_folder()).resolve(), {}
            # Objects that came with the project may be of other sources.
            stale = {name for name in attempt.files if name.endswith(".c")}
        work = self._root / self._around.place

        def copy(source: str, target: str) -> None:
            if not os.path.lexists(target):
                shutil.copy2(source, target)

        shutil.copytree(self._original, work, True, copy_function=copy, dirs_exist_ok=True)
        for name in attempt.changes_since(start):
            if name not in attempt.files:
                (work / name).unlink(missing_ok=True)
            elif _read(work / name) != attempt.files[name] or not (work / name).exists():
                (work / name).parent.mkdir(parents=True, exist_ok=True)
                (work / name).unlink(missing_ok=True)
                (work / name).write_bytes(attempt.files[name])
                with suppress(FileNotFoundError):
                    shutil.copymode(self._original / name, work / name)
        names = [name for name in {*self._names, *attempt.files} if _stamp(work / name)]
        for name in stale.intersection(names):
            os.utime(work / name, follow_symlinks=False)
        self._around.lay_out(self._root)
        self._last, self._stamps = attempt, {name: _stamp(work / name) or (0, 0) for name in names}
        return work

    def _clean(self, root: Path, stale: set[str]) -> None:
        """Removes all but compiled code and the files that are as they were laid out."""
        for place, folders, files in os.walk(root, topdown=False):
            for path in (Path(place, name) for name in (*files, *folders)):
                name = path.relative_to(root).as_posix().removeprefix(f"{self._around.place}/")
                if path.is_dir() and not path.is_symlink():
                    if not any(path.iterdir()):
                        path.rmdir()
                elif name in self._stamps and not path.is_symlink():
                    if name in stale or _stamp(path) != self._stamps[name]:
                        path.unlink()
                        stale.add(name)
                elif path.is_symlink() or not _COMPILED.search(name):
                    path.unlink()

    def _is_spoilt(self, work: Path, name: str, start: Workspace, attempt: Workspace) -> bool:
        is_edited = attempt.files.get(name) != start.files.get(name)
        was = attempt.files[name] if is_edited else _read(self._original / name)
        if name.endswith(_LOGS) or b"\0" in was:
            return False
        return os.path.realpath(work / name) != str(work / name) or _read(work / name) != was


def _dependants(changed: Iterable[str], workspace: Workspace) -> set[str]:
    """These files, and those that include them. Many a Makefile does not know of the latter."""
    found, users = set(changed), dict[str, list[str]]()
    for user, text in workspace.sources("include") if found else ():
        for name in included(text):
            users.setdefault(name, []).append(user)
    waiting = [*found]
    while waiting:
        waiting += (new := users.pop(PurePosixPath(waiting.pop()).name, []))
        found.update(new)
    return found


def _stamp(path: Path) -> tuple[int, int] | None:
    """The inode and ctime, since a program can set a file's other times."""
    with suppress(OSError):
        return (stat := path.lstat()).st_ino, stat.st_ctime_ns
    return None


def _read(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(MAX_FILE_BYTES)
    return b""
