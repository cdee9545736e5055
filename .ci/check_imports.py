"""Imports run one way and form no circle, and no two classes share a name. Else exits with 1."""

import ast
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

LAYERS = ("cli", "evals", "graph", "tools", "prompts")
# The lowest layer that may use each of these libraries.
LIBRARIES = {"langgraph": "graph", "typer": "cli"}


def nodes(file: Path) -> Iterator[ast.AST]:
    """All of a file's syntax, so also what stands in a function or under TYPE_CHECKING."""
    return ast.walk(ast.parse(file.read_text(encoding="utf-8")))


def imported(file: Path, root: Path) -> Iterator[tuple[int, list[str]]]:
    """Each import's line, and its full dotted name in parts."""
    package = ["pairwatch", *file.relative_to(root).parts[:-1]]
    for node in nodes(file):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            base += node.module.split(".") if node.module else []
            yield from ((node.lineno, [*base, alias.name]) for alias in node.names)


def upward_imports(files: list[Path], root: Path) -> Iterator[str]:
    """Each import that reaches into a higher layer."""
    for file in files:
        layer = file.relative_to(root).parts[0]
        for line, name in imported(file, root):
            owner = "".join(name[1:2]) if name[0] == "pairwatch" else LIBRARIES.get(name[0])
            if owner in LAYERS[: LAYERS.index(layer)]:
                yield f"{file}:{line}: {layer} may not import {'.'.join(name)}"


def circles(files: list[Path], root: Path) -> Iterator[str]:
    """Each circle of modules that import one another."""
    modules: dict[tuple[str, ...], Path] = {}
    for file in files:
        path = file.parent if file.stem == "__init__" else file.with_suffix("")
        modules[("pairwatch", *path.relative_to(root).parts)] = file
    needs: dict[Path, set[Path]] = {file: set() for file in files}
    for file in files:
        for _, name in imported(file, root):
            # The last part is a module, or a name in one.
            if module := modules.get(tuple(name)) or modules.get(tuple(name[:-1])):
                needs[file].add(module)
    while True:
        try:
            TopologicalSorter({file: sorted(needs[file]) for file in files}).prepare()
            return
        except CycleError as error:
            circle = error.args[1][::-1]
            yield "an import circle: " + " -> ".join(map(str, circle))
            needs[circle[0]].remove(circle[1])


def doubled_classes(files: list[Path]) -> Iterator[str]:
    """Each class name that is defined more than once."""
    places: dict[str, list[str]] = {}
    for file in files:
        for node in nodes(file):
            if isinstance(node, ast.ClassDef):
                places.setdefault(node.name, []).append(f"{file}:{node.lineno}")
    for name, found in places.items():
        if len(found) > 1:
            yield f"{len(found)} classes are named {name}: {', '.join(found)}"


def faults(root: Path) -> list[str]:
    """All that is wrong with the source under `root`."""
    files = [file for layer in LAYERS for file in sorted((root / layer).rglob("*.py"))]
    return [*upward_imports(files, root), *circles(files, root), *doubled_classes(files)]


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1] if sys.argv[1:] else "."))) or 0)
