"""Runs model-written Python in Monty, an interpreter with no files, network or host objects."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from ..errors import SetupError
from .stand_ins import for_monty

# Models take one value a line where a test has them all on one, or just those of its header, or the
# reverse. They also split at spaces where a sign stands between numbers, as in 640x480 or 9:30.
InputLayout = Literal["lines", "words", "header", "one line", "spaced"]
_LAYOUTS: dict[InputLayout, Callable[[str], list[str]]] = {
    "lines": str.splitlines,
    "words": str.split,
    "header": lambda text: [*text.partition("\n")[0].split(), *text.splitlines()[1:]],
    "one line": lambda text: [" ".join(text.split())],
    "spaced": lambda text: re.sub(r"(?<=\d)[x:,/;] ?(?=-?\d)", " ", text).splitlines(),
}
Interpreter = Callable[..., str | None]

_SECONDS, _MEMORY, _OUTPUT = 1.0, 2**27, 2**20


@contextmanager
def interpreter() -> Iterator[Interpreter]:
    """A function from a program and its input to what it prints, or to None if it fails."""
    import pydantic_monty as monty  # Most commands never need it.

    limits = monty.ResourceLimits(
        max_feed_duration_secs=_SECONDS, max_memory=_MEMORY, max_total_sleep_secs=0
    )

    def run(code: str, text: str, layout: InputLayout) -> str | None:
        given, printed = {"_pending": _LAYOUTS[layout](text)}, monty.CollectString(_OUTPUT)
        try:
            with pool.checkout(limits=limits) as session:
                session.feed_run(for_monty(code), inputs=given, print_callback=printed)
        except monty.MontyError as error:
            return printed.output if str(error) == "SystemExit: 0" else None
        return printed.output

    try:
        with monty.Monty(max_processes=1, request_timeout=10 * _SECONDS) as pool:
            yield run
    except (OSError, RuntimeError) as error:
        raise SetupError(f"The sandbox for Python did not start: {error}") from error
