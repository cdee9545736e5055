"""What models write in Python and Monty lacks, put in terms that it has."""

import re
from functools import lru_cache

# Monty has no standard input and no way to exit. A prompt is not part of an answer.
# Models forget their imports. A sorted list is a heap too.
_PRELUDE = """
import math
import random
class _Stdin:
    def readline(self):
        return _pending.pop(0) + "\\n" if _pending else ""
    def readlines(self):
        return [self.readline() for _ in range(len(_pending))]
    def read(self):
        return "".join(self.readlines())
class _Stdout:
    def write(self, text):
        print(text, end="")
    def flush(self):
        pass
class _String:
    def __init__(self):
        self.ascii_lowercase, self.digits = "abcdefghijklmnopqrstuvwxyz", "0123456789"
        self.ascii_uppercase = self.ascii_lowercase.upper()
        self.ascii_letters = self.ascii_lowercase + self.ascii_uppercase
        self.punctuation = "".join(c for c in map(chr, range(33, 127)) if not c.isalnum())
class _Heapq:
    def heapify(self, heap):
        heap.sort()
    def heappush(self, heap, item):
        heap.append(item)
        heap.sort()
    def heappop(self, heap):
        heap.sort()
        return heap.pop(0)
    def nsmallest(self, count, items, key=None):
        return sorted(items, key=key)[: max(count, 0)]
    def nlargest(self, count, items, key=None):
        return sorted(items, key=key, reverse=True)[: max(count, 0)]
class _Operator:
    def itemgetter(self, *keys):
        return lambda item: tuple(item[key] for key in keys) if keys[1:] else item[keys[0]]
def input(prompt=""):
    if not _pending:
        raise EOFError()
    return _pending.pop(0)
def exit(status=0):
    raise SystemExit(str(status or 0))
_stdin, _stdout, quit, EOFError = _Stdin(), _Stdout(), exit, LookupError
"""
_IMPORTABLE = {
    "string": "_String()",
    "heapq": "_Heapq()",
    "operator": "_Operator()",
    "collections.OrderedDict": "dict",
}
_IMPORT = re.compile(r"(?m)(?:^|(?<=[;:]))([ \t]*)(?:from (\w+) )?import (\w[\w, ]*)(?=[;#\r]|$)")
_REWRITES = (
    (r"\bfrom sys import (?:(?:stdin|stdout|exit)\b,? ?)+", "pass"),
    (r", ?file ?= ?(?:sys\.)?stdout\b", ""),
    (r"\b(?:sys\.)?(stdin|stdout)\b(?:\.buffer)?", r"_\1"),
    (r"\bopen\(0\)", "_stdin"),
    (r"\bnext\(_stdin\)", "_stdin.readline()"),
    (r"(\bin\s+|[(*,] ?)_stdin\b(?!\.)", r"\1_stdin.readlines()"),
    (r"\bsys\.setrecursionlimit\b", "str"),
    (r"\bsys\.exit\b", "exit"),
    # It has no `del`, and no built-in methods as values.
    (r"(?m)\bdel ([\w.\[\]]+)\[([^][:\n]+)\] *$", r"\1.pop(\2)"),
    (r"(?m)\bdel ([\w.\[\]]+\[[^][:\n]*:[^][:\n]*\]) *$", r"\1 = []"),
    (r"\bkey ?= ?(\w+\.(?:get|count|index))\b(?!\()", r"key=lambda _each: \1(_each)"),
    (r"\b(key ?= ?|map\(|filter\()str\.(\w+)\b(?!\()", r"\1lambda _each: _each.\2()"),
)


@lru_cache(maxsize=32)  # The same code is run on hundreds of inputs.
def for_monty(code: str) -> str:
    """It reads its input from `_pending`, a list of lines."""
    for pattern, stand_in in _REWRITES:
        code = re.sub(pattern, stand_in, code)
    return _PRELUDE + _IMPORT.sub(_imports, code)


def _imports(found: re.Match[str]) -> str:
    indent, module, names = found.groups()
    return indent + "; ".join(_import(module, each.strip()) for each in names.split(","))


def _import(module: str | None, clause: str) -> str:
    name, _, alias = clause.partition(" as ")
    if module in _IMPORTABLE:
        return f"{alias or name} = {_IMPORTABLE[module]}.{name}"
    if stand_in := _IMPORTABLE.get(f"{module}.{name}" if module else name):
        return f"{alias or name} = {stand_in}"
    return f"from {module} import {clause}" if module else f"import {clause}"
