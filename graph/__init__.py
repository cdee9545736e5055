"""The workflow: `graph` as it comes, or `build_graph` for a configured one."""

from .context import Context
from .strategies import Strategy
from .turn import Turn
from .wiring import build_graph

graph = build_graph()

__all__ = ["Context", "Strategy", "Turn", "build_graph", "graph"]
