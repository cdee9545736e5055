"""What the measurements share. Each is a function that yields Markdown, and is run by `run`."""

import argparse
import inspect
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pydantic import ValidationError, validate_call

from ...tools.errors import InputError, PairwatchError, explain


def run(measure: Callable[..., Iterable[str]], arguments: Sequence[str] | None = None) -> int:
    """Its keyword parameters are the options. Gives 2 for bad input, and 3 for other faults."""
    parser = argparse.ArgumentParser(description=measure.__doc__)
    for name, parameter in inspect.signature(measure).parameters.items():
        default, option = parameter.default, "--" + name.replace("_", "-")
        if parameter.kind != parameter.KEYWORD_ONLY:
            parser.add_argument(name, nargs=None if default is parameter.empty else "?")
        elif default is False:
            parser.add_argument(option, action="store_true")
        else:
            parser.add_argument(option, nargs="+" if isinstance(default, tuple) else None)
    given = {k: v for k, v in vars(parser.parse_args(arguments)).items() if v is not None}
    try:
        tables = validate_call(measure)(**given)
    except ValidationError as error:
        parser.error(explain(error))
    try:
        for each in tables:
            print(each, flush=True)
    except PairwatchError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 3
    return 0


def table(title: str, rows: Iterable[dict[str, Any]]) -> str:
    """The rows' keys are the headings. Cells stay text."""
    rows = list(rows)
    headings = rows[0] if rows else ["None"]
    lines = [headings, ["---"] * len(headings), *(row.values() for row in rows)]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(map(_cell, line))} |\n" for line in lines)


def _cell(value: object) -> str:
    text = "-" if value is None else " ".join(str(value).split())
    return "".join(filter(str.isprintable, text)).replace("|", "\\|")
