"""Imports run one way: cli, evals, graph, tools, prompts. Exits with 1 if any does not."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = ("cli", "evals", "graph", "tools", "prompts")
# The lowest layer that may use each of these libraries.
LIBRARIES = {"langgraph": "graph", "typer": "cli"}


def imported(file: Path, root: Path) -> Iterator[tuple[int, list[str]]]:
    """Each import's line, and its full dotted name in parts."""
    package = ["pairwatch", *file.relative_to(root).parts[:-1]]
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            base += node.module.split(".") if node.module else []
            yield from ((node.lineno, [*base, alias.name]) for alias in node.names)


def faults(root: Path) -> Iterator[str]:
    """Each import that reaches upwards."""
    for depth, layer in enumerate(LAYERS):
        for file in sorted((root / layer).rglob("*.py")):
            for line, name in imported(file, root):
                owner = "".join(name[1:2]) if name[0] == "pairwatch" else LIBRARIES.get(name[0])
                if owner in LAYERS[:depth]:
                    yield f"{file}:{line}: {layer} may not import {'.'.join(name)}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1] if sys.argv[1:] else "."))) or 0)
