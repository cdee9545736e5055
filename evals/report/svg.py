"""Draws a chart, for the page or as a file.

Horizontal places are percentages and all else is in pixels, so that a chart fits any width with
its text and marks at one size.
"""

import textwrap
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import Any

from markupsafe import Markup

from .chart import GREY, Chart, Panel, Point, Scale, Series

_FILE_WIDTH = 650
_LEFT, _RIGHT = 14, 94  # The plot's edges, in percent.
_LINE = 15  # Of text.
_LANE = 24  # Below its name.
_PHONE_CHARACTERS, _CHARACTER_PIXELS, _KEY_PIXELS = 40, 7, 28
_MARKS = {
    "circle": "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
    "dot": "M-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
    "diamond": "M0-5.5 5.5 0 0 5.5-5.5 0z",
    "square": "M-4.5-4.5h9v9h-9z",
    "open-cross": "M-4-4 4 4M-4 4 4-4",
}
_MARKS |= {f"open-{name}": _MARKS[name] for name in ("circle", "diamond")}
_TEXT = {"font_family": "sans-serif", "font_size": 12, "fill": "currentColor"}
_GRID = {"stroke": GREY, "opacity": 0.25}


def svg(chart: Chart, conversation: str = "") -> Markup:
    """Its marks are links if it is given the id of their `conversation` on the page."""
    drawing = _Drawing(chart, conversation)
    size = {"width": "100%", "height": drawing.height}
    return _element("svg", *drawing.parts, role="group", aria_label=chart.title, **size, **_TEXT)


def svg_file(chart: Chart) -> str:
    """With its legend, which on the page is HTML, since that wraps at any width."""
    drawing = _Drawing(chart, "")
    left, top, parts = 0, drawing.height + 4, drawing.parts
    for series in chart.legend:
        width = _KEY_PIXELS + _CHARACTER_PIXELS * (len(series.name) + 1)
        if left and left + width > _FILE_WIDTH:
            left, top = 0, top + _LINE + 3
        parts += [key(series, x=left, y=top), _text(series.name, left + _KEY_PIXELS, top + 11)]
        left += width
    size = {"width": _FILE_WIDTH, "height": top + _LINE + 3}
    size |= {"viewBox": "0 0 {width} {height}".format(**size)}
    title = _element("title", chart.title)
    about = size | _TEXT | {"xmlns": "http://www.w3.org/2000/svg"}
    return _element("svg", title, shapes(), *parts, **about)


def shapes() -> Markup:
    """What every mark refers to. A page needs them once."""
    full, hollow = {"fill": "currentColor"}, {"fill": "none", "stroke": "currentColor"}
    paths = (
        _element("path", id=name, d=path, stroke_width=2, **hollow if "open" in name else full)
        for name, path in _MARKS.items()
    )
    return _element("defs", *paths)


def key(series: Series, **place: Any) -> Markup:
    """What stands for the series in a legend."""
    line = _element("path", d="M1 7h22", **_stroke(series))
    sample = line if series.dash else _mark(series, series.mark or "square", 12, 7)
    return _element("svg", sample, width=24, height=14, **place)


class _Drawing:
    def __init__(self, chart: Chart, conversation: str) -> None:
        self._scale, self._conversation = chart.x, conversation
        self.height, self.parts = 0, list[Markup]()
        for panel in chart.panels:
            self._add(panel)
        if upright := chart.upright:
            for x in (self._x(point.x) for point in upright.points):
                self.parts.append(_element("line", x1=x, x2=x, y2=self.height, **_stroke(upright)))
        self.height += 8
        for tick in chart.x.ticks:
            self.parts.append(_text(f"{tick:{chart.x.form}}", self._x(tick), self.height, "middle"))
        self.parts.append(_text(chart.x.title, "50%", self.height + _LINE + 2, "middle"))
        self.height += _LINE + 8

    def _x(self, value: float) -> str:
        return f"{_LEFT + (_RIGHT - _LEFT) * self._scale.share(value):.4g}%"

    def _add(self, panel: Panel) -> None:
        self._write(panel.title, 0, font_weight="bold")
        top = self.height + 8
        y = self._add_scale(panel.y, panel.pixels) if panel.y else self._add_lanes(panel)
        for x in map(self._x, self._scale.ticks):
            self.parts.append(_element("line", x1=x, x2=x, y1=top, y2=self.height - 12, **_GRID))
        self.parts += [self._line(each, y) for each in panel.series if each.dash]
        self.parts += [
            self._point(each, point, y(point.y))
            for each in panel.series
            for point in each.points
            if point.y is not None and (each.mark or point.until is not None)
        ]

    def _write(self, text: str, x: float | str, **look: Any) -> None:
        """Above what it names: beside it, it would leave a phone no room for the data."""
        for line in textwrap.wrap(text, _PHONE_CHARACTERS):
            self.height += _LINE
            self.parts.append(_text(line, x, self.height - 2, **look))

    def _add_scale(self, scale: Scale, pixels: int) -> Callable[[Any], float]:
        bottom = self.height + 12 + pixels
        self.height = bottom + 12

        def y(value: float) -> float:
            return round(bottom - pixels * scale.share(value), 1)

        for tick in scale.ticks:
            self._rule(y(tick))
            self.parts.append(_text(f"{tick:{scale.form}}", f"{_LEFT - 2}%", y(tick) + 4, "end"))
        return y

    def _add_lanes(self, panel: Panel) -> Callable[[Any], float]:
        middles: dict[object, float] = {}
        for name in dict.fromkeys(point.y for each in panel.series for point in each.points):
            self._write(str(name), f"{_LEFT}%")
            middles[name] = self.height + _LANE // 3
            self._rule(middles[name])
            self.height += _LANE
        return middles.__getitem__

    def _rule(self, y: float) -> None:
        self.parts.append(_element("line", x1=f"{_LEFT}%", x2=f"{_RIGHT}%", y1=y, y2=y, **_GRID))

    def _line(self, series: Series, y: Callable[[Any], float]) -> Markup:
        """A path takes no percentages, so it is drawn at the file's width and then stretched."""
        width = _FILE_WIDTH * (_RIGHT - _LEFT) / 100
        places = [
            (round(width * self._scale.share(each.x), 1), None if each.y is None else y(each.y))
            for each in series.points
        ]
        steps = "".join(_path(places, series.is_stepped))
        path = _element("path", d=steps, vector_effect="non-scaling-stroke", **_stroke(series))
        box = {"x": f"{_LEFT}%", "width": f"{_RIGHT - _LEFT}%", "height": 1, "overflow": "visible"}
        return _element("svg", path, viewBox=f"0 0 {width} 1", preserveAspectRatio="none", **box)

    def _point(self, series: Series, point: Point, y: float) -> Markup:
        x, parts = self._x(point.x), [_element("title", point.note)] if point.note else []
        if point.until is not None:
            look = {"stroke": series.colour, "stroke_width": series.bar_pixels}
            parts.append(_element("line", x1=x, x2=self._x(point.until), y1=y, y2=y, **look))
        if series.mark:
            parts.append(_mark(series, series.mark, x, y))
        if self._conversation and point.leads_to:
            return _element("a", *parts, href=f"#{self._conversation}-{point.leads_to}")
        return _element("g", *parts)


def _path(places: list[tuple[float, float | None]], is_stepped: bool) -> Iterator[str]:
    """A flat stretch needs only its two ends, which keeps a long loop small."""
    stretches = (list(flat) for _, flat in groupby(places, key=lambda place: place[1]))
    ends = [place for flat in stretches for place in flat[:1] + flat[1:][-1:]]
    for (_, before), (x, y) in pairwise([(0, None), *ends]):
        if y is not None:
            step = f"H{x}V{y}" if is_stepped else f"L{x} {y}"
            yield f"M{x} {y}h0" if before is None else step


def _stroke(series: Series) -> dict[str, Any]:
    look = {"stroke": series.colour, "stroke_width": 1.5, "stroke_dasharray": series.dash}
    return look | {"fill": "none", "stroke_linecap": "round", "stroke_linejoin": "round"}


def _mark(series: Series, shape: str, x: float | str, y: float) -> Markup:
    return _element("use", href=f"#{shape}", x=x, y=y, color=series.colour)


def _text(text: str, x: float | str, y: float, anchor: str = "start", **look: Any) -> Markup:
    return _element("text", text, x=x, y=y, text_anchor=anchor, **look)


def _element(tag: str, *children: str, **attributes: Any) -> Markup:
    """Text is escaped, and loses the control codes that XML cannot hold."""
    pairs = (Markup(' {}="{}"').format(k.replace("_", "-"), v) for k, v in attributes.items())
    inside = (
        each if isinstance(each, Markup) else "".join(c if c.isprintable() else "?" for c in each)
        for each in children
    )
    return Markup("<{0}{1}>{2}</{0}>").format(tag, Markup().join(pairs), Markup().join(inside))
