"""Writes a report's tables as CSV and LaTeX, its charts as SVG, and a row for each message."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...tools.spreadsheet import csv_text
from ...tools.text import write_atomically
from ...tools.workers import map_in_workers
from ..dimensions.consistency import MessageRow
from ..dimensions.row import write_rows
from . import comparison
from .page import Scored
from .svg import svg_file
from .tables import Comparison, Table
from .timeline import overlap_curves, timeline

_WHICH = ("source", "designer", "programmer", "task", "variant", "seed")
_NAMED_IN_LATEX = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "|": "bar"}
_NAMED_IN_LATEX |= {"<": "less", ">": "greater", "±": "pm"}
_IN_LATEX = {ord(mark): f"\\{mark}" for mark in "&%$#_{}"}
_IN_LATEX |= {ord(mark): rf"\text{name}{{}}" for mark, name in _NAMED_IN_LATEX.items()}
# After the end of a line, LaTeX would take `[` or `*` for an option.
_IN_LATEX |= {ord("["): "{[}", ord("*"): "{*}"}
_IN_LATEX |= dict.fromkeys([*range(32), 127], " ")


def export(conversations: Sequence[Scored], folder: Path) -> None:
    rows = [each.row for each in conversations]
    write_rows(rows, folder / "conversations.csv")
    for name, text in _files(conversations, Comparison(rows)):
        write_atomically({folder / name: text.encode(errors="replace")})


def as_csv(table: Table) -> str:
    """Figures are not rounded, and each part of one, such as a mean's spread, has a column."""
    columns: list[list[object]] = []
    for column in table.columns:
        values = [column.value(line) for line in table.lines]
        parts = next((getattr(each, "_fields", ()) for each in values if each is not None), ())
        columns += [
            [f"{column.heading} ({part})", *(getattr(each, part, None) for each in values)]
            for part in parts
        ] or [[column.heading, *values]]
    return csv_text(zip(*columns, strict=True))


def as_latex(table: Table) -> str:
    """It needs the package booktabs."""

    headings, cells = table.texts()
    first, *rest = (
        " & ".join(cell.translate(_IN_LATEX) for cell in line) + r" \\"
        for line in (headings, *cells)
    )
    caption = f"{table.title.removesuffix('?')}. {table.note}".strip().translate(_IN_LATEX)
    lines = [
        rf"\begin{{table}}\centering\caption{{{caption}}}",
        rf"\begin{{tabular}}{{l{'r' * len(table.columns[1:])}}}\toprule",
        first + r" \midrule",
        *rest,
        r"\bottomrule\end{tabular}\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _files(conversations: Sequence[Scored], compared: Comparison) -> Iterator[tuple[str, str]]:
    for name, table in compared.tables().items():
        yield f"{name}.csv", as_csv(table)
        yield f"{name}.tex", as_latex(table)
    lines = (
        [number, *(getattr(each.row, key) for key in _WHICH), *dict(message).values()]
        for number, each in enumerate(conversations, 1)
        for message in each.messages
    )
    yield "messages.csv", csv_text([["conversation", *_WHICH, *MessageRow.model_fields], *lines])
    for name, chart in comparison.charts(compared).items():
        yield f"{name}.svg", svg_file(chart)
    drawn = map_in_workers(_charts, conversations, size=lambda each: len(each.messages))
    for number, (each, charts) in enumerate(zip(conversations, drawn, strict=True), 1):
        stem = f"{number}-{_slug(compared.short(each.row.pair))}"
        yield from ((f"{kind}-{stem}.svg", chart) for kind, chart in charts.items())


def _charts(conversation: Scored) -> dict[str, str]:
    return {
        "timeline": svg_file(timeline(conversation.transcript, conversation.stop_at)),
        "overlap": svg_file(overlap_curves(conversation.messages)),
    }


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-")
