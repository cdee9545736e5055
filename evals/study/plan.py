"""What a study has left to do, and whether its models are there to do it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from .cell import Cell, is_served
from .folder import Stage, StudyFolder
from .schedule import Station
from .study import Study
from .workers import Availability, Workers


@dataclass(frozen=True)
class Plan:
    """`others` counts the runs in the folder that the study no longer asks for."""

    stages: list[tuple[Cell, Stage]]
    others: int

    def cells(self, *stages: Stage) -> list[Cell]:
        """The cells at these stages; all, if none is named."""
        return [cell for cell, stage in self.stages if stage in stages or not stages]

    @property
    def missing(self) -> list[Cell]:
        """What is still to run."""
        return [cell for cell, stage in self.stages if stage != "done"]


def plan(study: Study, folder: StudyFolder) -> Plan:
    """Reads the folder, and changes nothing."""
    cells = study.cells()
    return Plan([(cell, folder.stage(cell)) for cell in cells], len(folder.others(cells)))


def check_models(
    cells: Sequence[Cell], stations: Sequence[Station], workers: Workers, *, fetch: bool
) -> list[Availability]:
    """Ask after each model wherever it may run, and set what each station offers."""
    names = sorted({m for cell in cells for m in cell.models.values() if isinstance(m, str)})

    def ask(station: Station) -> list[Availability]:
        listed = station.server.models
        wanted = [name for name in names if is_served(name) and (listed is None or name in listed)]
        if wanted and (outage := workers.outage(station)):
            return [Availability(name, str(station), fault=outage) for name in wanted]
        found = [workers.check(name, station, fetch) for name in wanted]
        station.offers = {each.model for each in found if not each.fault}
        return found

    if len(stations) == 1:  # A download in this thread can be interrupted.
        found = ask(stations[0])
    else:
        with ThreadPoolExecutor() as threads:
            found = [each for answers in threads.map(ask, stations) for each in answers]
    # A server that lists no models need not have those that another has.
    excused = {str(each) for each in stations if each.offers and each.server.models is None}
    offered = {model for station in stations for model in station.offers}
    found = [e for e in found if not (e.fault and e.server in excused and e.model in offered)]
    return found + [workers.check(name, None, fetch) for name in names if not is_served(name)]
