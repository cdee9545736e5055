"""Draws one of the page's charts with Matplotlib. plotly's own export needs a browser."""

import html
import io
import re
import warnings
from typing import Any

import matplotlib
import matplotlib.figure
import numpy
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from .chart import Figure, Trace

_MARKERS = {"circle": "o", "diamond": "D", "square": "s", "x": "X"}
_DASHES = {"solid": "-", "dash": "--", "dot": ":", "dashdot": "-."}
_STYLE: Any = {
    "text.parse_math": False,  # A name may hold dollar signs.
    "svg.fonttype": "none",  # Text stays text.
    "svg.hashsalt": "pairwatch",  # The same data gives the same file.
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_INCHES_WIDE, _PIXELS_AN_INCH = 6.5, 100
_LEGEND_CHARACTERS, _KEY_CHARACTERS = 100, 9  # In a line of the legend, and in an entry's mark.


def svg(chart: Figure) -> str:
    layout, text = chart["layout"], io.StringIO()
    # The panels are numbered from the bottom.
    names = [key for key in reversed(layout) if key.startswith("yaxis")] or ["yaxis"]
    y_axes = [layout.get(name, {}) for name in names]
    heights = [top - bottom for bottom, top in (each.get("domain", (0, 1)) for each in y_axes)]
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The viewer's fonts will draw it.
        size = _INCHES_WIDE, layout["height"] / _PIXELS_AN_INCH + 0.6
        page = matplotlib.figure.Figure(size, layout="constrained")
        panels = page.subplots(len(names), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
        legend: dict[str, Any] = {}
        for name, panel, y_axis in zip(names, panels, y_axes, strict=True):
            traces = [t for t in chart["data"] if t.get("yaxis", "y") == name.replace("axis", "")]
            for trace in _stacked(traces) if layout.get("barmode") == "stack" else traces:
                drawn = _draw(panel, trace)
                legend |= {_plain(trace["name"]): drawn} if "name" in trace else {}
            _scale(panel, "y", y_axis)
            for shape in layout.get("shapes", ()):
                panel.axvline(shape["x0"], color=shape["line"]["color"], linestyle=":")
        _scale(panels[-1], "x", layout["xaxis"])
        # A caption names a panel, or else a line of the only one.
        captions = [_plain(each["text"]) for each in layout.get("annotations", ())]
        if "tickvals" in y_axes[0]:
            panels[0].set_yticks(y_axes[0]["tickvals"], captions)
        elif captions:
            for panel, caption in zip(panels, reversed(captions), strict=True):
                panel.set_title(caption, loc="left")
        if legend:
            columns = max(_LEGEND_CHARACTERS // (max(map(len, legend)) + _KEY_CHARACTERS), 1)
            page.legend(
                legend.values(), legend, loc="outside lower left", ncols=columns, frameon=False
            )
        page.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()


def _draw(panel: Axes, trace: Trace) -> Any:
    x, y = trace["x"], trace.get("y", trace["x"])
    if trace.get("type") == "heatmap":
        panel.imshow(
            numpy.array(trace["z"], float), cmap="Greens", vmin=-0.1, vmax=1.6, aspect="auto"
        )
        panel.set_xticks(range(len(x)), list(map(_plain, x)))
        panel.set_yticks(range(len(y)), list(map(_plain, y)))
        for (down, across), words in numpy.ndenumerate(trace["text"]):
            panel.text(across, down, str(words), ha="center", va="center")
        return None
    look = trace.get("marker") or trace["line"]
    if trace.get("type") == "bar":
        return panel.barh(y, x, trace["width"], trace.get("base"), color=look["color"])
    if errors := trace.get("error_x"):
        reach = numpy.clip([errors["arrayminus"], errors["array"]], 0, None)
        panel.errorbar(x, y, xerr=reach, fmt="none", ecolor=errors["color"], capsize=3)
    symbol, _, hollow = look.get("symbol", "circle").partition("-")
    [drawn] = panel.plot(
        numpy.array(x, float),
        y if y and isinstance(y[0], str) else numpy.array(y, float),
        color=look["color"],
        marker=_MARKERS[symbol] if "markers" in trace["mode"] else "",
        markersize=look.get("size", 5) * 0.6,
        fillstyle="none" if hollow else "full",
        linestyle=_DASHES[look["dash"]] if "lines" in trace["mode"] else "",
        linewidth=look.get("width", 1) * 0.7,
        drawstyle="steps-post" if look.get("shape") == "hv" else "default",
    )
    return drawn


def _stacked(traces: list[Trace]) -> list[Trace]:
    """Each bar as its share of the line, after those before it."""
    counts = numpy.array([trace["x"] for trace in traces], float)
    shares = counts / counts.sum(axis=0).clip(1)
    bases = shares.cumsum(axis=0) - shares
    return [t | {"x": x, "base": base} for t, x, base in zip(traces, shares, bases, strict=True)]


def _scale(panel: Axes, side: str, axis: dict[str, Any]) -> None:
    own = panel.xaxis if side == "x" else panel.yaxis
    own.set_label_text(axis.get("title", {}).get("text", ""))
    if axis.get("type") == "log":
        panel.set(**{f"{side}scale": "log"})
        own.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    elif axis.get("tickformat") == ".0%":
        own.set_major_formatter(PercentFormatter(1, decimals=0))
    elif axis.get("type") != "category" and axis.get("dtick", 1) >= 1:
        own.set_major_locator(MaxNLocator("auto", integer=True))
    if "range" in axis:
        panel.set(**{f"{side}lim": axis["range"]})


def _plain(label: str) -> str:
    """A label of plotly's as text, without the control codes that XML cannot hold."""
    text = html.unescape(re.sub("</?b>", "", label).replace("<br>", "\n"))
    return "".join(each if each.isprintable() or each == "\n" else "?" for each in text)
