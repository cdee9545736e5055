"""Makes a reference tell which way its conditions go."""

import ast
import re

MARK = re.compile(r"\x1e\d+[TF]")
_TELLING = """
_told = set()
def _way(number, holds):
    mark = "\\x1e" + str(number) + ("T" if holds else "F")
    if mark not in _told:
        _told.add(mark)
        print(mark)
    return holds
"""


def marking_its_branches(code: str) -> tuple[str, set[str]]:
    """Code that also prints a mark for each branch that it takes, and the marks of all branches.

    A branch that raises is left out, since an input that takes it gets no answer.
    """
    tree, marks = ast.parse(code), set[str]()
    conditions = [each for each in ast.walk(tree) if isinstance(each, ast.If | ast.IfExp)]
    for number, each in enumerate(conditions):
        if "__name__" not in ast.unparse(each.test):
            each.test = ast.Call(ast.Name("_way"), [ast.Constant(number), each.test], [])
            ways = {"T": each.body, "F": each.orelse}
            marks |= {f"\x1e{number}{way}" for way, body in ways.items() if not _raises(body)}
    return _TELLING + ast.unparse(tree), marks


def _raises(body: list[ast.stmt] | ast.expr) -> bool:
    return isinstance(body, list) and any(isinstance(each, ast.Raise) for each in body)
