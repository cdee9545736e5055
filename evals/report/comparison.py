"""The charts that compare pairs."""

from collections.abc import Sequence
from itertools import accumulate, cycle

from ..dimensions import Row, Standing
from ..dimensions.row import mean
from . import chart
from .chart import Chart, Panel, Point, Scale, Series
from .tables import Comparison

Entrants = dict[str, list[Row]]

# Costs further apart than this need a logarithmic axis, or the cheap pairs vanish.
_WIDE_SPREAD = 20
_OVERLAPS = {
    "bleu_across": ("BLEU across roles", chart.BLUE, "circle"),
    "rouge_across": ("ROUGE-L across roles", chart.BLUE, "open-circle"),
    "echo_share": ("Echo", chart.RED, "diamond"),
    "repetition_share": ("Repetition", chart.ORANGE, "open-diamond"),
}
_BUILDS = {
    "compiled": ("Compiles", chart.GREEN),
    "compile_errors": ("Fails to compile", chart.RED),
    "no_code": ("No code", chart.GREY),
}


def charts(compared: Comparison) -> dict[str, Chart]:
    """By the name of its file."""
    made = {"overlap": overlap_beside_copying(compared.entrants)}
    if compared.is_ranked:
        made["ranking"] = intervals(compared.standings)
        made["solved-by-tokens"] = solved_by_tokens(compared.standings)
    if any(row.rounds for row in compared.compared):
        made["compiling"] = compile_shares(compared.entrants)
    return made


def intervals(standings: Sequence[Standing]) -> Chart:
    spans = [Point(each.low, each.name, until=each.high) for each in standings]
    rates = [Point(each.rate, each.name, note=f"{each.rate:.0%}") for each in standings]
    series = [Series("", chart.GREY, spans, bar_pixels=2), Series("", chart.BLUE, rates, "circle")]
    return Chart("Ranking", _shares("Runs solved, with 95% interval"), [Panel(series)])


def solved_by_tokens(standings: Sequence[Standing]) -> Chart:
    colours = dict(zip(dict.fromkeys(s.rows[0].pair for s in standings), cycle(chart.COLOURS)))
    dashes = dict(zip(dict.fromkeys(s.rows[0].variant for s in standings), cycle(chart.DASHES)))
    curves: list[Series] = []
    for each in standings:
        costs = sorted(row.tokens_to_solve or 0 for row in each.rows if row.solved)
        points = [Point(cost, count / each.runs) for count, cost in enumerate([0, *costs])]
        points.append(Point(max(row.tokens for row in each.rows), each.rate))
        colour, dash = colours[each.rows[0].pair], dashes[each.rows[0].variant]
        curves.append(Series(each.name, colour, points, dash=dash, is_stepped=True))
    most = [each.points[-1].x for each in curves]
    is_wide = max(most) > _WIDE_SPREAD * min(most)
    spent = Scale(int(is_wide), max(most), "Tokens generated in a run", is_logarithmic=is_wide)
    return Chart("Solved by tokens", spent, [Panel(curves, _shares(), "Runs solved", 220)])


def overlap_beside_copying(entrants: Entrants) -> Chart:
    series: list[Series] = []
    for key, (name, colour, mark) in _OVERLAPS.items():
        means = {pair: mean(getattr(row, key) for row in rows) for pair, rows in entrants.items()}
        points = [
            Point(x, pair, note=f"{name}: {x:.2f}") for pair, x in means.items() if x is not None
        ]
        series.append(Series(name, colour, points, mark))
    scale = Scale(0, 1, "Score, or share of messages", ".2g", 0.25)
    return Chart("Overlap beside copying", scale, [Panel(series)])


def compile_shares(entrants: Entrants) -> Chart:
    bars = {key: list[Point]() for key in _BUILDS}
    for pair, rows in entrants.items():
        counts = [sum(getattr(row, key) or 0 for row in rows) for key in _BUILDS]
        total = sum(counts) or 1
        for points, count, end in zip(bars.values(), counts, accumulate(counts), strict=True):
            points.append(Point((end - count) / total, pair, end / total, f"{count:,}"))
    series = [Series(name, colour, bars[key]) for key, (name, colour) in _BUILDS.items()]
    return Chart("Compiling", _shares("The Programmer's replies"), [Panel(series)])


def _shares(title: str = "") -> Scale:
    return Scale(0, 1, title, ".0%", 0.25)
