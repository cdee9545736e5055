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
    ORANGE,
    RED,
    SERIES,
    SHARE_AXIS,
    Figure,
    axis,
    caption,
    figure,
    label,
)

Entrants = dict[str, list[Row]]

# Characters in a line of a name, on a phone: across a chart, and beside a heat map.
_PAIR_WIDTH, _MODEL_WIDTH = 42, 13
_TEXT_PIXELS = 16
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
        "error_x": {
            "array": [each.high - each.rate for each in standings],
            "arrayminus": [each.rate - each.low for each in standings],
            "color": GREY,
        },
        "mode": "markers",
        "marker": {"color": BLUE, "size": 10},
        "hoverinfo": "x",
    }
    scale = axis("Runs solved, with 95% interval", **SHARE_AXIS)
    return _by_pair([trace], [each.name for each in standings], scale)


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
    scale = {"type": "log", "dtick": 1} if max(most) > _WIDE_SPREAD * min(most) else {"nticks": 6}
    return figure(
        traces,
        320,
        xaxis=axis("Tokens generated in a run", **scale),
        yaxis=axis("Runs solved", **SHARE_AXIS),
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
            "mode": "markers",
            "marker": {"color": colour, "symbol": symbol, "size": 10},
            "hovertemplate": "%{x:.2f}",
        }
        for name, key, colour, symbol in measures
    ]
    scale = axis("Score, or share of messages", range=SHARE_AXIS["range"])
    return _by_pair(traces, list(entrants), scale)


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
            "width": 0.3,
            "name": name,
            "x": [sum(getattr(row, key) or 0 for row in rows) for rows in entrants.values()],
            "marker": {"color": colour},
            "hoverinfo": "x+name",
        }
        for name, key, colour in outcomes
    ]
    shares = axis("The Programmer's replies", tickformat=".0%", range=[0, 1])
    return _by_pair(traces, list(entrants), shares, barmode="stack", barnorm="fraction")


def _by_pair(traces: list[dict[str, Any]], pairs: list[str], x_axis: Any, **layout: Any) -> Figure:
    """A line for each pair, under its name."""
    names, lines = [label(pair, _PAIR_WIDTH) for pair in pairs], list(range(len(pairs)))
    return figure(
        [trace | {"y": lines} for trace in traces],
        70 + len(pairs) * (28 + _pixels(names)),
        xaxis=x_axis | {"dtick": 0.25},
        yaxis=axis(range=[len(pairs) - 0.6, -0.6], tickvals=lines, showticklabels=False),
        annotations=[caption(name, y=line, yshift=8) for line, name in enumerate(names)],
        **layout,
    )


def _pixels(labels: list[str]) -> int:
    """The height of the tallest."""
    return _TEXT_PIXELS * max(each.count("<br>") + 1 for each in labels)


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
    columns = [label(short(name), _MODEL_WIDTH) for name in programmers]
    lines = [label(short(name), _MODEL_WIDTH) for name in designers]
    trace = {
        "type": "heatmap",
        "x": columns,
        "y": lines,
        "z": [[mean(cell) for cell in line] for line in cells],
        "text": [[f"{sum(c)} of {len(c)}" if c else "" for c in line] for line in cells],
        "texttemplate": "%{text}",
        "textfont": {"size": 12},
        "colorscale": [[0, "rgba(139,149,163,0.15)"], [1, "rgba(35,160,104,0.65)"]],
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
        150 + len(lines) * (24 + _pixels(lines)),
        xaxis=axis("Programmer", tickangle="auto", autotickangles=[0, 90], **grid),
        yaxis=axis("Designer", autorange="reversed", **grid),
    )
