"""The copy of a project that a run keeps, and what a diff makes of it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from ..errors import InputError
from ..text import read_text
from ..transcripts.run_folder import SNAPSHOT_FOLDER
from ..workspace.files import File
from ..workspace.workspace import Workspace
from .baseline import Baseline
from .copying import regular_files
from .diffs import as_saved, for_git, patched, unified
from .editable import BUILD_FILE

DIFF_FILE = "changes.diff"


@dataclass(frozen=True)
class Snapshot:
    """Nothing in its folder is ever changed."""

    folder: Path
    editable: tuple[str, ...]
    shown_whole: bool = False

    @cached_property
    def original(self) -> Workspace:
        """A file that is neither C nor editable is there by its name alone."""
        names, editable = regular_files(self.folder), set(self.editable)
        texts = source_texts(self.folder, names)
        texts |= {name: read_text(self.folder / name) for name in editable - texts.keys()}
        files = (File(n, texts.get(n, ""), n in editable, self.shown_whole) for n in names)
        return Workspace(tuple(files))

    def workspace(self, diff: str) -> Workspace:
        """The project after the diff."""
        return self.original.with_texts(self.texts(diff))

    def texts(self, diff: str) -> dict[str, str]:
        """The new text of each file that the diff changes."""
        return patched(self._texts, diff)

    def diff(self, workspace: Workspace) -> str:
        """Of the texts as models see them, whatever their encoding and line ends."""
        pairs = zip(self.original.files, workspace.files, strict=True)
        # One line break is all that a model's text may hold, and a NUL would make a file binary.
        cleaned = ((old, new.text.replace("\r", "").replace("\0", "")) for old, new in pairs)
        return "".join(
            unified(old.name, old.text, text) for old, text in cleaned if text != old.text
        )

    def saved(self, diff: str) -> dict[str, bytes]:
        """What each changed file is to hold."""
        return {
            name: as_saved((self.folder / name).read_bytes(), self._texts[name], text)
            for name, text in self.texts(diff).items()
        }

    def for_git(self, diff: str) -> str:
        """The same changes, as `git apply` takes them."""
        saved = self.saved(diff).items()
        return "".join(for_git(n, (self.folder / n).read_bytes(), data) for n, data in saved)

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {file.name: file.text for file in self.original.files if file.editable}


def snapshot_of(run_folder: str | Path, baseline: Baseline) -> Snapshot:
    """A run's own. Its files are read once."""
    folder = Path(run_folder, SNAPSHOT_FOLDER)
    return _snapshot(folder, tuple(baseline.editable), baseline.is_exercise, baseline.digest)


@lru_cache(maxsize=8)
def _snapshot(folder: Path, editable: tuple[str, ...], whole: bool, digest: str) -> Snapshot:
    """`digest` only keys the cache: a folder may be used again for another project."""
    return Snapshot(folder, editable, whole)


def source_texts(folder: Path, names: Sequence[str]) -> dict[str, str]:
    """The C files and the build files, but for any that is binary or has a name no diff takes."""
    texts: dict[str, str] = {}
    for name in names:
        is_plain = name.isprintable() and not {'"', "\\"} & set(name)
        if is_plain and (name.endswith((".c", ".h")) or BUILD_FILE.search(name)):
            with suppress(InputError):
                if b"\0" not in (folder / name).read_bytes():  # A compiler reads no UTF-16 either.
                    texts[name] = read_text(folder / name)
    return texts
