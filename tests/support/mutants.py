"""Makes mutants of the built-in tasks' right solutions: each has one small change.

As a script it checks them all, or those of the tasks named, and prints the unexplained survivors.
"""

import re
import sys
import tomllib
from pathlib import Path

from pairwatch.tools.c import check
from pairwatch.tools.tasks import builtin_tasks, load_task

SOLUTIONS = Path(__file__).parents[1] / "solutions"
SURVIVORS = tomllib.loads((SOLUTIONS / "surviving-mutants.toml").read_text())

_TOKEN = re.compile(r""""(?:\\.|[^"])*"|'(?:\\.|[^'])'|\w+|->|\+\+|--|&&|\|\||[-+<>=!%]=|\S""")
_SWAPS = {
    "<": "<= >", "<=": "< >=", ">": ">= <", ">=": "> <=", "==": "!= <= >=", "!=": "== < >",
    "+": "- *", "-": "+", "*": "+ /", "/": "* %", "%": "/", "+=": "-= =", "-=": "+= =", "%=": "/=",
    "++": "--", "--": "++", "&&": "||", "||": "&&", "else": ";", "tolower": "toupper +",
    "double": "int", "int": "char short", "M_PI": "3.14", "continue": "break",
}  # fmt: skip
# Input is always valid, so what handles bad input cannot be tested.
_UNTESTED = re.compile(r"^#.*|int main|(?<=\)) != \d\) return 1;", re.MULTILINE)


def _replacements(token):
    if token.isdigit():
        return [str(int(token) + step) for step in (1, -1)]
    if token[0] == "'":
        return ["'~'"]
    if token[0] == '"':
        parts = re.finditer(r"%\d+s|%\.\df|%\w+|\w{4,}|\\n|\S", token[1:-1])
        return [token[: p.start() + 1] + _spoilt(p[0]) + token[p.end() + 1 :] for p in parts]
    return _SWAPS.get(token, "").split()


def _spoilt(part):
    """A width or a precision less one, a word less its last letter, or nothing."""
    if part[0] == "%":
        return re.sub(r"\d+", lambda n: str(int(n[0]) - 1), part).replace("%d", "%x")
    return part[:-1] if len(part) > 3 else ""


def mutants(task):
    """Each mutant's source, by a name that gives the line, the column and the change."""
    source = (SOLUTIONS / task / "right.c").read_text()
    masked = _UNTESTED.sub(lambda found: " " * len(found[0]), source)
    changes = [(t, new) for t in _TOKEN.finditer(masked) for new in _replacements(t[0])]
    changes += [(s, ";") for s in re.finditer(r"(?m)(?<=  )(?!return 0)\w[^;{\n]*;$", masked)]
    named = {}
    for old, new in changes:
        lines = source[: old.start()].split("\n")
        name = f"{len(lines)}:{len(lines[-1]) + 1} {old[0]} => {new}"
        if new != old[0]:
            named[name] = f"{source[: old.start()]}{new} {source[old.end() :]}"
    return named


def survives(task, source):
    """Whether it passes every test. A mutant may loop, so it gets the least time there is."""
    return check(source, load_task(task).model_copy(update={"cpu_seconds": 1})).status == "passed"


def explained(task):
    """The mutants that are known to pass, each for a stated reason."""
    return {name for names in SURVIVORS.get(task, {}).values() for name in names}


if __name__ == "__main__":
    unexplained = 0
    for task in sys.argv[1:] or [each.name for each in builtin_tasks()]:
        made = mutants(task)
        alive = [name for name, source in made.items() if survives(task, source)]
        print(f"{task}: {len(alive)} of {len(made)} survive", flush=True)
        for name in (name for name in alive if name not in explained(task)):
            unexplained += 1
            print(f"    {name}", flush=True)
    sys.exit(unexplained > 0)
