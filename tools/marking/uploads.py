"""Reads all that a class handed in, with each archive opened as if it were a folder."""

import io
import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from ..archives import TAR_ENDINGS, Member, open_archive
from ..bytes_as_text import as_text, as_windows_shows
from ..errors import InputError
from ..syntax.lexer import tokens
from ..text import read_bytes, unmarked

MAX_SOURCE_MB, MAX_ARCHIVE_MB, MAX_ARCHIVE_FILES, MAX_NESTING = 2, 64, 5000, 3
MAX_CLASS_MB, MAX_CLASS_FILES = 512, 500_000
_READABLE = (".zip", *TAR_ENDINGS)
ARCHIVE_ENDINGS = (*sorted(_READABLE, key=len, reverse=True), ".rar", ".7z")
_SOURCE_ENDINGS = (".c", ".h", ".inc", ".def")
_MB = 2**20
_CONDITIONAL = re.compile(
    r"(?m)^#(?:ifdef|if|if defined)[ (]+(0|\w*(?:TEST|DEBUG|DEMO|MAIN|STANDALONE)\w*)\)?[ \t]*\n"
    r"(?:(?!#(?:if|el|endif)).*\n)*+#endif"
)


@dataclass(frozen=True)
class File:
    """Only a source has its `text`. A file that was refused has a `fault`."""

    path: Path  # Where the teacher finds it, through any archives.
    parts: tuple[str, ...]  # Its name below the class's folder.
    modified: float = 0.0
    text: str | None = None
    fault: str = ""
    uploaded: float = 0.0  # The time of the archive that it came in.

    @property
    def is_c(self) -> bool:
        return self.text is not None and self.parts[-1].lower().endswith(".c")

    @cached_property
    def lines(self) -> str:
        """As a compiler takes it: with `\\n` for any line end, and no self-test that is off."""
        text = (self.text or "").replace("\r\n", "\n").replace("\r", "\n")
        defined = {*re.findall(r"#define +(\w+)", text)}
        return _CONDITIONAL.sub(lambda it: it[0] * (it[1] in defined or "main" not in it[0]), text)

    @cached_property
    def code(self) -> str:
        """Its tokens, with a space between each two."""
        return " ".join(tokens(self.lines))

    @cached_property
    def has_main(self) -> bool:
        return self.is_c and " main (" in f" {self.code}"


def is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVE_ENDINGS)


def read_uploads(path: Path) -> list[File]:
    """The files of a folder or an archive. A hidden or empty folder is listed as one file."""
    if path.is_dir():
        return _Reader(path).files(path, _folder_members(path))
    _refuse_other_kinds(path)
    with open_archive(path) as members:
        return _Reader(path).files(path, members)


def _refuse_other_kinds(path: Path) -> None:
    if not path.name.lower().endswith(_READABLE):
        raise InputError(f"{path}: only zip and tar archives are read. Unpack it first.")


def _folder_members(folder: Path) -> Iterator[Member]:
    for place, folders, names in os.walk(folder):
        for path in (Path(place, name) for name in (*folders, *names)):
            # A student's link could lead to the teacher's solution, or to a secret.
            is_link = path.is_symlink() or not (path.is_file() or path.is_dir())
            status, name = path.lstat(), path.relative_to(folder).as_posix()
            read = partial(read_bytes, path, MAX_ARCHIVE_MB * _MB)
            name += "/" if path.is_dir() and not is_link else ""
            yield Member(name, status.st_size, status.st_mtime, is_link, read)
        folders[:] = [name for name in folders if not name.startswith(".")]


class _Reader:
    """Counts what it unpacks, for the whole class and for the archive of one student."""

    def __init__(self, root: Path) -> None:
        self._root, self._nesting = root, 0
        self._class_bytes = self._class_files = self._archive_bytes = self._archive_files = 0

    def files(self, place: Path, members: Iterator[Member]) -> list[File]:
        found: dict[tuple[str, ...], list[File]] = {}
        for member in members:
            self._count(member, place)
            parts = _shown_parts(member)
            if parts and "__MACOSX" not in parts:
                file = File(place / "/".join(parts).lstrip("/"), parts, member.modified)
                found[parts] = self._opened(member, file)
        folders = {parts[:depth] for parts in found for depth in range(len(parts))}
        return [file for parts, files in found.items() if parts not in folders for file in files]

    def _count(self, member: Member, place: Path) -> None:
        if not self._nesting:
            self._class_files += 1
            if self._class_files > MAX_CLASS_FILES or self._class_bytes > MAX_CLASS_MB * _MB:
                raise InputError(
                    f"{self._root}: it holds more than {MAX_CLASS_FILES:,} files or "
                    f"{MAX_CLASS_MB} MiB of sources. Check it in parts."
                )
            self._archive_bytes = self._archive_files = 0
            return
        self._archive_bytes += member.size
        self._archive_files += 1
        if self._archive_bytes > MAX_ARCHIVE_MB * _MB:
            raise InputError(f"{place}: it unpacks to more than the limit of {MAX_ARCHIVE_MB} MiB.")
        if self._archive_files > MAX_ARCHIVE_FILES:
            raise InputError(
                f"{place}: it holds more than the limit of {MAX_ARCHIVE_FILES:,} files."
            )
        if member.fault:
            raise InputError(f"{place}: {member.fault}.")

    def _opened(self, member: Member, file: File) -> list[File]:
        name = file.parts[-1]
        try:
            if member.fault:
                raise InputError(f"{self._root}: {member.fault}.")
            if name.startswith("."):
                return [file]
            if member.name.endswith("/"):
                return [replace(file, parts=(*file.parts, "."))]
            if member.is_link:
                raise InputError(f"{file.path}: a link, which is not followed.")
            if is_archive(name):
                return self._unpacked(member, file)
            if name.lower().endswith(_SOURCE_ENDINGS):
                return [replace(file, text=self._source(member, file.path))]
            return [file]
        except InputError as error:
            if self._nesting and not (member.is_link or name.lower().endswith((".rar", ".7z"))):
                raise  # A student's archive is taken whole or not at all.
            return [replace(file, fault=str(error).removeprefix(f"{file.path.parent}{os.sep}"))]

    def _source(self, member: Member, path: Path) -> str:
        text = unmarked(_within(MAX_SOURCE_MB, member, path))
        self._class_bytes += member.size
        return text

    def _unpacked(self, member: Member, archive: File) -> list[File]:
        _refuse_other_kinds(archive.path)
        if self._nesting == MAX_NESTING:
            raise InputError(f"{archive.path}: archives are nested more than {MAX_NESTING} deep.")
        data = io.BytesIO(_within(MAX_ARCHIVE_MB, member, archive.path))
        self._nesting += 1
        try:
            with open_archive(archive.path, data) as members:
                inside = self.files(archive.path, members) or [File(archive.path, (".",))]
        finally:
            self._nesting -= 1
        return [
            replace(file, parts=(*archive.parts, *file.parts), uploaded=archive.modified)
            for file in inside
        ]


def _within(megabytes: int, member: Member, path: Path) -> bytes:
    if member.size > megabytes * _MB:
        raise InputError(f"{path}: larger than the limit of {megabytes} MiB.")
    return member.read()


def _shown_parts(member: Member) -> tuple[str, ...]:
    """Up to the first hidden part. A name that escapes stays with the student that it names."""
    name = as_windows_shows(as_text(os.fsencode(member.name)))  # Unpacking may leave Latin-1.
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if member.fault:
        is_owned = len(parts) > 1 and parts[0] != ".." and not posixpath.isabs(member.name)
        return (parts[0], "/".join(parts[1:])) if is_owned else (name,)
    hidden = next((at for at, part in enumerate(parts) if part.startswith(".")), len(parts))
    return tuple(parts[: hidden + 1])
