"""Runs a project's tests under the sanitizers, and finds the faults that an edit has brought."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..results import Evidence
from ..runners.diagnostics import is_leak, sanitizer_faults
from ..syntax.lexer import tokens
from ..syntax.outline import functions
from ..workspace.workspace import Workspace, is_c
from .working_copy import Trial, WorkingCopy

# A fault that was there before must not end the tests, or it would hide a new one after it.
_FLAGS = ("-g", "-w", "-fsanitize=address,undefined", "-fsanitize-recover=all")
_FLAGS += ("-fno-omit-frame-pointer",)
_OPTIONS = "log_path={tmp}/sanitizer:halt_on_error=0:exitcode=0:allocator_may_return_null=1"
_POINTER = re.compile(r"\w(?: \*+|\*+ )(\w+)")
_MOVED = re.compile(r"(?:[^=!<>]=|\breturn\b)[^;=]*?(->|\.)?(\w+)\s*;")
_LEAKED = re.compile(r"(\d+) byte\(s\) leaked")
_WRAPPER = re.compile(r"alloc|dup$", re.IGNORECASE)


@dataclass(frozen=True)
class Sanitized:
    trial: Trial
    faults: list[Evidence]
    aborted: bool  # By a fault that no option gets past, such as a wild pointer.
    leaked: int  # Bytes in all.


def run_sanitized(copy: WorkingCopy, start: Workspace, attempt: Workspace) -> Sanitized:
    """In a fresh copy, since every file has to be compiled again."""
    copy.close()
    options = {"ASAN_OPTIONS": _OPTIONS, "UBSAN_OPTIONS": _OPTIONS}
    trial = copy.run(start, attempt, _FLAGS, options)
    reports = [each.decode(errors="replace") for each in copy.written(r"^tmp/sanitizer\.").values()]
    faults = [f for text in (*reports, trial.run.output) for f in sanitizer_faults(text, attempt)]
    copy.close()
    placed, said = [fault for fault in faults if fault.places], "".join(reports)
    return Sanitized(trial, placed, "==ABORTING" in said, sum(map(int, _LEAKED.findall(said))))


def brought(
    before: Sanitized, after: Sanitized, start: Workspace, attempt: Workspace
) -> Iterator[Evidence]:
    """The faults of the attempt that the project did not have."""
    known = set(map(_identity, before.faults))
    changed, frees_less = set[str](), False
    for name in filter(is_c, attempt.changes_since(start)):
        old, new = start.text(name), attempt.text(name)
        bodies = {n: new[each.start : each.end] for n, each in functions(new).items()}
        changed |= {n for n, body in bodies.items() if body not in old}
        frees_less |= _frees(new) < _frees(old)
    # If the tests used to end early, a fault past that point may have been there all along.
    saw_all = bool(before.trial.report.ran) and not before.trial.report.cut_short
    saw_all = (saw_all or not before.trial.run.status) and not before.aborted
    for fault in after.faults:
        is_near = any(each.function in changed for each in fault.places)
        is_tests_own = all(each.file in attempt.locked for each in fault.places)
        is_far = (saw_all and not is_tests_own) or (frees_less and is_leak(fault)) or not changed
        if _identity(fault) not in known and (is_near or is_far):
            yield fault


def doubt_of_a_leak(
    before: Sanitized, after: Sanitized, start: Workspace, attempt: Workspace
) -> str:
    """If the tests leak otherwise than they did, and the edit may have dropped a pointer.

    A leak's stack shows only the allocation, and a failing test may end before it cleans up.
    """
    leaks = [*filter(is_leak, after.faults)]
    if not leaks or after.leaked == before.leaked:
        return ""
    members = set[str]().union(*(_POINTER.findall(text) for _, text in attempt.sources()))
    for name in filter(is_c, attempt.changes_since(start)):
        old_lines, new = {*start.text(name).split("\n")}, attempt.text(name)
        for body in (new[each.start : each.end] for each in functions(new).values()):
            own, added = {"NULL", *_POINTER.findall(body)}, {*body.split("\n")} - old_lines
            moved = (found for line in added for found in _MOVED.findall(line))
            if any(word in (members if is_member else own) for is_member, word in moved):
                return f"the edit moves a pointer, and may have brought this leak. {leaks[0]}"
    return ""


def _identity(fault: Evidence) -> tuple[bool, str, str]:
    """What stays the same when lines move, and when other tests reach it."""
    # Where all memory comes from one wrapper, an old leak would otherwise excuse every new one.
    callers = (each for each in fault.places if not _WRAPPER.search(each.function))
    place = next(callers, fault.places[0])
    return is_leak(fault), place.file, place.code


def _frees(source: str) -> int:
    verbs = ("free", "delete", "destroy", "release", "close", "unref")
    return sum(any(verb in token.lower() for verb in verbs) for token in tokens(source))
