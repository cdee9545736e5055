"""Chooses the next run, and its servers, so that they load as few models as they can."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from .cell import Cell, is_served
from .study import Server

_Group = tuple[str, ...]


@dataclass(eq=False)
class ServerState:
    """What a server offers and is busy with. On a cluster, each `node` has a default server."""

    config: Server
    node: str = ""
    offers: set[str] = field(default_factory=set)
    jobs: list["Assignment"] = field(default_factory=list)
    loaded: list[str] = field(default_factory=list)  # As far as we know; the latest used is last.

    def __str__(self) -> str:
        return f"{self.config} of node {self.node[:8]}" if self.node else str(self.config)

    @property
    def in_use(self) -> list[str]:
        return list(dict.fromkeys(model for job in self.jobs for model in job.shares[self]))

    def takes(self, models: Iterable[str]) -> bool:
        """Whether a run could start here now without evicting a model that another is using."""
        wanted = set(models)
        fits = len(wanted | set(self.in_use)) <= max(self.config.max_loaded, len(self.in_use))
        free = len(self.jobs) < self.config.concurrency
        return wanted <= self.offers and free and (fits or not self.jobs)


@dataclass(frozen=True)
class Assignment:
    """A run, and which of its models each server is to serve."""

    cell: Cell
    shares: Mapping[ServerState, _Group]


class Schedule:
    """Runs wait in groups that need the same models."""

    def __init__(self, cells: Iterable[Cell], servers: Sequence[ServerState]) -> None:
        self._servers = servers
        self._waiting: dict[_Group, deque[Cell]] = {}
        for cell in cells:
            self.add(cell)

    def add(self, cell: Cell) -> None:
        self._waiting.setdefault(_group(cell), deque()).append(cell)

    def assign(self) -> Assignment | None:
        choices = [(group, shares) for group in self._waiting for shares in self._choices(group)]
        if not choices:
            return None
        group, shares = min(choices, key=lambda choice: self._cost(*choice))
        job = Assignment(self._waiting[group].popleft(), shares)
        if not self._waiting[group]:
            del self._waiting[group]
        for server in shares:
            server.jobs.append(job)
            idle = [model for model in server.loaded if model not in server.in_use]
            room = max(server.config.max_loaded, len(server.in_use))
            server.loaded = [*idle, *server.in_use][-room:]
        return job

    def release(self, job: Assignment) -> None:
        for server in job.shares:
            server.jobs.remove(job)

    def stranded(self) -> list[tuple[Cell, str]]:
        """Take out each run that needs a model which no server offers, with that model."""
        offered = {model for server in self._servers for model in server.offers}
        lacking = {g: min(missing) for g in self._waiting if (missing := set(g) - offered)}
        return [(cell, model) for g, model in lacking.items() for cell in self._waiting.pop(g)]

    def _choices(self, group: _Group) -> list[dict[ServerState, _Group]]:
        """Each server that can take the whole run; failing that, one way to spread it."""
        if whole := [{server: group} for server in self._servers if server.takes(group)]:
            return whole
        shares: dict[ServerState, _Group] = {}
        for model in group:
            node = next((server.node for server in shares if server.node), "")
            near = (server for server in self._servers if not node or server.node in ("", node))
            able = [server for server in near if server.takes([*shares.get(server, ()), model])]
            if not able:
                return []
            best = min(able, key=lambda s: (model not in s.loaded, s not in shares, len(s.jobs)))
            shares[best] = (*shares.get(best, ()), model)
        return [shares] if shares else []

    def _cost(self, group: _Group, shares: Mapping[ServerState, _Group]) -> tuple[int, ...]:
        """Loads come first. Then a group that nobody is on, so that servers keep to their own."""
        loads = sum(m not in server.loaded for server, models in shares.items() for m in models)
        alike = {job.cell for s in self._servers for job in s.jobs if _group(job.cell) == group}
        return loads, len(shares), len(alike), sum(len(server.jobs) for server in shares)


def _group(cell: Cell) -> _Group:
    return tuple(sorted({model for model in cell.models.values() if is_served(model)}))
