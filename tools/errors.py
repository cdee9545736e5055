"""Errors whose message is written for the user: it names the cause and, if known, the cure."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

# Pydantic's own sentences speak of Python's types and of validation.
_PLAINLY = {
    "too_long": "there are too many. The limit is {max_length:,}.",
    "too_short": "give at least {min_length}.",
    "string_too_long": "it is too long. The limit is {max_length:,} characters.",
    "string_unicode": "it is not valid UTF-8.",
    "less_than_equal": "it must be at most {le:,}.",
    "greater_than_equal": "it must be at least {ge:,}.",
}


class PairwatchError(Exception):
    """Base of the errors that pairwatch raises on purpose."""


class InputError(PairwatchError, ValueError):
    """A task, file or setting cannot be used as given."""


class SetupError(PairwatchError):
    """The environment is at fault: the model server, the compiler, the sandbox or the disk."""


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence to append to an error about a misspelt name, or nothing."""
    close = difflib.get_close_matches(word, list(known), n=1, cutoff=cutoff)
    return f" Did you mean '{close[0]}'?" if close else ""


@contextmanager
def validating(source: object = "", known_keys: Iterable[str] = ()) -> Iterator[None]:
    """What fails validation within is the user's to mend, in `source`."""
    from pydantic import ValidationError

    try:
        yield
    except ValidationError as error:
        raise InputError(f"{source}: {explain(error, known_keys)}".removeprefix(": ")) from error


@contextmanager
def accessing(path: object, to_be: str) -> Iterator[None]:
    """What the system refuses within is the user's to mend, at `path`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be {to_be}: {error.strerror}.") from error


def explain(error: "ValidationError", known_keys: Iterable[str] = ()) -> str:
    """Pydantic's report as one line that gives each fault's place and cause."""
    keys = list(known_keys)
    faults: list[str] = []
    for fault in error.errors():
        place = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
        if fault["type"] == "extra_forbidden":
            cause = "unknown key." + suggestion(str(fault["loc"][-1]), keys)
        elif fault["type"] in _PLAINLY:
            cause = _PLAINLY[fault["type"]].format(**fault.get("ctx", {}))
        else:
            cause = fault["msg"].removeprefix("Value error, ")
        faults.append(f"{place}: {cause}" if place else cause)
    return "; ".join(faults).replace(".; ", "; ")
