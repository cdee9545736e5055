"""The score of a contest problem whose tests come in groups."""

from collections.abc import Sequence
from statistics import fmean

from ..results import TestResult
from .task import Group

_AGGREGATES = {"sum": sum, "min": min, "max": max, "avg": fmean}


def group_of(name: str, groups: Sequence[Group]) -> Group | None:
    """The innermost that holds this test or group."""
    around = (each for each in groups if each.name != name and _holds(each.name, name))
    return max(around, key=lambda each: len(each.name), default=None)


def score(groups: Sequence[Group], results: Sequence[TestResult]) -> float | None:
    """That of the first group, which holds the others. None for a task without groups."""

    def outcome(group: Group) -> tuple[bool, float]:
        needed = (test for name in group.requires for test in results if _holds(name, test.name))
        if any(test.verdict != "passed" for test in needed):
            return False, 0
        parts = {
            each.name: outcome(each) for each in groups if group_of(each.name, groups) is group
        }
        for test in (test for test in results if group_of(test.name, groups) is group):
            points = group.case_points if test.score is None else test.score
            is_passed = test.verdict == "passed"
            parts[test.name] = is_passed, points if is_passed else group.failure_points
        counted: list[tuple[bool, float]] = []
        for name in sorted(parts):
            counted.append(parts[name])
            if group.stops and not parts[name][0]:
                break
        passes = [is_passed for is_passed, _ in counted]
        is_accepted = {"all": all(passes), "any": any(passes), "always": True}[group.accepts]
        if not (is_accepted and counted):
            return is_accepted, group.failure_points
        if group.aggregate == "pass-fail":
            return True, group.case_points
        return True, _AGGREGATES[group.aggregate]([points for _, points in counted])

    if not groups:
        return None
    return round(outcome(groups[0])[1], 6) if results else 0


def _holds(folder: str, name: str) -> bool:
    return not folder or name.startswith(f"{folder}/")
