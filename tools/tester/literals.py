"""Makes a reference read its input, where it only calls itself on the example's values."""

import ast
from itertools import count

_READING = (
    "import sys\n_lines = sys.stdin.read().splitlines()\n_values = ' '.join(_lines).split()\n"
)


def reading_its_input(code: str, example: str) -> str:
    """Empty unless all of the example stands as literals, outside any function and any list."""
    reader = _Reader(example)
    try:
        changed = ast.unparse(reader.visit(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ""
    return "" if reader.unread or not example.strip() else _READING + changed


class _Reader(ast.NodeTransformer):
    def __init__(self, example: str) -> None:
        self._lines, places = example.splitlines(), count()
        self._values = example.split()
        self._places = [{next(places) for _ in line.split()} for line in self._lines]
        self.unread = set(range(len(self._values)))

    def visit(self, node: ast.AST) -> ast.AST:
        # Another input would have a list of another length.
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.List):
            return node
        read = isinstance(node, ast.Constant | ast.UnaryOp) and self._read(node)
        return ast.parse(read, mode="eval").body if read else self.generic_visit(node)

    def _read(self, node: ast.expr) -> str:
        """The code that reads what the literal stands for. Equal values are taken in order."""
        value = node.value if isinstance(node, ast.Constant) else None
        text = value if isinstance(value, str) else ast.unparse(node)
        for number, (line, places) in enumerate(zip(self._lines, self._places, strict=True)):
            if value == line and places and places <= self.unread:
                self.unread -= places
                return f"_lines[{number}]"
        for at in sorted(self.unread):
            if self._values[at] == text:
                self.unread.remove(at)
                kind = "str" if isinstance(value, str) else "float" if "." in text else "int"
                return f"{kind}(_values[{at}])"
        return ""
