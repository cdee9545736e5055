"""Does a study's work in this process: asks a server what it has, and runs a cell."""

import asyncio
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...graph import build_graph
from ...graph.host import Host
from ...graph.wiring import NO_RECURSION_LIMIT
from ...tools.errors import PairwatchError
from ...tools.models import hub
from ...tools.models.background import run_blocking
from ...tools.models.server import find_server
from ...tools.transcripts.run_folder import RunFolder
from .cell import Cell, is_served
from .schedule import Station
from .study import Server

POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Availability:
    """One model on one server. With neither a digest nor a fault, it has yet to be fetched."""

    model: str
    server: str
    digest: str = ""
    fault: str = ""


@dataclass(frozen=True)
class Workers:
    """`options` are arguments for `build_graph`."""

    options: Mapping[str, Any] = field(default_factory=dict)

    def stations(self, servers: Sequence[Server]) -> list[Station]:
        """The places to which runs can be sent."""
        return [Station(server) for server in servers]

    def compiler(self) -> str:
        """The compiler's version. Raises if it or the sandbox does not work."""
        return self._host(None).toolchain().version

    def outage(self, station: Station) -> str:
        """Why the server cannot be used; empty if it is up."""
        try:
            find_server(station.server.address).models()
        except PairwatchError as error:
            return str(error)
        return ""

    def check(self, model: str, station: Station | None, fetch: bool) -> Availability:
        """Whether the model can be used there. Only with `fetch` is it downloaded."""
        where = str(station or "its own server")
        try:
            server = find_server(station.server.address) if station else None
            tag = hub.tag_for(model.removeprefix("hf:")) if model.startswith("hf:") else None
            if server and tag and not fetch and tag not in server.models():
                return Availability(model, where)
            found = self._host(server and server.url).model("programmer", model)
        except PairwatchError as error:
            return Availability(model, where, fault=str(error))
        return Availability(model, where, found.digest or "unknown")

    def run(
        self, cell: Cell, places: Mapping[str, Station], folder: Path, stop: threading.Event
    ) -> None:
        """Take the run in `folder` to its end, or until `stop` is set."""
        servers = {
            role: find_server(places[model].server.address).url
            for role, model in cell.models.items()
            if is_served(model)
        }
        # A stored task names its players as the process that stored it knew them.
        run = RunFolder(folder)
        run.write_settings(run.read_settings() | cell.stored_task)
        graph = build_graph(**self.options, servers=servers, resume=folder)

        async def until_stopped() -> None:
            config: Any = {"recursion_limit": NO_RECURSION_LIMIT}
            work = asyncio.create_task(graph.ainvoke({}, config, context=cell.context))
            while not work.done() and not stop.is_set():
                await asyncio.wait([work], timeout=POLL_SECONDS)
            work.cancel()
            await work

        run_blocking(until_stopped())

    def _host(self, url: str | None) -> Host:
        keys = ("sandbox", "compiler", "allow_downloads", "allow_api")
        options = {key: self.options[key] for key in keys if key in self.options}
        return Host(servers={"programmer": url} if url else {}, **options)
