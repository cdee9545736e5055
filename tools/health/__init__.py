"""A health monitor for conversations between agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..findings import Finding, Verdict
    from .monitor import Monitor
    from .node import monitor_node
    from .thresholds import Thresholds

__all__ = ["Finding", "Monitor", "Thresholds", "Verdict", "monitor_node"]

# Loaded on first use, since commands that only need `findings` pass through this file.
_HOMES = {
    "Finding": ".findings",
    "Monitor": "monitor",
    "Thresholds": "thresholds",
    "Verdict": ".findings",
    "monitor_node": "node",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
