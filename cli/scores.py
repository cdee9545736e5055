"""Prints scored conversations, and the ranking of pairs."""

from collections.abc import Iterable, Sequence

from rich.table import Column, Table

from ..evals.dimensions import rank
from ..evals.dimensions.ranking import Standing, caveat, conclusion
from ..evals.dimensions.row import Row, shortener
from ..evals.report.tables import Comparison
from .terminal import out, plain, say

_COLUMNS = {
    "Messages": "messages",
    "First\npass at": "first_passing",
    "After\nthat": "fate",
    "Worse\nat": "regression_at",
    "Drift\nat": "drift_at",
    "Swap\nat": "swap_at",
    "Loop\nfrom": "last_loop_from",
    "Builds": "compiled",
    "Broken\nbuilds": "compile_errors",
    "No\ncode": "no_code",
}


def print_table(headings: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    """A table whose cells stay text, and are never cut short when the output is a pipe."""
    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, box=None, pad_edge=False, collapse_padding=True)
    for line in lines:
        table.add_row(*(plain("-" if cell is None else str(cell)) for cell in line))
    if not out.is_terminal:
        table.width = out.measure(table, options=out.options.update_width(1000)).maximum
    out.print(table, crop=False)


def print_comparison(rows: Sequence[Row]) -> None:
    standings = rank(rows)
    if any(standing.runs > 1 or standing.left_out for standing in standings):
        print_ranking(standings)
    else:
        _print_conversations(rows)
    print_variants(rows)


def print_variants(rows: Sequence[Row]) -> None:
    tables = Comparison(rows).tables()
    if table := tables.get("variants"):
        lines = ([column.text(line) for column in table.columns] for line in table.lines)
        print_table([column.heading for column in table.columns], lines)
    if table := tables.get("variants-paired"):
        say(table.note)


def _print_conversations(rows: Sequence[Row]) -> None:
    short = shortener(rows)
    lines = [[short(row.pair), *(getattr(row, key) for key in _COLUMNS.values())] for row in rows]
    print_table(["Designer : Programmer", *_COLUMNS], lines)
    say('"At" and "from" give the number of a message. The last three columns count replies.')


def print_ranking(standings: Sequence[Standing]) -> None:
    lines = [
        (s.places, s.name, f"{s.solved}/{s.runs}", f"{s.low:.0%}-{s.high:.0%}", f"{s.tokens:,.0f}")
        for s in standings
    ]
    print_table(("Rank", "Designer : Programmer", "Solved", "95% interval", "Tokens a run"), lines)
    say(conclusion(standings))
    if warning := caveat(standings):
        say(warning, "yellow")
