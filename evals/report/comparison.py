"""The charts that compare pairs."""

from collections.abc import Sequence
from itertools import cycle, product
from typing import Any

from ..dimensions import Row, Standing
from ..dimensions.row import mean, shortener
from . import chart
from .chart import SHARE_AXIS, Figure, Trace, axis, bars, caption, figure, label, line, marks
from .tables import Comparison

Entrants = dict[str, list[Row]]

# Characters in a line of a name, on a phone: across a chart, and beside a heat map.
_PAIR_WIDTH, _MODEL_WIDTH = 42, 13
_TEXT_PIXELS = 16
# Costs further apart than this need a logarithmic axis, or the cheap pairs vanish.
_WIDE_SPREAD = 20


def charts(compared: Comparison) -> dict[str, Figure]:
    """By the name of its file."""
    made = {"overlap": overlap_beside_copying(compared.entrants)}
    if compared.is_ranked:
        made["ranking"] = intervals(compared.standings)
        made["solved-by-tokens"] = solved_by_tokens(compared.standings)
    if any(row.rounds for row in compared.compared):
        made["compiling"] = compile_shares(compared.entrants)
    return made


def heat_maps(rows: Sequence[Row]) -> dict[str, Figure]:
    """Designer by Programmer, one for each variant: the share of runs solved."""
    known = [row for row in rows if row.solved is not None and row.designer and row.programmer]
    return {
        variant: _heat_map([row for row in known if row.variant == variant])
        for variant in dict.fromkeys(row.variant for row in known)
    }


def intervals(standings: Sequence[Standing]) -> Figure:
    above, below = zip(*((s.high - s.rate, s.rate - s.low) for s in standings), strict=True)
    errors = {"array": above, "arrayminus": below, "color": chart.GREY}
    trace = marks(chart.BLUE, x=[each.rate for each in standings], error_x=errors, hoverinfo="x")
    scale = axis("Runs solved, with 95% interval", **SHARE_AXIS)
    return _by_pair([trace], [each.name for each in standings], scale)


def solved_by_tokens(standings: Sequence[Standing]) -> Figure:
    colours = dict(zip(dict.fromkeys(s.rows[0].pair for s in standings), cycle(chart.SERIES)))
    dashes = dict(zip(dict.fromkeys(s.rows[0].variant for s in standings), cycle(chart.DASHES)))
    traces: list[Trace] = []
    for standing in standings:
        costs = sorted(row.tokens_to_solve or 0 for row in standing.rows if row.solved)
        x = [0, *costs, max(row.tokens for row in standing.rows)]
        y = [count / standing.runs for count in (*range(len(costs) + 1), len(costs))]
        first, hover = standing.rows[0], {"hoverinfo": "x+y+name", "hoverlabel": {"namelength": -1}}
        steps = line(colours[first.pair], dash=dashes[first.variant], name=label(standing.name))
        traces.append(steps | hover | {"x": x, "y": y})
    most = [max(trace["x"]) for trace in traces]
    scale = {"type": "log", "dtick": 1} if max(most) > _WIDE_SPREAD * min(most) else {"nticks": 6}
    spent = axis("Tokens generated in a run", **scale)
    return figure(traces, 320, xaxis=spent, yaxis=axis("Runs solved", **SHARE_AXIS))


def overlap_beside_copying(entrants: Entrants) -> Figure:
    measures = {
        "bleu_across": marks(chart.BLUE, name="BLEU across roles"),
        "rouge_across": marks(chart.BLUE, "circle-open", name="ROUGE-L across roles"),
        "echo_share": marks(chart.RED, "diamond", name="Echo"),
        "repetition_share": marks(chart.ORANGE, "diamond-open", name="Repetition"),
    }
    for key, trace in measures.items():
        trace["x"] = [mean(getattr(row, key) for row in rows) for rows in entrants.values()]
        trace["hovertemplate"] = "%{x:.2f}"
    scale = axis("Score, or share of messages", range=SHARE_AXIS["range"])
    return _by_pair(list(measures.values()), list(entrants), scale)


def compile_shares(entrants: Entrants) -> Figure:
    outcomes = {
        "compiled": bars(chart.GREEN, name="Compiles"),
        "compile_errors": bars(chart.RED, name="Fails to compile"),
        "no_code": bars(chart.GREY, name="No code"),
    }
    for key, trace in outcomes.items():
        counts = [sum(getattr(row, key) or 0 for row in rows) for rows in entrants.values()]
        trace.update(x=counts, width=0.3, hoverinfo="x+name")
    shares = axis("The Programmer's replies", tickformat=".0%", range=[0, 1])
    return _by_pair([*outcomes.values()], [*entrants], shares, barmode="stack", barnorm="fraction")


def _by_pair(traces: list[Trace], pairs: list[str], x_axis: Any, **layout: Any) -> Figure:
    names, lines = [label(pair, _PAIR_WIDTH) for pair in pairs], list(range(len(pairs)))
    return figure(
        [trace | {"y": lines} for trace in traces],
        70 + len(pairs) * (28 + _tallest(names)),
        xaxis=x_axis | {"dtick": 0.25},
        yaxis=axis(range=[len(pairs) - 0.6, -0.6], tickvals=lines, showticklabels=False),
        annotations=[caption(name, y=y, yshift=8) for y, name in enumerate(names)],
        **layout,
    )


def _tallest(labels: list[str]) -> int:
    return _TEXT_PIXELS * max(each.count("<br>") + 1 for each in labels)


def _heat_map(rows: list[Row]) -> Figure:
    short = shortener(rows)
    designers = sorted({row.designer for row in rows})
    programmers = sorted({row.programmer for row in rows})
    solved = {pair: list[bool]() for pair in product(designers, programmers)}
    for row in rows:
        solved[row.designer, row.programmer].append(bool(row.solved))
    cells = [[solved[down, across] for across in programmers] for down in designers]
    columns = [label(short(name), _MODEL_WIDTH) for name in programmers]
    lines = [label(short(name), _MODEL_WIDTH) for name in designers]
    trace: Trace = {
        "type": "heatmap",
        "x": columns,
        "y": lines,
        "z": [[mean(cell) for cell in each] for each in cells],
        "text": [[f"{sum(c)} of {len(c)}" if c else "" for c in each] for each in cells],
        "colorscale": [[0, "rgba(139,149,163,0.15)"], [1, "rgba(35,160,104,0.65)"]],
    }
    trace |= {"zmin": 0, "zmax": 1, "showscale": False, "xgap": 4, "ygap": 4}
    trace |= {"texttemplate": "%{text}", "textfont": {"size": 12}, "hoverinfo": "skip"}
    grid = {"type": "category", "showgrid": False, "ticks": "", "fixedrange": True}
    return figure(
        [trace],
        150 + len(lines) * (24 + _tallest(lines)),
        xaxis=axis("Programmer", tickangle="auto", autotickangles=[0, 90], **grid),
        yaxis=axis("Designer", autorange="reversed", **grid),
    )
