"""What every chart shares. A chart is a plotly.js figure, written as plain data."""

import html
from typing import Any

Figure = dict[str, Any]

BLUE, ORANGE, GREEN, RED, PURPLE = "#2563c9", "#d9730d", "#1a8754", "#c9352b", "#7c4dcc"
PINK, INK, GREY, GRID = "#c2418c", "#1c2430", "#9aa3af", "#e9ecf0"
SERIES = (BLUE, ORANGE, GREEN, PURPLE, RED, "#0e9aa7", PINK, "#8a6d1f", "#5b6573")
SHARE_AXIS = {"range": [-0.04, 1.04], "tickformat": ".0%"}


def label(text: str) -> str:
    """plotly.js reads tags and links in its labels, so they are escaped."""
    return html.escape(text, quote=False)


def axis(title: str = "", **settings: Any) -> dict[str, Any]:
    """An axis in the report's style."""
    style = {"gridcolor": GRID, "zeroline": False, "automargin": True, "ticklabelstandoff": 6}
    return {"title": {"text": title, "standoff": 10, "font": {"size": 12}}, **style, **settings}


def figure(traces: list[dict[str, Any]], height: int, **layout: Any) -> Figure:
    """A chart in the report's style; `height` is in pixels."""
    style = {
        "height": height,
        "margin": {"l": 20, "r": 20, "t": 34, "b": 20},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "hovermode": "closest",
        "hoverlabel": {"align": "left"},
    }
    return {"data": traces, "layout": style | layout}
