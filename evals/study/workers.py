"""Does a study's work in this process: asks a server what it has, and runs a cell."""

import asyncio
import threading
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from ...graph import build_graph
from ...graph.host import Host
from ...graph.wiring import NO_RECURSION_LIMIT
from ...tools.errors import PairwatchError
from ...tools.models import hub
from ...tools.models.background import run_blocking
from ...tools.models.server import find_server
from ...tools.transcripts.run_folder import RunFolder
from .cell import Cell, is_served
from .schedule import Assignment, ServerState
from .study import Server
from .variants import among

POLL_SECONDS = 0.2


class Availability(NamedTuple):
    model: str
    server: str
    state: str = "unusable"  # Or the start of its digest.
    fault: str = ""


@dataclass(frozen=True)
class Workers:
    options: Mapping[str, Any]  # For `build_graph`.

    def states(self, servers: Sequence[Server]) -> list[ServerState]:
        return [ServerState(server) for server in servers]

    def compilers(self, cells: Iterable[Cell]) -> str:
        """Their versions. Raises if one of them, or a sandbox, does not work."""
        wanted = {str(cell.options): cell.options for cell in cells}.values()
        return ", ".join(sorted({self.compiler(options) for options in wanted}))

    def compiler(self, options: Mapping[str, str]) -> str:
        return self._host(None, options).toolchain().version

    def outage(self, server: ServerState) -> str:
        """Why the server cannot be used; empty if it is up."""
        try:
            find_server(server.config.address).models()
        except PairwatchError as error:
            return str(error)
        return ""

    def check_models(
        self, cells: Iterable[Cell], servers: Sequence[ServerState], *, fetch: bool
    ) -> list[Availability]:
        """Ask after each model wherever it may run, and set what each server offers."""
        names = sorted({m for cell in cells for m in cell.models.values() if isinstance(m, str)})

        def ask(server: ServerState) -> list[Availability]:
            listed = server.config.models
            wanted = [m for m in names if is_served(m) and (listed is None or m in listed)]
            if wanted and (outage := self.outage(server)):
                return [Availability(name, str(server), fault=outage) for name in wanted]
            found = [self.check(name, server, fetch) for name in wanted]
            server.offers = {each.model for each in found if not each.fault}
            return found

        with ThreadPoolExecutor() as threads:  # Only this thread's download can be interrupted.
            found = [*chain(*(threads.map if servers[1:] else map)(ask, servers))]
        # A server that lists no models need not have those that another has.
        excused = {str(each) for each in servers if each.offers and each.config.models is None}
        offered = {model for server in servers for model in server.offers}
        found = [e for e in found if not (e.fault and e.server in excused and e.model in offered)]
        return found + [self.check(name, None, fetch) for name in names if not is_served(name)]

    def check(self, model: str, server: ServerState | None, fetch: bool) -> Availability:
        where = str(server or "its own server")
        try:
            ollama = find_server(server.config.address) if server else None
            tag = hub.tag_for(model.removeprefix("hf:")) if model.startswith("hf:") else None
            if ollama and tag and not fetch and tag not in ollama.models():
                return Availability(model, where, "to be fetched")
            found = self._host(ollama and ollama.url, {}).model("programmer", model)
        except PairwatchError as error:
            return Availability(model, where, fault=str(error))
        return Availability(model, where, found.digest[:12] or "unknown")

    def run(self, job: Assignment, folder: Path, stop: threading.Event) -> None:
        cell, urls = job.cell, {}
        for server, models in job.shares.items():
            urls |= {model: find_server(server.config.address).url for model in models}
        servers = {role: urls[model] for role, model in cell.models.items() if is_served(model)}
        # A stored task names its players as the process that stored it knew them.
        run = RunFolder(folder)
        run.write_settings(run.read_settings() | cell.stored_task)
        graph = build_graph(**self._options(cell.options), servers=servers, resume=folder)

        async def until_stopped() -> None:
            config: Any = {"recursion_limit": NO_RECURSION_LIMIT}
            work = asyncio.create_task(graph.ainvoke({}, config, context=cell.context.whole()))
            while not work.done() and not stop.is_set():
                await asyncio.wait([work], timeout=POLL_SECONDS)
            work.cancel()
            await work

        run_blocking(until_stopped())

    def _options(self, own: Mapping[str, str]) -> dict[str, Any]:
        """The caller's outrank a study's `own`."""
        return {**own, **{key: value for key, value in self.options.items() if value is not None}}

    def _host(self, url: str | None, own: Mapping[str, str]) -> Host:
        options = among(self._options(own), ("sandbox", "compiler", "allow_downloads", "allow_api"))
        return Host(servers={"programmer": url} if url else {}, **options)
