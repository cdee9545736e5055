"""Prints scored conversations, and the ranking of pairs."""

from collections.abc import Iterable, Sequence

from rich.table import Column, Table

from ..evals.dimensions import Row
from ..evals.dimensions.ranking import caveat, conclusion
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


def print_comparison(rows: Sequence[Row], always_ranks: bool = False) -> None:
    """Pairs with one run each are listed, as a ranking of them would say little."""
    compared = Comparison(rows)
    standings, tables = compared.standings, compared.tables()
    if any(always_ranks or each.runs > 1 or each.left_out for each in standings):
        print_table(*tables["ranking"].texts())
        say(conclusion(standings))
        if warning := caveat(standings):
            say(warning, "yellow")
    else:
        lines = [
            [compared.short(r.pair), *(getattr(r, k) for k in _COLUMNS.values())] for r in rows
        ]
        print_table(["Designer : Programmer", *_COLUMNS], lines)
        say('"At" and "from" give the number of a message. The last three columns count replies.')
    if "variants" in tables:
        print_table(*tables["variants"].texts())
    if "variants-paired" in tables:
        say(tables["variants-paired"].note)
