"""What every chart shares. A chart is a plotly.js figure, written as plain data."""

import html
import textwrap
from typing import Any

Figure = dict[str, Any]
Trace = dict[str, Any]

# Middle tones, which show on a light page and on a dark one. The style sheet colours the text.
BLUE, ORANGE, GREEN, RED, PURPLE = "#3d7fe6", "#dd7d1a", "#23a068", "#dd4b40", "#9166dc"
PINK, GREY, GRID, CLEAR = "#d1559d", "#8b95a3", "rgba(139,149,163,0.22)", "rgba(0,0,0,0)"
SERIES = (BLUE, ORANGE, GREEN, PURPLE, RED, "#14a5b3", PINK, "#a98a2f", GREY)
SHARE_AXIS = {"range": [-0.04, 1.04], "tickformat": ".0%"}

DASHES = {"solid": "━━", "dash": "╸╸╸", "dot": "····", "dashdot": "╸·╸"}
_GLYPHS = {
    "circle": "●",
    "circle-open": "○",
    "diamond": "◆",
    "diamond-open": "◇",
    "x": "✖",
} | DASHES


def marks(colour: str, symbol: str = "circle", size: int = 10, **trace: Any) -> Trace:
    return {"mode": "markers", "marker": {"color": colour, "symbol": symbol, "size": size}} | trace


def line(
    colour: str, width: float = 2, dash: str = "solid", shape: str = "hv", **trace: Any
) -> Trace:
    look = {"color": colour, "width": width, "dash": dash, "shape": shape}
    return {"mode": "lines", "line": look} | trace


def bars(colour: str, **trace: Any) -> Trace:
    return {"type": "bar", "orientation": "h", "marker": {"color": colour}} | trace


def label(text: str, width: int | None = None, **wrapping: Any) -> str:
    """plotly.js reads tags and links in its labels, so they are escaped. It wraps none itself."""
    lines = textwrap.wrap(text, width, **wrapping) if width else [text]
    return "<br>".join(html.escape(line, quote=False) for line in lines)


def axis(title: str = "", **settings: Any) -> dict[str, Any]:
    style = {"gridcolor": GRID, "zeroline": False, "automargin": True, "ticklabelstandoff": 6}
    named = {"title": {"text": title, "standoff": 10, "font": {"size": 12}}}
    return {**named, **style, "tickangle": 0, **settings}


def caption(text: str, **place: Any) -> dict[str, Any]:
    """Words above a part of a chart: beside it, they would leave a phone no room for the data."""
    corner = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "bottom", "align": "left"}
    return {"text": text, "showarrow": False, **corner, **place}


def figure(traces: list[Trace], pixels: int, **layout: Any) -> Figure:
    style = {
        "height": pixels,
        "margin": {"l": 8, "r": 16, "t": 22, "b": 20},
        "font": {"family": "system-ui, sans-serif", "size": 12},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "showlegend": False,
        "dragmode": False,
        "hovermode": "closest",
        "hoverlabel": {"align": "left"},
    }
    return {"data": traces, "layout": style | layout}


def legend(chart: Figure) -> list[tuple[str, str, str]]:
    """The glyph, colour and name of each named trace. As HTML, a legend fits any width."""
    entries: list[tuple[str, str, str]] = []
    for trace in chart["data"]:
        if "name" in trace:
            look = trace.get("marker") or trace["line"]
            glyph = _GLYPHS.get(look.get("symbol") or look.get("dash"), "■")
            entries.append((glyph, look["color"], html.unescape(trace["name"])))
    return entries
