"""The files of a zip or a tar, read in memory. None is ever written under its own name."""

import posixpath
import re
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from lzma import LZMAError
from pathlib import Path
from typing import IO

from .errors import InputError

TAR_ENDINGS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_DEEPEST, _ENCRYPTED, _UTF8_NAME = 32, 0x1, 0x800
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, LZMAError, EOFError, OSError)


@dataclass(frozen=True)
class Member:
    """A folder's `name` ends in `/`. `read` gives at most `size` bytes, or a link's target."""

    name: str
    size: int
    modified: float
    is_link: bool
    read: Callable[[], bytes]

    @property
    def fault(self) -> str:
        if re.match(r"/|\w:", self.name) or ".." in self.name.split("/"):
            return f"the name {self.name!a} leads outside the archive"
        if self.name.count("/") > _DEEPEST:
            return f"its folders are nested more than {_DEEPEST} deep"
        return ""

    @property
    def path(self) -> str:
        return posixpath.normpath(self.name)


@contextmanager
def open_archive(path: Path, file: IO[bytes] | None = None) -> Iterator[Iterator[Member]]:
    """`path` is only its name if `file` is given. A tar's members have to be read in order."""
    is_tar = path.name.lower().endswith(TAR_ENDINGS)
    with _naming_damage(path):
        archive = tarfile.open(path, fileobj=file) if is_tar else zipfile.ZipFile(file or path)  # noqa: SIM115
    with archive:
        if isinstance(archive, tarfile.TarFile):
            yield _tar_members(archive, path)
        else:
            yield (_zip_member(archive, entry, path) for entry in archive.infolist())


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, NotImplementedError, UnicodeError) as error:
        kind = "zip" if path.suffix.lower() == ".zip" else "tar file"
        cause = str(error).partition("\n")[0].rstrip(":")
        raise InputError(f"{path}: not a {kind} that can be read: {cause}.") from error


def _zip_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, path: Path) -> Member:
    def read() -> bytes:
        if entry.flag_bits & _ENCRYPTED:
            raise InputError(f"{path}: it has a password. Unpack it first.")
        # Python unpacks the other methods without a bound.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{path}: it is not packed with deflate. Unpack it first.")
        with _naming_damage(path), archive.open(entry) as file:
            return file.read(entry.file_size + 1)

    name, modified = entry.filename, 0.0
    if not entry.flag_bits & _UTF8_NAME:  # macOS writes UTF-8 without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    with suppress(ValueError, OverflowError):
        modified = datetime(*entry.date_time).timestamp()
    name = unicodedata.normalize("NFC", name.replace("\\", "/"))
    return Member(name, entry.file_size, modified, stat.S_ISLNK(entry.external_attr >> 16), read)


def _tar_members(archive: tarfile.TarFile, path: Path) -> Iterator[Member]:
    def read(entry: tarfile.TarInfo) -> bytes:
        with _naming_damage(path):
            file = archive.extractfile(entry) if entry.isfile() else None
            return file.read() if file else b""

    with _naming_damage(path):
        for entry in archive:
            name, is_link = entry.name + "/" * entry.isdir(), entry.issym() or entry.islnk()
            yield Member(name, entry.size, entry.mtime, is_link, partial(read, entry))
