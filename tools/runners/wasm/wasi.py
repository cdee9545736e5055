"""The system that a program sees: WASI's calls, on files that exist only in memory.

Each public method is the call of that name, and returns its errno. Any other call fails.
"""

import posixpath
import random
import struct
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..runner import Launch
from ..sandbox.process import SLEEP_PER_CPU_SECOND, Breach, Limits

OK, EBADF, EEXIST, EFAULT, EINVAL, EISDIR, EMFILE = 0, 8, 20, 21, 28, 31, 33
ENOENT, ENOSYS, ESPIPE = 44, 52, 70
_FOLDER, _FILE = 3, 4
_CREATE, _EXCLUSIVE, _TRUNCATE = 1, 4, 8
_MAY_READ, _MAY_WRITE, _ALL_RIGHTS = 2, 64, 2**30 - 1
_ROOT, _MAX_OPEN, _MAX_FILES, _LONGEST_PATH, _MAX_VECTORS = 3, 256, 10_000, 4096, 1024
_MASK = 2**32 - 1


class Termination(Exception):
    """The program exits, or has broken a limit."""

    def __init__(self, status: int, breach: Breach | None = None) -> None:
        self.status = status
        self.breach: Breach | None = breach


@dataclass
class _Open:
    data: bytearray
    rights: int
    appends: bool = False
    at: int = 0


class Wasi:
    """`memory` gives the program's memory. `more_input` blocks until a played program has some."""

    def __init__(
        self,
        launch: Launch,
        limits: Limits,
        memory: Callable[[], memoryview],
        more_input: Callable[[], bytes],
    ) -> None:
        self._memory, self._limits, self._launch = memory, limits, launch
        self._more_input = more_input if launch.input is None else None
        self.stdout, self.stderr = bytearray(), bytearray()
        self.files = {name: bytearray(data) for name, data in launch.files.items()}
        self._folders = {"."} | {
            name[:at]
            for name in (*launch.files, *launch.output_files)
            for at in range(len(name))
            if name[at] == "/"
        }
        self._stdin = _Open(bytearray(launch.input or b""), _MAY_READ)
        self._devices = {
            "dev/stdin": self._stdin,
            "dev/stdout": _Open(self.stdout, _MAY_WRITE, appends=True),
            "dev/stderr": _Open(self.stderr, _MAY_WRITE, appends=True),
        }
        self._open = dict(enumerate(self._devices.values()))
        self._written, self._slept, self._slept_this_turn = 0, 0.0, 0.0
        self._started = time.monotonic()
        self._epoch = int(launch.environment.get("PAIRWATCH_CLOCK", 0))
        self._rng = random.Random(self._epoch)

    def args_sizes_get(self, count: int, size: int) -> int:
        return self._sizes(self._args, count, size)

    def args_get(self, pointers: int, text: int) -> int:
        return self._strings(self._args, pointers, text)

    def environ_sizes_get(self, count: int, size: int) -> int:
        return self._sizes(self._environment, count, size)

    def environ_get(self, pointers: int, text: int) -> int:
        return self._strings(self._environment, pointers, text)

    def proc_exit(self, status: int) -> None:
        raise Termination(status & 255)

    def random_get(self, at: int, size: int) -> int:
        place = self._slice(at, size)
        place[:] = self._rng.randbytes(len(place))
        return OK

    def clock_time_get(self, clock: int, precision: int, out: int) -> int:
        seconds = time.monotonic() - self._started + self._slept
        return self._put("Q", out, int(1e9 * (seconds + (0 if clock else self._epoch))))

    def poll_oneoff(self, wanted: int, events: int, count: int, out: int) -> int:
        """A sleep takes no time: the clock is put forward. Input is always worth waiting for."""
        waits = [self._get("QB7xI4xQ", wanted + 48 * n) for n in range(min(count, _MAX_VECTORS))]
        if not waits:
            return EINVAL
        tag, kind, descriptor, nanoseconds = max(waits, key=lambda wait: wait[1])
        if not kind:
            self._slept += nanoseconds / 1e9
            self._slept_this_turn += nanoseconds / 1e9
            if self._slept_this_turn > self._limits.cpu_seconds * SLEEP_PER_CPU_SECOND:
                raise Termination(1, "timeout")
        elif self._open.get(descriptor) is self._stdin:
            self._await_input()
        self._put("QHB5xQH6x", events, tag, OK, kind, 1, 0)
        return self._put("I", out, 1)

    def fd_read(self, descriptor: int, vectors: int, count: int, out: int) -> int:
        if not (file := self._file(descriptor, _MAY_READ)):
            return EBADF
        if file is self._stdin:
            self._await_input()
        start = file.at
        for place in self._vectors(vectors, count):
            data = file.data[file.at : file.at + len(place)]
            place[: len(data)] = data
            file.at += len(data)
        return self._put("I", out, file.at - start)

    def fd_write(self, descriptor: int, vectors: int, count: int, out: int) -> int:
        if not (file := self._file(descriptor, _MAY_WRITE)):
            return EBADF
        start = file.at = len(file.data) if file.appends else file.at
        for place in self._vectors(vectors, count):
            gap = max(file.at - len(file.data), 0)
            self._written += gap + len(place)
            if self._written > self._limits.output_bytes + self._limits.written_mb * 2**20:
                raise Termination(1, "output_limit")
            file.data += bytes(gap)
            file.data[file.at : file.at + len(place)] = place
            file.at += len(place)
        if len(self.stdout) + len(self.stderr) > self._limits.output_bytes:
            raise Termination(1, "output_limit")
        return self._put("I", out, file.at - start)

    def fd_seek(self, descriptor: int, offset: int, whence: int, out: int) -> int:
        if not (file := self._file(descriptor)):
            return EBADF
        if file is self._stdin and self._more_input:
            return ESPIPE
        offset += {1: file.at, 2: len(file.data)}.get(whence, 0)
        if not 0 <= offset < 2**63:
            return EINVAL
        file.at = offset
        return self._put("Q", out, offset)

    def fd_tell(self, descriptor: int, out: int) -> int:
        return self.fd_seek(descriptor, 0, 1, out)

    def fd_close(self, descriptor: int) -> int:
        return OK if self._open.pop(descriptor, None) else EBADF

    def fd_renumber(self, old: int, new: int) -> int:
        if not self._file(old) or not self._file(new):
            return EBADF
        self._open[new] = self._open.pop(old)
        return OK

    def fd_fdstat_get(self, descriptor: int, out: int) -> int:
        if descriptor == _ROOT:
            return self._put("BxH4xQQ", out, _FOLDER, 0, _ALL_RIGHTS, _ALL_RIGHTS)
        file = self._file(descriptor)
        return self._put("BxH4xQQ", out, _FILE, file.appends, file.rights, 0) if file else EBADF

    def fd_fdstat_set_flags(self, descriptor: int, flags: int) -> int:
        if file := self._file(descriptor):
            file.appends |= bool(flags & 1)
        return OK if file else EBADF

    def fd_filestat_get(self, descriptor: int, out: int) -> int:
        file = self._file(descriptor)
        return self._stat(file.data, out) if file else EBADF

    def fd_prestat_get(self, descriptor: int, out: int) -> int:
        return self._put("II", out, 0, 1) if descriptor == _ROOT else EBADF

    def fd_prestat_dir_name(self, descriptor: int, out: int, size: int) -> int:
        return self._put("1s", out, b"/")

    def path_open(
        self,
        folder: int,
        lookup: int,
        at: int,
        size: int,
        how: int,
        rights: int,
        inherited: int,
        flags: int,
        out: int,
    ) -> int:
        name = self._name(at, size)
        if len(self._open) >= _MAX_OPEN or len(self.files) >= _MAX_FILES:
            return EMFILE
        if name in self._folders:
            return EISDIR
        if name in self._devices:
            file = self._devices[name]
        elif name in self.files and how & _EXCLUSIVE:
            return EEXIST
        elif name in self.files or (how & _CREATE and self._may_create(name)):
            data = self.files.setdefault(name, bytearray())
            file = _Open(data, rights & _ALL_RIGHTS, bool(flags & 1))
            if how & _TRUNCATE:
                data.clear()
        else:
            return ENOENT
        descriptor = next(n for n in range(_ROOT + 1, 2 * _MAX_OPEN) if n not in self._open)
        self._open[descriptor] = file
        return self._put("I", out, descriptor)

    def path_filestat_get(self, folder: int, lookup: int, at: int, size: int, out: int) -> int:
        name = self._name(at, size)
        if name in self._folders:
            return self._put("QQB7xQQ24x", out, 1, 1, _FOLDER, 1, 0)
        return self._stat(self.files[name], out) if name in self.files else ENOENT

    def path_unlink_file(self, folder: int, at: int, size: int) -> int:
        return ENOENT if self.files.pop(self._name(at, size), None) is None else OK

    def path_rename(self, folder: int, at: int, size: int, to: int, new: int, length: int) -> int:
        name, new_name = self._name(at, size), self._name(new, length)
        if name not in self.files or not self._may_create(new_name):
            return ENOENT
        self.files[new_name] = self.files.pop(name)
        return OK

    @property
    def _args(self) -> list[bytes]:
        return [b"./program", *self._launch.args]

    @property
    def _environment(self) -> list[bytes]:
        variables = {"LC_ALL": "C.UTF-8", **self._launch.environment}
        return [f"{name}={value}".encode() for name, value in variables.items()]

    def _await_input(self) -> None:
        if self._more_input and self._stdin.at == len(self._stdin.data):
            self._stdin.data += self._more_input()
            self._slept_this_turn = 0

    def _file(self, descriptor: int, right: int = _ALL_RIGHTS) -> _Open | None:
        file = self._open.get(descriptor)
        return file if file and file.rights & right else None

    def _may_create(self, name: str) -> bool:
        return name not in self._folders and (posixpath.dirname(name) or ".") in self._folders

    def _name(self, at: int, size: int) -> str:
        name = bytes(self._slice(at, size)[:_LONGEST_PATH]).decode(errors="surrogateescape")
        return posixpath.normpath(name)

    def _stat(self, data: bytearray, out: int) -> int:
        return self._put("QQB7xQQ24x", out, 1, id(data) >> 4 & _MASK, _FILE, 1, len(data))

    def _sizes(self, strings: list[bytes], count: int, size: int) -> int:
        self._put("I", count, len(strings))
        return self._put("I", size, sum(len(each) + 1 for each in strings))

    def _strings(self, strings: list[bytes], pointers: int, text: int) -> int:
        for number, string in enumerate(strings):
            self._put("I", pointers + 4 * number, text & _MASK)
            self._put(f"{len(string) + 1}s", text, string)
            text += len(string) + 1
        return OK

    def _vectors(self, at: int, count: int) -> Iterator[memoryview]:
        for number in range(min(count, _MAX_VECTORS)):
            yield self._slice(*self._get("II", at + 8 * number))

    def _slice(self, at: int, size: int) -> memoryview:
        at, size = at & _MASK, size & _MASK
        if len(place := self._memory()[at : at + size]) < size:
            raise IndexError("outside the program's memory")
        return place

    def _get(self, layout: str, at: int) -> tuple[int, ...]:
        return struct.unpack(f"<{layout}", self._slice(at, struct.calcsize(f"<{layout}")))

    def _put(self, layout: str, at: int, *values: object) -> int:
        data = struct.pack(f"<{layout}", *values)
        self._slice(at, len(data))[:] = data
        return OK
