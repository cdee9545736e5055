"""The tables that the measurements print."""

from collections.abc import Iterable, Sequence


def markdown(headings: Sequence[object], lines: Iterable[Sequence[object]]) -> str:
    """One table, whose cells stay text."""
    rows = [headings, ["---"] * len(headings), *lines]
    return "".join(f"| {' | '.join(map(_cell, row))} |\n" for row in rows)


def _cell(value: object) -> str:
    text = "-" if value is None else " ".join(str(value).split())
    return "".join(filter(str.isprintable, text)).replace("|", "\\|")
