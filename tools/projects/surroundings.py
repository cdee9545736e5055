"""What a build finds around a project's copy: the folders that were allowed, and git's history."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from ..scratch import scratch_folder
from .copying import regular_files
from .git import git
from .project import Project


class Surroundings:
    """`place` is the copy's path in the sandbox's root, deep enough for paths such as ../deps."""

    def __init__(self, project: Project) -> None:
        self._project = project.path
        self.allowed = [*map(Path, project.allow)]
        self._top = Path(os.path.commonpath([project.path, *self.allowed]))
        self.place = "project" / project.path.relative_to(self._top)

    def lay_out(self, root: Path) -> None:
        """`root` holds the copy, and no link that a command has made."""
        for folder in self.allowed:
            for source in self._linked(folder):
                link = root / "project" / source.relative_to(self._top)
                # Under a link is the user's own folder, where nothing may be made.
                if not os.path.lexists(link) and os.path.realpath(link) == str(link):
                    link.parent.mkdir(parents=True, exist_ok=True)
                    link.symlink_to(source)
        for name, data in self._history.items():
            (root / ".git" / name).parent.mkdir(parents=True, exist_ok=True)
            (root / ".git" / name).write_bytes(data)
        if self._history:
            (root / ".git/refs").mkdir(exist_ok=True)

    def _linked(self, folder: Path) -> Iterator[Path]:
        if folder.is_relative_to(self._project):
            # File by file, so that a build can put its objects beside them.
            for place, folders, files in os.walk(folder):
                paths = (Path(place, name) for name in (*folders, *files))
                yield from (path for path in paths if path.is_symlink() or not path.is_dir())
        elif self._project.is_relative_to(folder):
            way = [each for each in self._project.parents if each.is_relative_to(folder)]
            yield from (path for each in way for path in each.iterdir())
        else:
            yield folder

    @cached_property
    def _history(self) -> dict[str, bytes]:
        """The files of a repository in which `git describe` works, or none.

        It has the commits and the tags, but no file's contents and none of the user's settings,
        since either may hold a secret. It lies above the copy, so that a build which looks for .git
        does not go on to fetch submodules.
        """
        with scratch_folder() as folder:
            try:
                _copy_history(self._project, folder, self.place)
            except (OSError, subprocess.SubprocessError):  # No git, no repository or no commit.
                return {}
            return {name: (folder / name).read_bytes() for name in regular_files(folder)}


def _copy_history(project: Path, bare: Path, place: Path) -> None:
    head, kind = git(project, "rev-parse", "HEAD", "--show-object-format").decode().split()
    git(bare, "init", "--bare", "--template=", f"--object-format={kind}")
    objects = git(project, "rev-list", "--objects", "--filter=tree:0", "--tags", head)
    objects += git(project, "rev-list", "--objects", "--filter=blob:none", "-1", head)
    pack = git(project, "pack-objects", "--stdout", "--window=0", given=objects)
    git(bare, "index-pack", "--stdin", given=pack)
    tags = git(project, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
    (bare / "packed-refs").write_bytes(tags)
    (bare / "HEAD").write_text(f"{head}\n")
    shallow = project / os.fsdecode(git(project, "rev-parse", "--git-path", "shallow").strip())
    if shallow.is_file():
        shutil.copy(shallow, bare)
    git(bare, "read-tree", head)
    git(bare, "config", "core.bare", "false")
    git(bare, "config", "core.worktree", f"../{place}")
