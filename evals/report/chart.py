"""A chart as data: panels of series over one horizontal scale."""

import math
from collections.abc import Sequence
from typing import NamedTuple

# Middle tones, which show on a light page and on a dark one.
BLUE, ORANGE, GREEN, RED, PURPLE = "#3d7fe6", "#dd7d1a", "#23a068", "#dd4b40", "#9166dc"
PINK, GREY = "#d1559d", "#8b95a3"
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, RED, "#14a5b3", PINK, "#a98a2f", GREY)
DASHES = ("none", "7 4", "1 4", "7 4 1 4")

_MOST_TICKS = 5  # Their labels have to fit a phone.


class Scale(NamedTuple):
    """Of whole numbers, unless it has a `step` between its ticks."""

    low: float
    high: float
    title: str = ""
    form: str = ",.0f"
    step: float = 0
    is_logarithmic: bool = False

    def share(self, value: float) -> float:
        """How far along the value lies, from 0 to 1."""
        bend = math.log if self.is_logarithmic else float
        low, high = bend(self.low), bend(self.high)
        return (bend(max(value, self.low)) - low) / (high - low) if high > low else 0.5

    @property
    def ticks(self) -> list[float]:
        powers = [10**exponent for exponent in range(len(str(int(self.high))) + 1)]
        if self.is_logarithmic:
            inside = [each for each in powers if self.low <= each <= self.high]
            return [*inside[:: len(inside) // (_MOST_TICKS + 1) + 1]]
        steps = (digit * power for power in powers for digit in (1, 2, 5))
        step = self.step or next(s for s in steps if self.high - self.low <= s * _MOST_TICKS)
        return [n * step for n in range(math.ceil(self.low / step), int(self.high / step) + 1)]


class Point(NamedTuple):
    x: float
    y: float | str | None  # A value or the name of a lane. `None` is a gap in a line.
    until: float | None = None  # Makes it a bar.
    note: str = ""
    leads_to: str = ""  # A place among the conversation's messages, such as `m4/echo`.


class Series(NamedTuple):
    """Its points get a `mark` each, or a line through them if it has a `dash`, or both."""

    name: str
    colour: str
    points: Sequence[Point]
    mark: str = ""
    dash: str = ""
    is_stepped: bool = False
    bar_pixels: int = 10


class Panel(NamedTuple):
    series: Sequence[Series]
    y: Scale | None = None  # Without one, it has a lane for each name among its points.
    title: str = ""
    pixels: int = 90


class Chart(NamedTuple):
    title: str
    x: Scale
    panels: Sequence[Panel]
    upright: Series | None = None  # A line across all panels, at each of its points.

    @property
    def legend(self) -> list[Series]:
        drawn = [*(each for panel in self.panels for each in panel.series), self.upright]
        return [*{each.name: each for each in drawn if each and each.name and each.points}.values()]
