"""Copies a project, without what git ignores and without any way back to the user's files."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from pathspec import GitIgnoreSpec

from ..errors import InputError, accessing
from ..text import read_text
from ..workspace.workspace import is_c
from . import exercises
from .editable import BUILD_FILE, has_main
from .git import exclude_files, repository_top, tracked_paths
from .project import Project

MAX_FILES = 20_000
MAX_MB = 512
MAX_SOURCE_MB = 64

# CMake's files hold the path of the folder that they were made in.
_NEVER = {".git", ".hg", ".svn", "CMakeCache.txt", "CMakeFiles"}
# A folder that has all of one of these is a build tree, a virtual environment, a run or a study.
_GENERATED = (
    {"CMakeCache.txt"},
    {"meson-info", "meson-private"},
    {"pyvenv.cfg"},
    {"transcript.jsonl"},
    {"study.json", "runs"},
)
_Rules = Sequence[tuple[Path, GitIgnoreSpec]]


def copy_project(project: Project, copy: Path) -> None:
    """Modes and times are kept. Links stay links, unless they lead where nothing is allowed."""
    for name in listing(project):
        source, target = project.path / name, copy / name
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_symlink():
                target.symlink_to(os.path.relpath(os.path.realpath(source), source.parent))
            elif source.is_dir():
                target.mkdir(exist_ok=True)
            else:
                shutil.copy2(source, target)
        except PermissionError as error:
            raise InputError(f"{error.filename}: {error.strerror}.") from error
    if project.is_exercise:
        exercises.turn_tests_on(copy)


def listing(project: Project) -> list[str]:
    """What a copy holds. A project that is too large is refused before anything is copied."""
    root, names, size, source = project.path, list[str](), 0, 0
    for path in _kept(root, project.allow):
        name = path.relative_to(root).as_posix()
        if project.is_exercise and name.startswith("."):
            continue  # The track's own solution is there.
        names.append(name)
        size += (own := path.lstat().st_size)
        source += own * name.endswith((".c", ".h"))
        for amount, limit, unit in (
            (len(names), MAX_FILES, "files"),
            (size / 2**20, MAX_MB, "MB"),
            (source / 2**20, MAX_SOURCE_MB, "MB of C"),
        ):
            if amount > limit:
                raise InputError(
                    f"{root}: larger than the limit of {limit:,} {unit}. Name a smaller folder, "
                    "or list what the tests do not need in .gitignore."
                )
    return names


def regular_files(folder: Path) -> list[str]:
    """The paths within the folder of its files. Links are neither listed nor followed."""
    paths = (Path(place, name) for place, _, names in os.walk(folder) for name in names)
    plain = (path for path in paths if not path.is_symlink() and path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in plain)


def read_sources(folder: Path, names: Sequence[str]) -> dict[str, bytes]:
    """The C files and the build files."""
    return {n: (folder / n).read_bytes() for n in names if is_c(n) or BUILD_FILE.search(n)}


def links(folder: Path) -> dict[Path, Path]:
    """Where each link in the folder points."""
    paths = (Path(place, name) for place, *kinds in os.walk(folder) for name in chain(*kinds))
    return {path.relative_to(folder): path.readlink() for path in paths if path.is_symlink()}


def digest(folder: Path, names: Sequence[str]) -> str:
    total = hashlib.sha256()
    for name in names:
        if (path := folder / name).is_file():
            with path.open("rb") as file:
                total.update(os.fsencode(name) + hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:16]


def _kept(root: Path, allowed: Sequence[str]) -> Iterator[Path]:
    waiting, tracked = list[tuple[Path, _Rules]]([(root, [])]), set[Path]()
    while waiting:
        folder, rules = waiting.pop()
        with accessing(folder, "read"):
            paths = sorted(folder.iterdir())
        names = {path.name for path in paths}
        is_generated = "CMakeLists.txt" not in names and any(s <= names for s in _GENERATED)
        if is_generated and folder != root and folder not in tracked:
            continue
        if folder == root or ".git" in names:  # A submodule has rules of its own.
            rules = _outer_rules(folder)
            tracked |= tracked_paths(folder)
        rules = [*rules, *_rules(folder, folder / ".gitignore")]
        for path in paths:
            is_ignored = path not in tracked and _is_ignored(path, rules)
            if path.name in _NEVER or (is_ignored and (tracked or not _is_a_program(path, rules))):
                continue
            if path.is_symlink():
                if any(map(Path(os.path.realpath(path)).is_relative_to, (root, *allowed))):
                    yield path
            elif path.is_dir():
                yield path
                waiting.append((path, rules))
            elif path.is_file():
                yield path


def _is_ignored(path: Path, rules: _Rules) -> bool:
    """The nearest file with a rule for it decides."""
    slash = "/" * (path.is_dir() and not path.is_symlink())
    for base, spec in reversed(rules):
        said = spec.check_file(path.relative_to(base).as_posix() + slash).include
        if said is not None:
            return said
    return False


def _is_a_program(path: Path, rules: _Rules) -> bool:
    """An archive does not say what git tracked, and `test*` is not meant for test.c itself."""
    is_source = path.suffix == ".c" and path.is_file() and not path.is_symlink()
    return is_source and _is_ignored(path.with_suffix(""), rules) and has_main(read_text(path))


def _rules(base: Path, file: Path) -> _Rules:
    if file.is_symlink() or not file.is_file():
        return []
    patterns = GitIgnoreSpec([])
    for line in read_text(file).split("\n"):
        with suppress(ValueError):  # Git passes over a pattern that it cannot read, too.
            patterns += GitIgnoreSpec.from_lines([line])
    return [(base, patterns)]


def _outer_rules(root: Path) -> _Rules:
    """Those of the repository around the project, unless they ignore the project itself."""
    top = repository_top(root)
    rules = [rule for file in exclude_files(top) for rule in _rules(top, file)]
    for folder in reversed(root.parents):
        rules += _rules(folder, folder / ".gitignore") if folder.is_relative_to(top) else []
    return [] if root != top and _is_ignored(root, rules) else rules
