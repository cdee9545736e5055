"""Ranks lines by which of a project's checks run them: the failing ones, and not the others.

gcov counts for a whole process, and loses its counts in a crash. Most test programs make all their
checks in one process and abort at the first that fails, so the sources get probes instead.
"""

import math
import re
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from ..results import CheckResult, Place
from ..runners.diagnostics import place_at
from ..syntax.outline import functions
from ..syntax.tree import parse, spliced, walk
from ..workspace.workspace import Workspace
from .checks import test_code
from .working_copy import WorkingCopy

# It includes nothing, so that the file's own feature macros still come first. A line reports once
# in each step. A step is a statement of a test, the first 300 times that it runs. Steps show among
# the tests' words too, where those go to /dev/pts.
_RUNTIME = r"""#ifndef PAIRWATCH_PROBES
#define PAIRWATCH_PROBES
extern int pw_open(const char *, int, ...) __asm__("open"), pw_pid(void) __asm__("getpid"),
    pw_print(int, const char *, ...) __asm__("dprintf"),
    *pw_errno(void) __asm__("__errno_location");
extern long pw_link(const char *, char *, unsigned long) __asm__("readlink");
extern char *pw_env(const char *) __asm__("getenv");
extern int pw_on_exit(void (*)(int, void *), void *) __asm__("on_exit") __attribute__((weak));
__attribute__((weak)) int pw_step = 1, pw_log = 0;
static void pw_exit(int code, void *none) { pw_print(pw_log, "%d exit %d\n", pw_pid(), code); }
static int pw_probe(int *seen, int is_step, int file, int line) {
    int error = *pw_errno();
    char out[6];
    if (pw_step > 20000 || (is_step ? *seen == 300 : *seen == pw_step)) return 0;
    if (!pw_log && pw_on_exit) pw_on_exit(pw_exit, 0);
    if (!pw_log) pw_log = pw_open(pw_env("PAIRWATCH_TRACE"), 02101, 0600);
    *seen = is_step ? *seen + 1 : pw_step;
    pw_step += is_step;
    if (is_step && pw_link("/proc/self/fd/1", out, 6) == 6 && out[1] == 'd' && out[5] == 'p')
        pw_print(1, "\001%d.%d\002", pw_pid(), pw_step);
    pw_print(pw_log, "%d %d %d %d %d\n", pw_pid(), pw_step, is_step, file, line);
    *pw_errno() = error;
    return 0;
}
#endif
#line 1
"""
_PROBE = "({{ static int pw_seen; pw_probe(&pw_seen, {is_step:d}, {file}, {line}); }})"
_STATEMENTS = ("expression_statement", "return_statement", "break_statement", "continue_statement")
_BLOCKS = ("compound_statement", "case_statement")
_DECISIONS = ("if_statement", "while_statement", "for_statement", "switch_statement")
# What a variable may start as, that can follow a comma. A list, a string or a null pointer cannot.
_VALUES = [
    f"{kind}_expression"
    for kind in ("call", "field", "subscript", "pointer", "cast", "binary", "conditional")
]
_TAKES_NOTHING = re.compile(r"\(\s*(?:void|void\s*\*\*\s*\w+)?\s*\)|^[A-Z_]+\s*\(")
_RECORD = re.compile(rb"^(\d+) (\d+) ([01]) (\d+) (\d+)$", re.MULTILINE)
_MARK = re.compile("\x01(\\d+)\\.(\\d+)\x02")
_EXIT = re.compile(rb"^(\d+) exit (-?\d+)$", re.MULTILINE)
_FAILS = re.compile(
    r"(?<!\b0 )\bfail(?:s|ed|ure)?\b(?!: 0)|^not ok|\.[ch]:\d+.*!=|assert|[✖✗✘]"
    r"|^(?!.*\b(?:ok|pass)).*\b(?:wrong|mismatch|incorrect|(?:un)?expected|error)\b(?! *=)",
    re.IGNORECASE | re.MULTILINE,
)
# A count of the tests that have failed, or make's last word, says nothing of where.
_SUMMARY = re.compile(r"^.*(?:make\S*: |tests? failed|fail\w*: *\d+\b|, \d+ failed).*", re.I | re.M)
_COUNTS_A_FAILURE = re.compile(r"^\+\+\w*(?:fail|err)|^\w*(?:fail|err)\w* ?(?:\+\+|\+= 1)", re.I)
_MOST_LINES = 80

_Line = tuple[int, int]  # A file's place in the list of those with probes, and a line of it.


@dataclass
class _Step:
    """One statement of a test, as it ran once."""

    process: int
    number: int
    at: _Line
    covered: set[_Line]
    fails: bool = False


def covered_suspects(
    copy: WorkingCopy,
    start: Workspace,
    attempt: Workspace,
    result: CheckResult,
    names: Sequence[str],
    tests: Collection[str],
) -> list[Place]:
    """The worst lines of the files `names` by Ochiai's measure. Those in `tests` give the steps."""
    probed = {name: _probed(attempt.text(name), n, name in tests) for n, name in enumerate(names)}
    environment = {"PAIRWATCH_TRACE": "{tmp}/trace"}
    trial = copy.run(start, attempt.with_changes(probed), ["-w"], environment)
    steps = _steps(trace := b"".join(copy.written("^tmp/trace$").values()))
    blamed = {(names.index(each.file), each.line) for each in result.places if each.file in names}
    places = {at: place_at(attempt, names[at[0]], at[1]) for at in {step.at for step in steps}}
    counting = [s for s in steps if (at := places[s.at]) and _COUNTS_A_FAILURE.search(at.code)]
    for step in counting or _failures(steps, trial.run.output, blamed):
        step.fails = True
    last_run = {line: at for at, step in enumerate(steps) for line in step.covered}
    if trial.run.status and not any(step.fails for step in steps):
        steps = _by_exit_code(steps, {int(p): int(code) for p, code in _EXIT.findall(trace)})
    scores = _suspicion(steps)
    worst = sorted(scores, key=lambda line: (-scores[line], -last_run[line], line))[:_MOST_LINES]
    return [*filter(None, (place_at(attempt, names[file], line) for file, line in worst))]


def _suspicion(steps: list[_Step]) -> dict[_Line, float]:
    """A check judges all the calls before it, but the nearest most."""
    # A loop that does the same thing many times clears its lines only once.
    distinct = {(step.at, frozenset(step.covered)) for step in steps}
    runs, blame = Counter(line for _, lines in distinct for line in lines), dict[_Line, float]()
    since: dict[int, tuple[int, set[_Line]]] = {}  # Of each process, back from its next failure.
    for step in reversed(steps):
        if step.fails:
            since[step.process] = 1, set()
        if step.covered and step.process in since:
            distance, seen = since[step.process]
            blame |= {line: blame.get(line, 0) + 1 / distance for line in step.covered - seen}
            seen.update(step.covered)
            since[step.process] = distance + 1, seen
    return {line: weight / math.sqrt(runs[line]) for line, weight in blame.items()}


def _by_exit_code(steps: list[_Step], codes: dict[int, int]) -> list[_Step]:
    """A test program that crashed failed at its last step. One that only said so, at any."""
    lasts = {step.process: step for step in steps}
    if all(codes.get(process) == 0 for process in lasts):  # A script has judged their output.
        codes = dict.fromkeys(lasts, 1)
    for process, last in lasts.items():
        last.fails = codes.get(process) != 0
        if codes.get(process):
            last.covered.update(*(step.covered for step in steps if step.process == process))
    return [step for step in steps if step.fails or not codes.get(step.process)]


def _probed(source: str, file: int, is_test: bool) -> str:
    """Line numbers stay as they are."""
    own = {name for each in test_code(source) for _, name in each.names}
    bodies = sorted(
        (each.body, each.end, each.start, name) for name, each in functions(source).items()
    )
    spans = []
    for node in walk(parse(source), *_STATEMENTS, *_DECISIONS, "init_declarator"):
        start, end = node.start_byte, node.end_byte
        body, last, head, name = (
            bodies[bisect(bodies, (start + 1,)) - 1] if bodies else (0, 0, 0, "")
        )
        if node.has_error or not body <= start < last:
            continue
        is_step = is_test or name in own
        if is_step and name != "main" and not _TAKES_NOTHING.search(source[head:body]):
            continue  # A helper, or a callback, is part of the step that calls it.
        probe = _PROBE.format(is_step=is_step, file=file, line=node.start_point.row + 1)
        if node.type in _STATEMENTS:
            # In braces of its own, a macro that declares a variable would lose it.
            is_body = node.parent and node.parent.type not in _BLOCKS
            spans.append((start, start, f"{{ {probe}; " if is_body else f"{probe}; "))
            spans += [(end, end, " }")] if is_body else []
            continue
        part = node.child_by_field_name("condition") or node.child_by_field_name("value")
        values = ("call_expression",) if is_step else _VALUES
        if part and (node.type in _DECISIONS or (part.type in values and not _is_static(node))):
            spans += [(part.start_byte,) * 2 + (f"({probe}, ",), (part.end_byte,) * 2 + (")",)]
    # At one offset, what closes has to come before what opens.
    spans.sort(key=lambda span: span[2] not in (" }", ")"))
    return _RUNTIME + spliced(source, *spans)


def _is_static(declarator: Node) -> bool:
    siblings = declarator.parent.children if declarator.parent else []
    return any(each.type == "storage_class_specifier" for each in siblings)


def _steps(trace: bytes) -> list[_Step]:
    steps: dict[tuple[int, int], _Step] = {}
    for process, number, is_step, *line in (map(int, each) for each in _RECORD.findall(trace)):
        step = steps.setdefault((process, number), _Step(process, number, (-1, 0), set()))
        if is_step:
            step.at = line[0], line[1]
        else:
            step.covered.add((line[0], line[1]))
    return [*steps.values()]


def _failures(steps: list[_Step], output: str, blamed: set[_Line]) -> list[_Step]:
    """The steps that printed a failure; else those at a line that one names."""
    known = {(step.process, step.number): step for step in steps}
    _, *parts = _MARK.split(output)
    keys = zip(map(int, parts[::3]), map(int, parts[1::3]), strict=True)
    said = zip(keys, parts[2::3], strict=True)
    found = [
        known[key] for key, text in said if key in known and _FAILS.search(_SUMMARY.sub("", text))
    ]
    return found or [*{step.at: step for step in steps if step.at in blamed}.values()]
