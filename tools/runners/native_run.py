"""A native program's folder and input, around its process."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .runner import Launch
from .sandbox.process import Breach, Process


class NativeRun:
    """The native runner's `Running`."""

    def __init__(self, process: Process, folder: Path, pipe: int) -> None:
        self._process, self._folder, self._pipe = process, folder, pipe
        self.stdout, self.stderr = process.stdout, process.stderr

    @property
    def status(self) -> int | None:
        return self._process.status

    @property
    def breach(self) -> Breach | None:
        return self._process.breach

    def wait(self, *, for_input: bool = False) -> None:
        self._process.wait(for_input=for_input)

    def send(self, data: bytes) -> None:
        os.write(self._pipe, data)

    def file(self, name: str) -> bytes | None:
        path = self._folder / name
        # Some sandboxes let a program make a link, which we must not follow for it.
        return path.read_bytes() if path.is_file() and path.resolve() == path else None


@contextmanager
def native_run(
    launch: Launch, parent: Path, start: Callable[[Path, int], Process]
) -> Iterator[NativeRun]:
    """Fill a new folder in `parent`, and `start` the program with it and its input."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=parent))).resolve()
        for name in (*launch.files, *launch.output_files):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        for name, data in launch.files.items():
            (folder / name).write_bytes(data)
        if launch.input is None:
            stdin, pipe = os.pipe()
            stack.callback(os.close, stdin)
            stack.callback(os.close, pipe)
        else:
            # Made in the program's own folder, so that it may open the file again as /dev/stdin.
            file = stack.enter_context(tempfile.TemporaryFile(dir=folder))
            file.write(launch.input)
            file.seek(0)
            stdin, pipe = file.fileno(), -1
        yield NativeRun(stack.enter_context(start(folder, stdin)), folder, pipe)
