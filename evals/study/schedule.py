"""Chooses the next run, and its servers, so that they load as few models as they can."""

from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from .cell import Cell, is_served
from .study import Server

_Group = tuple[str, ...]


@dataclass(eq=False)
class Station:
    """A server at work. On a cluster, each `node` has a default server of its own."""

    server: Server
    node: str = ""
    offers: set[str] = field(default_factory=set)
    runs: int = 0
    in_use: Counter[str] = field(default_factory=Counter)
    loaded: list[str] = field(default_factory=list)  # As far as we know; the latest used is last.

    def __str__(self) -> str:
        return f"{self.server} of node {self.node[:8]}" if self.node else str(self.server)

    def takes(self, models: Iterable[str]) -> bool:
        """Whether a run could start here now without evicting a model that another is using."""
        wanted = set(models)
        fits = len(wanted | set(self.in_use)) <= max(self.server.max_loaded, len(self.in_use))
        free = self.runs < self.server.concurrency
        return wanted <= self.offers and free and (fits or not self.runs)


@dataclass(frozen=True)
class Booking:
    """A run, which takes one place on each of its stations."""

    cell: Cell
    shares: Mapping[Station, _Group]

    @property
    def places(self) -> dict[str, Station]:
        """The station of each model."""
        return {model: station for station, models in self.shares.items() for model in models}


class Schedule:
    """Runs wait in groups that need the same models."""

    def __init__(self, cells: Iterable[Cell], stations: Sequence[Station]) -> None:
        self._stations = stations
        self._waiting: dict[_Group, deque[Cell]] = {}
        self._running: Counter[_Group] = Counter()
        for cell in cells:
            self.add(cell)

    def add(self, cell: Cell) -> None:
        """Put a run at the end of its group."""
        self._waiting.setdefault(_group(cell), deque()).append(cell)

    def book(self) -> Booking | None:
        """The run that is cheapest to start now, if any can start."""
        choices = [(group, shares) for group in self._waiting for shares in self._choices(group)]
        if not choices:
            return None
        group, shares = min(choices, key=lambda choice: self._cost(*choice))
        cell = self._waiting[group].popleft()
        if not self._waiting[group]:
            del self._waiting[group]
        self._running[group] += 1
        for station, models in shares.items():
            station.runs += 1
            station.in_use.update(models)
            idle = [model for model in station.loaded if model not in station.in_use]
            room = max(station.server.max_loaded, len(station.in_use))
            station.loaded = [*idle, *station.in_use][-room:]
        return Booking(cell, shares)

    def release(self, booking: Booking) -> None:
        """Free the places of a run that has ended."""
        self._running[_group(booking.cell)] -= 1
        for station, models in booking.shares.items():
            station.runs -= 1
            station.in_use -= Counter(models)

    def stranded(self) -> list[tuple[Cell, str]]:
        """Take out each run that needs a model which no station offers, with that model."""
        offered = {model for station in self._stations for model in station.offers}
        lacking = {g: min(missing) for g in self._waiting if (missing := set(g) - offered)}
        return [(cell, model) for g, model in lacking.items() for cell in self._waiting.pop(g)]

    def _choices(self, group: _Group) -> list[dict[Station, _Group]]:
        """Each station that can take the whole run; failing that, one way to spread it."""
        if whole := [{station: group} for station in self._stations if station.takes(group)]:
            return whole
        shares: dict[Station, _Group] = {}
        for model in group:
            node = next((station.node for station in shares if station.node), "")
            able = [
                station
                for station in self._stations
                if station.takes([*shares.get(station, ()), model])
                and (not node or station.node in ("", node))
            ]
            if not able:
                return []
            best = min(able, key=lambda s: (model not in s.loaded, s not in shares, s.runs))
            shares[best] = (*shares.get(best, ()), model)
        return [shares] if shares else []

    def _cost(self, group: _Group, shares: Mapping[Station, _Group]) -> tuple[int, ...]:
        """Loads come first. Then a group that nobody is on, so that servers keep to their own."""
        loads = sum(m not in station.loaded for station, models in shares.items() for m in models)
        return loads, len(shares), self._running[group], sum(station.runs for station in shares)


def _group(cell: Cell) -> _Group:
    return tuple(sorted({model for model in cell.models.values() if is_served(model)}))
