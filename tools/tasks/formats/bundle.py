"""The files of a task, by name, be they a folder, a zip or one file, within one limit of size."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ...archives import Member, open_archive
from ...bytes_as_text import as_text
from ...errors import InputError
from ...text import MAX_FILE_BYTES, decode, natural_order, read_bytes, read_text, unmarked
from ..task import MAX_TESTS

MAX_FILES = 20_000
MAX_TASK_BYTES = 64 * 2**20
STATEMENT_ENDINGS = (".md", ".markdown", ".txt", ".tex")
PROBLEM_ENDINGS = (".json", ".prob")

# A percent sign starts a comment, unless it is escaped or stands in verbatim text.
_TEX_COMMENT = re.compile(
    r"\\begin\{comment\}(?s:.*?)(?:\\end\{comment\}|\Z)"
    r"|(?P<kept>\\begin\{(?P<block>[vV]erbatim\*?|lstlisting|minted|alltt)\}"
    r"(?s:.*?)(?:\\end\{(?P=block)\}|\Z)"
    r"|\\(?:url|href|lstinline)\{[^}\n]{0,500}"
    r"|\\(?:verb\*?|lstinline)(?P<mark>[^\w\s]).{0,500}?(?P=mark)|\\.)"
    r"|^[ \t]*%.*\n?|%.*",
    re.MULTILINE,
)

_Readers = dict[str, Callable[[], bytes]]


class Bundle:
    """A name has `/` between its parts. `used` holds those that a format has accounted for."""

    def __init__(self, path: Path, readers: _Readers, name: str) -> None:
        self.path, self.name, self._readers = path, name, readers
        self.names, self.used = sorted(readers, key=natural_order), set[str]()
        self.is_strict, self.hides_a_third = False, True
        self._by_lower_case = {each.lower(): each for each in readers}
        self._room = MAX_TASK_BYTES

    def __contains__(self, name: str) -> bool:
        return name in self._readers

    def find(self, *names: str) -> str | None:
        """The first of these that is here, in any case of letters."""
        return next(filter(None, (self._by_lower_case.get(each.lower()) for each in names)), None)

    def place(self, name: str) -> Path:
        return self.path / name if _holds_files(self.path) else self.path

    def text(self, name: str) -> str:
        return decode(self._read(name), self.place(name))

    def statement(self, name: str) -> str:
        """TeX is left as it is, which models read well, but for its comments."""
        text = self.text(name)
        is_tex = name.lower().endswith(".tex")
        return (_TEX_COMMENT.sub(lambda part: part["kept"] or "", text) if is_tex else text).strip()

    def contents(self, *names: str) -> list[str]:
        """One case's files, byte for byte, but for what Windows adds unless matching is strict.

        There a program reads and writes `\\n` for `\\r\\n`. Beside a plain `\\n`, that is data.
        """
        self.used.update(names)
        if self.is_strict:
            return [as_text(self._read(name)) for name in names]
        texts = [unmarked(self._read(name)) for name in names]
        if any(re.search(r"(?<!\r)\n|\0", text) for text in texts):
            return texts
        return [text.replace("\r\n", "\n") for text in texts]

    def _read(self, name: str) -> bytes:
        data = self._readers[name]()
        self._room -= len(data)
        if self._room < 0:
            limit = MAX_TASK_BYTES // 2**20
            raise InputError(f"{self.path}: its tests are larger than the limit of {limit} MiB.")
        return data

    def limit_cases(self, count: int) -> None:
        """Refuse too many cases before any of their files is read."""
        if count > MAX_TESTS:
            raise InputError(f"{self.path}: it holds {count:,} cases. The limit is {MAX_TESTS:,}.")


@contextmanager
def open_bundle(path: Path) -> Iterator[Bundle]:
    """A zip is read where it is, and nothing of it is written to the disk."""
    if path.is_dir():
        yield Bundle(path, _folder_readers(path), path.resolve().name)
        return
    if not _holds_files(path):
        name = path.resolve().parent.name if path.stem == "task" else path.stem
        yield Bundle(path, {k: partial(read_bytes, v) for k, v in _as_folder(path).items()}, name)
        return
    with open_archive(path) as members:
        readers = _zip_readers([*members], path)
        # A folder that was zipped is the one thing in its zip.
        while len({each.partition("/")[0] for each in readers}) == 1 and "/" in min(readers):
            readers = {each.partition("/")[2]: read for each, read in readers.items()}
        yield Bundle(path, readers, path.stem)


def _holds_files(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


def _as_folder(file: Path) -> dict[str, Path]:
    """One file, and a statement beside it, under the names that they would have in a folder."""
    ending = file.suffix.lower()
    if ending == ".c":
        raise InputError(f"{file} is a program, not a task. Give the task, and add --from {file}.")
    if ending in PROBLEM_ENDINGS:
        beside = filter(Path.is_file, map(file.with_suffix, STATEMENT_ENDINGS))
        return {file.name: file} | {f"statement{each.suffix}": each for each in beside}
    if ending in STATEMENT_ENDINGS and not re.search(r"(?m)^statement *=", read_text(file)):
        return {f"statement{ending}": file}
    return {"task.toml": file}


def _is_shown(name: str) -> bool:
    return not (name.startswith(".") or name == "__MACOSX") or name == ".timelimit"


def _refuse_too_many(path: Path, count: int) -> None:
    if count > MAX_FILES:
        raise InputError(f"{path}: it holds more than the limit of {MAX_FILES:,} files.")


def _folder_readers(folder: Path) -> _Readers:
    readers, seen, count = _Readers(), set[Path](), 0
    for place, folders, files in os.walk(folder, followlinks=True):
        here = Path(place)
        is_new = here.resolve() not in seen  # A link may lead in a circle.
        seen.add(here.resolve())
        folders[:] = sorted(filter(_is_shown, folders)) if is_new else []
        _refuse_too_many(folder, count := count + len(folders) + len(files))
        for file in (here / name for name in files if is_new and _is_shown(name)):
            if file.is_file() or not file.exists():  # Not a pipe. A broken link is named if read.
                readers[file.relative_to(folder).as_posix()] = partial(read_bytes, file)
    return readers


def _zip_readers(members: list[Member], path: Path) -> _Readers:
    _refuse_too_many(path, len(members))
    if fault := next(filter(None, (each.fault for each in members)), ""):
        raise InputError(f"{path}: {fault}.")
    files = (each for each in members if not each.name.endswith("/"))
    entries = {each.path: each for each in files if all(map(_is_shown, each.path.split("/")))}

    def read(name: str, links: int = 0) -> bytes:
        if entries[name].size > MAX_FILE_BYTES:
            limit = MAX_FILE_BYTES // 2**20
            raise InputError(f"{path / name}: larger than the limit of {limit} MiB.")
        data = entries[name].read()
        if not entries[name].is_link:
            return data
        target = posixpath.normpath(posixpath.join(posixpath.dirname(name), as_text(data)))
        if target not in entries or links > 8:
            raise InputError(f"{path / name}: a link that leads to no file of the zip.")
        return read(target, links + 1)

    return {name: partial(read, name) for name in entries}
