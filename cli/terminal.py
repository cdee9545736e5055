"""Results go to stdout and progress to stderr. Text that is not ours stays text."""

import errno
import json
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.text import Text

# Control codes could redraw the terminal, and direction marks could disguise a line.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class _Stream(Console):
    def on_broken_pipe(self) -> None:
        """A reader such as `head` has had enough. Work goes on without its progress lines."""
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), self.file.fileno())
        if not self.stderr:
            raise BrokenPipeError(errno.EPIPE, "The reader has left.")


out = _Stream(markup=False, highlight=False, emoji=False)
err = _Stream(markup=False, highlight=False, emoji=False, stderr=True)


def printable(text: str) -> str:
    """`text` with anything that a terminal would obey spelt out."""
    return _UNSAFE.sub(lambda code: ascii(code[0])[1:-1], text.replace("\r\n", "\n"))


def plain(text: str, style: str = "") -> Text:
    """Untrusted text, safe to hand to Rich."""
    return Text(printable(text), style)


def say(text: str, style: str = "") -> None:
    """Print a result, without breaking its lines."""
    out.print(plain(text, style), soft_wrap=True)


def tell(text: str, style: str = "") -> None:
    """Print progress."""
    err.print(plain(text, style), soft_wrap=True)


def complain(text: str) -> None:
    tell(f"error: {text}", "red")


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def print_json(value: object) -> None:
    sys.stdout.write(json.dumps(value) + "\n")


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage(), "dim")


@contextmanager
def show_notices() -> Iterator[None]:
    """Print what the library logs, such as what it downloads and which model it chose."""
    log, handler = logging.getLogger("pairwatch"), _Notices()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
