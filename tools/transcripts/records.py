"""Parses JSON and JSON Lines into records, within the limits, and looks into them safely."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..errors import InputError
from ..text import escaped
from . import limits

# Real messages nest about ten deep; Python's own parser gives out near a thousand.
MAX_NESTING = 100

THREAD_KEYS = ("conversation_id", "session_id", "thread_id")

_NEXT_VALUE = re.compile(r"\S")
_PART_OF_A_VALUE = re.compile(r"[\w\\.+-]{0,12}")
_COUNTED = object()
# The words for how a run went, in a record or as a folder's name.
OUTCOMES: dict[str, bool] = {
    **dict.fromkeys(("success", "successes", "succeeded", "passed", "resolved"), True),
    **dict.fromkeys(("failure", "failures", "failed", "unresolved"), False),
}

_log = logging.getLogger(__name__)


def parse_records(text: str, source: str, line: int | None = None) -> Iterator[Any]:
    """The items of a JSON list, or else each value in the text, as they are asked for.

    `line` says that the text is only that line of a log.
    """
    place = -1
    try:
        if text.count("{") + text.count("[") > limits.MAX_MESSAGES:
            _count_messages(text, source)
        for place, (value, is_last) in enumerate(_values(text)):
            is_whole_list = place == 0 and is_last and isinstance(value, list) and not line
            yield from (_tidy(item, 1) for item in value) if is_whole_list else [_tidy(value)]
    except json.JSONDecodeError as error:
        if place >= 0 and not line and _is_torn(error):
            note_torn(source, text.rstrip().count("\n") + 1)
            return
        where = f"line {line or error.lineno}, column {error.colno}"
        found = text[error.pos : error.pos + 20].partition("\n")[0]
        cause = error.msg + (f", found {found!r}" if found else "")
        raise InputError(f"{source}, {where}: not valid JSON: {cause}.") from error
    except RecursionError as error:
        raise InputError(f"{source}: nested deeper than the limit of {MAX_NESTING}.") from error
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{source}: holds a number too long to read.") from error


def note_torn(source: object, line: int) -> None:
    _log.warning("%s, line %d: the last line is torn, and is left out.", escaped(source), line)


def parse_embedded(value: Any) -> Any:
    """What a string of JSON inside a record holds. Anything else is returned as it is."""
    try:
        return _tidy(json.loads(value, strict=False)) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def get_str(fields: dict[str, Any], *keys: str) -> str:
    """The first of these keys that holds a string or a whole number."""
    found = (fields.get(key) for key in keys)
    return next((str(value) for value in found if isinstance(value, str | int) and value != ""), "")


def as_number(value: Any) -> float:
    """The value as a number, also if an export has quoted it. Else 0."""
    value = parse_embedded(value)
    return value if isinstance(value, int | float) else 0


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def at(value: Any, path: str) -> Any:
    """What lies at a path such as `choices.0.message`, or None."""
    for key in path.split("."):
        if key.isdigit():
            value = next(iter(as_list(value)[int(key) :]), None)
        else:
            value = as_dict(value).get(key)
    return value


def find_items(record: Any, *paths: str) -> list[Any] | None:
    """The conversation that a record is, or holds at one of `paths`. Else None."""
    if isinstance(record, list):
        return None if isinstance(at(record, "0"), str) else record  # Else a role and its text.
    lists = [found for path in paths if isinstance(found := at(record, path), list)]
    return next(filter(None, lists), [] if lists else None)


def first_item(record: Any, *paths: str) -> Any:
    return next(iter(find_items(record, *paths) or [record]))


def id_of(record: Any) -> str:
    fields = as_dict(record)
    if "task_id" in fields and "trial" in fields:
        return f"{get_str(fields, 'task_id')}-{get_str(fields, 'trial')}"
    return get_str(fields, "id", "instance_id", *THREAD_KEYS, "task_id")


def outcome_of(record: Any) -> bool | None:
    """Whether the run that a record holds succeeded, if the record says."""
    fields = as_dict(record)
    paths = ("success", "resolved", "report.resolved", "test_result.report.resolved")
    for path in paths:
        if (flag := at(record, path)) in (True, False):
            return bool(flag)
    if isinstance(reward := fields.get("reward"), int | float):
        return reward >= 1
    return OUTCOMES.get(get_str(fields, "outcome").strip().lower())


def _is_torn(error: json.JSONDecodeError) -> bool:
    """Whether the text ends half way through a record that begins on its last line."""
    before, _, last = error.doc.rstrip().rpartition("\n")
    rest = error.doc[error.pos :].strip()
    runs_out = error.msg.startswith("Unterminated") or bool(_PART_OF_A_VALUE.fullmatch(rest))
    return runs_out and error.pos > len(before) and last.lstrip().startswith(("{", "["))


def _values(text: str, **hooks: Any) -> Iterator[tuple[Any, bool]]:
    decoder, start = json.JSONDecoder(strict=False, **hooks), _NEXT_VALUE.search(text)
    while start:
        value, end = decoder.raw_decode(text, start.start())
        start = _NEXT_VALUE.search(text, end)
        yield value, start is None


def _count_messages(text: str, source: str) -> None:
    """Refuse too many objects side by side, in any format, before any of them is kept."""
    side_by_side = 0

    def objects_in(items: list[Any]) -> int:
        if not items or type(items[0]) is not list:
            return items.count(_COUNTED)
        limits.refuse_too_many(source, len(items))  # Messages may be pairs of role and text.
        return sum(objects_in(item) if type(item) is list else item is _COUNTED for item in items)

    def count(fields: dict[str, Any]) -> object:
        nonlocal side_by_side
        side_by_side += 1
        for value in fields.values():
            side_by_side -= objects_in(value) if type(value) is list else value is _COUNTED
        limits.refuse_too_many(source, side_by_side)
        return _COUNTED

    with suppress(json.JSONDecodeError):  # What comes before the fault is still to be read.
        for value, _ in _values(text, object_hook=count):
            if type(value) is list:
                count({"": value})


def _tidy(value: Any, depth: int = 0) -> Any:
    """Enforce the nesting limit, and replace the half emoji that a cut string ends in."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, list | dict) and depth >= MAX_NESTING:
        raise RecursionError
    if isinstance(value, list):
        return [_tidy(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {_tidy(key): _tidy(item, depth + 1) for key, item in value.items()}
    return value
