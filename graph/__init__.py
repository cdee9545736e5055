"""The workflow: `graph` as it comes, or `build_graph` for a configured one."""

from .context import Context
from .wiring import build_graph

graph = build_graph()

__all__ = ["Context", "build_graph", "graph"]
