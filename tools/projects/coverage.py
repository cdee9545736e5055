"""Ranks lines by which of a project's checks run them: the failing ones, and not the others."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from ..results import CheckResult, Place
from ..runners.diagnostics import COMPILE_ERROR, place_at
from ..syntax.lexer import tokens
from ..workspace.workspace import Workspace
from .probes import Line, Step, deciding_line, exit_codes, probed, read_steps, users_of
from .suspects import symbols_of
from .working_copy import Trial, WorkingCopy

# How a check says that it has failed: plainly, or else in words that a test's name may have too.
_FAILS = (
    re.compile(r"^\s*not ok\b|\bFAIL|[✖✗✘]|\.[ch]:\d+.*(?:!=|(?i:assert|fail))", re.MULTILINE),
    re.compile(
        r"(?i)\b(?:fail(?:s|ed|ure)?|wrong|mismatch|incorrect|error|not as expected"
        r"|(?<!as )(?:un)?expected)\b(?! *=)"
    ),
)
# A pass, a count of the tests that have failed, and make's last word say nothing of where.
_NO_FAILURE = re.compile(
    r"^(?:\W*(?:ok|pass(?:ed)?|run)\b|make\S*: |.*(?:(?<!not )\b(?:ok|pass(?:ed)?)\W*$"
    r"|(?:tests|(?<![\w:])\d+ test) failed|test failed(?! on| at| in|:)"
    r"|fail\w*: *\d+(?:\s|$)|(?:^|,|\D )\d+ fail)).*",
    re.IGNORECASE | re.MULTILINE,
)
# A line in which a script may name the case that has failed.
_COMPLAINT = re.compile(r"^(?:diff |--- |\+\+\+ |.*(?:fail|differ|not ok|wrong)).*", re.I | re.M)
_COUNTS_A_FAILURE = re.compile(
    r"\+\+\w*(?:fail|err)|\w*(?:fail|err)\w* ?(?:\+\+|\+= 1)|fail(?:ed)? = (?:1|true);", re.I
)
_NEEDS_REAL_STREAMS = re.compile(r"\b(?:freopen|dup2?|f?wprintf)\s*\(")
_MOST_LINES = 160
_TRACE = {"PAIRWATCH_TRACE": "{tmp}/trace"}


def covered_suspects(
    copy: WorkingCopy,
    start: Workspace,
    attempt: Workspace,
    result: CheckResult,
    names: Sequence[str],
    tests: Collection[str],
) -> list[Place]:
    """The worst lines of the files `names`. Those in `tests` give the steps."""
    environment = dict(_TRACE)
    if not any(_NEEDS_REAL_STREAMS.search(attempt.text(name)) for name in {*names, *tests}):
        environment["PAIRWATCH_WORDS"] = "{tmp}/words"

    def run(errors: str = "") -> tuple[Trial, bytes]:
        texts = {
            name: probed(attempt.text(name), at, name in tests, _lines_of(name, errors))
            for at, name in enumerate(names)
        }
        trial = copy.run(start, attempt.with_changes(texts), ["-w"], environment)
        return trial, b"".join(copy.written("^tmp/trace$").values())

    trial, trace = run()
    if not trace and COMPILE_ERROR.search(trial.run.output):  # A macro has misled the parser.
        trial, trace = run(trial.run.output)
    copied = b"".join(copy.written("^tmp/words$").values()).decode(errors="replace")
    steps = read_steps(trace, trial.run.output, copied)
    blamed = {(names.index(each.file), each.line) for each in result.places if each.file in names}
    places = {at: place_at(attempt, names[at[0]], at[1]) for at in {step.at for step in steps}}
    counting = {at for at, place in places.items() if place and _COUNTS_A_FAILURE.match(place.code)}
    codes = exit_codes(trace)
    for step in _failures(steps, counting, blamed, codes):
        step.fails = True
    last_run = {
        line: (at, place) for at, step in enumerate(steps) for line, place in step.covered.items()
    }
    if trial.run.status and not any(step.fails for step in steps):
        complaints = " ".join(_COMPLAINT.findall(_NO_FAILURE.sub("", trial.run.output)))
        named = users_of({*re.findall(r"[\w-]+", complaints)}, trace)
        steps = _by_exit_code(steps, codes, named)
    # A longer line has more that can be wrong.
    texts = [attempt.text(name).split("\n") for name in names]
    scores = {
        (file, line): score * math.sqrt(len(tokens("".join(texts[file][line - 1 : line]))))
        for (file, line), score in _suspicion(steps).items()
        if file < len(names)
    }
    worst = dict[Line, None]()
    ranked = sorted(scores, key=lambda at: (scores[at], last_run[at]), reverse=True)
    for file, line in ranked[:_MOST_LINES]:
        # A line that only failures reach may be right, and be reached by a wrong condition.
        decision = file, deciding_line(attempt.text(names[file]), line) or line
        worst |= dict.fromkeys(at for at in ((file, line), decision) if at in scores)
    found = (place_at(attempt, names[file], line) for file, line in worst)
    return [*filter(None, found)][:_MOST_LINES]


def bypasses(
    copy: WorkingCopy, start: Workspace, attempt: Workspace, change: Place, ran: Sequence[Place]
) -> bool:
    """Whether the tests no longer reach one of the lines that `ran` in the changed function."""
    text = attempt.text(change.file)
    own = next((each for each in symbols_of(change.file, text) if each.holds(change)), None)
    if not (
        lines := {each.line for each in ran if own and own.holds(each) and each.line != change.line}
    ):
        return False
    copy.run(start, attempt.with_changes({change.file: probed(text, 0, False)}), ["-w"], _TRACE)
    steps = read_steps(b"".join(copy.written("^tmp/trace$").values()), "", "")
    return bool(lines - {line for step in steps for _, line in step.covered})


def _suspicion(steps: list[Step]) -> dict[Line, float]:
    """Ochiai's measure, in which a check blames all the calls before it, but the nearest most."""
    # A loop that does the same thing many times clears its lines only once.
    distinct = {(step.at, frozenset(step.covered)) for step in steps}
    runs, blame = Counter(line for _, lines in distinct for line in lines), dict[Line, float]()
    since: dict[int, tuple[int, set[Line]]] = {}  # Of each process, back from its next failure.
    for step in reversed(steps):
        if step.fails:
            since[step.process] = 1, set()
        if step.covered and step.process in since:
            distance, seen = since[step.process]
            blame |= {
                line: blame.get(line, 0) + 1 / distance for line in step.covered.keys() - seen
            }
            seen.update(step.covered)
            since[step.process] = distance + 1, seen
    return {line: weight / math.sqrt(runs[line]) for line, weight in blame.items()}


def _by_exit_code(steps: list[Step], codes: dict[int, int], named: set[int]) -> list[Step]:
    """A program that crashed failed at its last step. Any other, at any, so it is taken whole."""
    lasts = {step.process: step for step in steps}
    for process in (crashed := lasts.keys() - codes.keys()):
        lasts[process].fails = True
    failed = {process for process in lasts if codes.get(process)}
    groups = [each for each in (named - crashed, failed) if each]
    # A script that judges the output may expect some runs to end with an error.
    groups += [{*lasts}] if len(failed) > 1 or not (groups or crashed) else []
    wholes = [Step((-1, 0), -n, {}, fails=True) for n in range(len(groups))]
    for whole, group in zip(wholes, groups, strict=True):
        for step in (each for each in steps if each.process in group):
            whole.covered |= step.covered
    # The steps of the one run that has failed clear nothing.
    return [step for step in steps if failed != {step.process}] + wholes


def _failures(
    steps: list[Step], counting: set[Line], blamed: set[Line], ended: Collection[int]
) -> list[Step]:
    """Those that count a failure or print one; else those at a line that a failure names."""
    # What goes to a file may be a program's ordinary output, in which only plain words count.
    plain = [s for s in steps if _FAILS[0].search(_NO_FAILURE.sub("", s.printed + s.copied))]
    vague = [s for s in steps if _FAILS[1].search(_NO_FAILURE.sub("", s.printed))]
    named = [*{step.at: step for step in steps if step.at in blamed}.values()]
    # A crash's stack names the test's callers too, whose steps ended before it began.
    crashes = [s for s in {s.process: s for s in steps}.values() if s.process not in ended]
    # It may also be of an earlier fault, which only a sanitizer sees.
    named = [step for step in crashes if step.at in blamed] or (named and named + crashes)
    found = [step for step in steps if step.at in counting] + plain or vague or named
    sums_up = steps[-1] if steps and steps[-1].process in ended else None
    return [step for step in found if step is not sums_up] or named or found


def _lines_of(name: str, errors: str) -> list[int]:
    return [*map(int, re.findall(rf"\b{re.escape(PurePosixPath(name).name)}:(\d+):", errors))]
