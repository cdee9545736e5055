"""A health monitor for conversations between agents."""

from ..findings import Finding, Verdict
from .monitor import Monitor
from .node import monitor_node
from .thresholds import Thresholds

__all__ = ["Finding", "Monitor", "Thresholds", "Verdict", "monitor_node"]
