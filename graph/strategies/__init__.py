"""The ways of getting a program, by the name that the setting `protocol` takes."""

from ...tools.errors import InputError
from ..run import Run
from . import free, guided, project, resample
from .strategy import Strategy

STRATEGIES: dict[str, type[Strategy]] = {
    "guided": guided.Guided,
    "resample": resample.Resample,
    "free": free.Free,
}
_FOR_PROJECTS: dict[str, type[Strategy]] = {
    "guided": project.GuidedProject,
    "resample": project.ResampledProject,
}


def project_strategy(protocol: str) -> type[Strategy]:
    """The protocol's form for a project."""
    if protocol not in _FOR_PROJECTS:
        raise InputError(f"A project needs the protocol {' or '.join(_FOR_PROJECTS)}.")
    return _FOR_PROJECTS[protocol]


def strategy_for(run: Run, protocol: str) -> type[Strategy]:
    """What chooses the run's turns."""
    return project_strategy(protocol) if run.baseline else STRATEGIES[protocol]
