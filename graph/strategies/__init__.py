"""The ways of getting a program, by the name that the setting `protocol` takes."""

from ..run import Run
from . import free, guided, resample
from .strategy import Strategy

STRATEGIES: dict[str, type[Strategy]] = {
    "guided": guided.Guided,
    "resample": resample.Resample,
    "free": free.Free,
}


def strategy_for(run: Run, protocol: str) -> type[Strategy]:
    """What chooses the run's turns."""
    return STRATEGIES[protocol]
