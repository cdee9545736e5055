"""Builds and tests a project's attempts in one working copy, so that each build is incremental."""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ..errors import InputError
from ..results import CheckResult
from ..runners.command import CommandLimits, CommandRun, run_command
from ..runners.native import Toolchain
from ..scratch import scratch_folder
from ..text import MAX_FILE_BYTES
from .baseline import Baseline
from .copying import digest, regular_files
from .editable import choose_editable, included
from .project import Project
from .reports import Report, read_report
from .snapshot import Snapshot, source_texts
from .verdicts import result_of, setup_fault, without_colours

_LEFT_BY_BUILDS = (".log", ".trs", ".xml", ".d", ".gcov", ".tap")
_MAX_XML_FILES = 1000
_SANDBOXED = (
    "The command runs in a copy that lacks ignored files and links that lead outside, with no "
    "network and nothing of your home folder."
)


class Bench:
    """`original` is the run's copy of the project. Close it to remove the working copy."""

    def __init__(self, project: Project, original: Path, toolchain: Toolchain) -> None:
        self._project, self._original, self._toolchain = project, original, toolchain
        self._names = regular_files(original)
        self._held = ExitStack()
        self._work: Path | None = None
        self._written: dict[str, bytes] = {}
        self._results: dict[str, CheckResult] = {}

    def close(self) -> None:
        """The next test starts from a fresh copy."""
        self._held.close()
        self._work, self._written = None, {}

    def first_run(self, diff: str = "") -> Baseline:
        """Runs the tests before any model is asked. Raises if they cannot run."""
        project, names = self._project, self._names
        editable = choose_editable(project, names, source_texts(self._original, names))
        for name in editable:
            if b"\0" in (self._original / name).read_bytes():
                raise InputError(f"{project.path / name}: not a text file, so it cannot be edited.")
        snapshot = Snapshot(self._original, tuple(editable))
        run, report, touched = self._run(snapshot, diff)
        files = snapshot.workspace(diff).files
        if why := setup_fault(run, report, files):
            raise InputError(f"The tests cannot run. `{project.test}` says:\n{why}\n{_SANDBOXED}")
        ran = [test.name for test in report.tests if test.state != "skipped"]
        return Baseline(
            digest=digest(self._original, names),
            editable=editable,
            is_exercise=project.is_exercise,
            result=result_of(run, report, ran, files),
            tests=ran,
            outputs=touched,
        )

    def test(self, snapshot: Snapshot, baseline: Baseline, diff: str) -> CheckResult:
        """A pass has to hold in a fresh copy too, where nothing of an earlier attempt is left."""
        if diff in self._results:
            return self._results[diff]
        was_used = self._work is not None
        run, report, touched = self._run(snapshot, diff)
        result = result_of(run, report, baseline.tests, snapshot.workspace(diff).files)
        spoilt = [name for name in touched if name not in baseline.outputs and self._differs(name)]
        if spoilt or (was_used and result.status == "passed"):
            self.close()
        if result.status == "passed" and was_used:
            return self.test(snapshot, baseline, diff)
        if result.status == "passed" and spoilt:
            doubt = f"{spoilt[0]} was changed while they ran."
            result = result.model_copy(update={"doubt": doubt, "feedback": doubt})
        if not run.stopped:
            self._results[diff] = result
        return result

    def _run(self, snapshot: Snapshot, diff: str) -> tuple[CommandRun, Report, list[str]]:
        """Also gives the project's files that the command wrote to."""
        work = self._prepare(snapshot, snapshot.saved(diff))
        before = _stamps(work, self._names)
        reports = _stamps(work.parent, _xml_files(work.parent))
        limits = CommandLimits(self._project.test_seconds)
        run = run_command(self._project.test, work, work.parent, self._toolchain, limits)
        run = replace(run, output=without_colours(run.output))
        now = _stamps(work.parent, _xml_files(work.parent))
        written = [_read(work.parent / name) for name in now if now[name] != reports.get(name)]
        after = _stamps(work, self._names)
        touched = [name for name in self._names if before.get(name) != after.get(name)]
        return run, read_report(run.output, written), touched

    def _prepare(self, snapshot: Snapshot, wanted: Mapping[str, bytes]) -> Path:
        """Brings the working copy to the attempt, and touches only what has to be built again."""
        changed = [n for n in {*wanted, *self._written} if wanted.get(n) != self._written.get(n)]
        # What ran there may have left a link in a file's way.
        if self._work and not all(_is_plain(self._work / name) for name in changed):
            self.close()
        if self._work:
            stale = _dependants(changed, snapshot)
        else:
            self._work = self._held.enter_context(scratch_folder()).resolve() / "project"
            shutil.copytree(self._original, self._work, symlinks=True)
            # Objects that came with the project may be of other sources.
            changed, stale = [*wanted], [n for n in self._names if n.endswith(".c")]
        for name in changed:
            (self._work / name).unlink()
            data = wanted[name] if name in wanted else (self._original / name).read_bytes()
            (self._work / name).write_bytes(data)
            shutil.copymode(self._original / name, self._work / name)
        for path in filter(_is_plain, (self._work / name for name in {*stale, *changed})):
            os.utime(path)
        self._written = dict(wanted)
        return self._work

    def _differs(self, name: str) -> bool:
        """Whether a source, a test or its data is no longer as it was. Built files may change."""
        assert self._work
        was = self._written.get(name) or _read(self._original / name)
        if name.endswith(_LEFT_BY_BUILDS) or b"\0" in was:
            return False
        return not _is_plain(self._work / name) or _read(self._work / name) != was


def _dependants(changed: Iterable[str], snapshot: Snapshot) -> list[str]:
    """The files that include the changed ones. Many a Makefile does not know of them."""
    waiting = {file.name: included(file.text) for file in snapshot.original.files if file.is_c}
    found, newest = list[str](), list(changed)
    while newest:
        names = {PurePosixPath(name).name for name in newest}
        newest = [name for name, used in waiting.items() if used & names]
        found += newest
        waiting = {name: waiting[name] for name in waiting.keys() - set(newest)}
    return found


def _is_plain(path: Path) -> bool:
    return os.path.realpath(path) == str(path) and os.path.isfile(path)  # noqa: PTH113


def _xml_files(root: Path) -> list[str]:
    paths = (Path(place, name) for place, _, names in os.walk(root) for name in names)
    plain = (path for path in paths if path.name.endswith(".xml") and _is_plain(path))
    return sorted(str(path.relative_to(root)) for path in plain)[:_MAX_XML_FILES]


def _stamps(folder: Path, names: Iterable[str]) -> dict[str, tuple[int, int]]:
    """The inode and ctime, since a program can set a file's other times."""
    stats = {name: (folder / name).lstat() for name in names if os.path.lexists(folder / name)}
    return {name: (stat.st_ino, stat.st_ctime_ns) for name, stat in stats.items()}


def _read(path: Path) -> bytes:
    if not os.access(path, os.R_OK):
        return b""
    with path.open("rb") as file:
        return file.read(MAX_FILE_BYTES)
