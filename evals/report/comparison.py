"""The charts that compare pairs."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

from ..dimensions import Row, Standing
from ..dimensions.consistency import mean
from ..dimensions.identity import shortener
from .chart import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    RED,
    SERIES,
    SHARE_AXIS,
    Figure,
    axis,
    figure,
    label,
)

Entrants = dict[str, list[Row]]

_LINE_PIXELS = 30
# Costs further apart than this need a logarithmic axis, or the cheap pairs vanish.
_WIDE_SPREAD = 20


def heat_maps(rows: Sequence[Row]) -> dict[str, Figure]:
    """Designer by Programmer, one for each variant: the share of runs solved."""
    known = [row for row in rows if row.solved is not None and row.designer and row.programmer]
    return {
        variant: _heat_map([row for row in known if row.variant == variant])
        for variant in dict.fromkeys(row.variant for row in known)
    }


def intervals(standings: Sequence[Standing]) -> Figure:
    """Each pair's rate of solving, with its confidence interval."""
    trace = {
        "x": [each.rate for each in standings],
        "y": [label(each.name) for each in standings],
        "error_x": {
            "array": [each.high - each.rate for each in standings],
            "arrayminus": [each.rate - each.low for each in standings],
            "color": GREY,
        },
        "mode": "markers",
        "marker": {"color": BLUE, "size": 10},
        "hoverinfo": "x+y",
    }
    return _by_pair([trace], len(standings), axis("Runs solved, with 95% interval", **SHARE_AXIS))


def solved_by_tokens(standings: Sequence[Standing]) -> Figure:
    """For each pair, the share of its runs solved within a given number of tokens."""
    colours = dict(zip(dict.fromkeys(s.rows[0].pair for s in standings), cycle(SERIES)))
    variants = dict.fromkeys(standing.rows[0].variant for standing in standings)
    dashes = dict(zip(variants, cycle(("solid", "dash", "dot", "dashdot"))))
    traces: list[dict[str, Any]] = []
    for standing in standings:
        costs = sorted(row.tokens_to_solve or 0 for row in standing.rows if row.solved)
        first = standing.rows[0]
        traces.append(
            {
                "name": label(standing.name),
                "x": [0, *costs, max(row.tokens for row in standing.rows)],
                "y": [count / standing.runs for count in (*range(len(costs) + 1), len(costs))],
                "mode": "lines",
                "line": {
                    "shape": "hv",
                    "color": colours[first.pair],
                    "dash": dashes[first.variant],
                },
                "hoverinfo": "x+y+name",
                "hoverlabel": {"namelength": -1},
            }
        )
    most = [max(trace["x"]) for trace in traces]
    scale = {"type": "log", "dtick": 1} if max(most) > _WIDE_SPREAD * min(most) else {}
    return figure(
        traces,
        max(320, 60 + 20 * len(traces)),
        xaxis=axis("Tokens generated in a run", **scale),
        yaxis=axis("Runs solved", **SHARE_AXIS),
        legend={"orientation": "v"},
    )


def overlap_beside_copying(entrants: Entrants) -> Figure:
    """BLEU and ROUGE across the roles, with the share of messages found to be copies."""
    measures = (
        ("BLEU across roles", "bleu_across", BLUE, "circle"),
        ("ROUGE-L across roles", "rouge_across", BLUE, "circle-open"),
        ("Echo", "echo_share", RED, "diamond"),
        ("Repetition", "repetition_share", ORANGE, "diamond-open"),
    )
    traces = [
        {
            "name": name,
            "x": [mean(getattr(row, key) for row in rows) for rows in entrants.values()],
            "y": list(map(label, entrants)),
            "mode": "markers",
            "marker": {"color": colour, "symbol": symbol, "size": 10},
            "hovertemplate": "%{x:.2f}",
        }
        for name, key, colour, symbol in measures
    ]
    scale = axis("Score, or share of messages", range=SHARE_AXIS["range"])
    return _by_pair(traces, len(entrants), scale)


def compile_shares(entrants: Entrants) -> Figure:
    """The Programmer's replies that compile, fail to, or have no code."""
    outcomes = (
        ("Compiles", "compiled", GREEN),
        ("Fails to compile", "compile_errors", RED),
        ("No code", "no_code", GREY),
    )
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": [sum(getattr(row, key) or 0 for row in rows) for rows in entrants.values()],
            "y": list(map(label, entrants)),
            "marker": {"color": colour},
            "hoverinfo": "x+name",
        }
        for name, key, colour in outcomes
    ]
    shares = axis("The Programmer's replies", tickformat=".0%")
    return _by_pair(traces, len(entrants), shares, barmode="stack", barnorm="fraction")


def _by_pair(traces: list[dict[str, Any]], pairs: int, x_axis: Any, **layout: Any) -> Figure:
    names = axis(type="category", range=[pairs - 0.5, -0.5], dtick=1)
    return figure(traces, 90 + _LINE_PIXELS * pairs, xaxis=x_axis, yaxis=names, **layout)


def _heat_map(rows: list[Row]) -> Figure:
    short = shortener(rows)
    designers = sorted({row.designer for row in rows})
    programmers = sorted({row.programmer for row in rows})
    cells = [
        [
            [bool(row.solved) for row in rows if (row.designer, row.programmer) == (down, across)]
            for across in programmers
        ]
        for down in designers
    ]
    trace = {
        "type": "heatmap",
        "x": [label(short(name)) for name in programmers],
        "y": [label(short(name)) for name in designers],
        "z": [[mean(cell) for cell in line] for line in cells],
        "text": [[f"{sum(c)} of {len(c)}" if c else "" for c in line] for line in cells],
        "texttemplate": "%{text}",
        "textfont": {"size": 13, "color": INK},
        "colorscale": [[0, "#eef1f5"], [1, "#5cc48f"]],
        "zmin": 0,
        "zmax": 1,
        "xgap": 4,
        "ygap": 4,
        "showscale": False,
        "hoverinfo": "skip",
    }
    grid = {"type": "category", "showgrid": False, "ticks": "", "fixedrange": True}
    return figure(
        [trace],
        110 + 52 * len(designers),
        xaxis=axis("Programmer", **grid),
        yaxis=axis("Designer", autorange="reversed", **grid),
    )
