"""Prints scored conversations, and the ranking of pairs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .terminal import out, plain, say

if TYPE_CHECKING:
    from ..evals.dimensions import Row, Standing


def print_table(headings: Sequence[str], lines: Sequence[Sequence[object]]) -> None:
    """A table whose cells stay text, and are never cut short when the output is a pipe."""
    from rich.table import Column, Table

    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, box=None, pad_edge=False, collapse_padding=True)
    for line in lines:
        table.add_row(*(plain("-" if cell is None else str(cell)) for cell in line))
    if not out.is_terminal:
        table.width = out.measure(table, options=out.options.update_width(1000)).maximum
    out.print(table, crop=False)


def print_conversations(rows: Sequence["Row"]) -> None:
    """The study's results table: a line for each conversation."""
    from ..evals.dimensions.identity import shortener

    short = shortener(rows)
    columns = {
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
    lines = [[short(row.pair), *(getattr(row, key) for key in columns.values())] for row in rows]
    print_table(["Designer : Programmer", *columns], lines)
    say('"At" and "from" give the number of a message. The last three columns count replies.')


def print_ranking(standings: Sequence["Standing"]) -> None:
    """The pairs, best first, and what the data cannot tell."""
    from ..evals.dimensions.ranking import caveat, conclusion

    print_table(
        ("Rank", "Designer : Programmer", "Solved", "95% interval", "Tokens a run"),
        [
            (
                s.places,
                s.name,
                f"{s.solved}/{s.runs}",
                f"{s.low:.0%}-{s.high:.0%}",
                f"{s.tokens:,.0f}",
            )
            for s in standings
        ],
    )
    say(conclusion(standings))
    if warning := caveat(standings):
        say(warning, "yellow")
