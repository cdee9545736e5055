"""Sets a program that looks right beside the Designer's own solutions."""

from ...tools.tester import comparing
from ..visit import Visit


def compare(visit: Visit) -> None:
    """The outcome is advice: it never fails a program that passes the user's tests."""
    progress, base = visit.progress, visit.progress.base
    assert base and base.program
    task, material = visit.run.tested_task(progress), (progress.references, progress.inputs or "")
    visit.record(comparing.compare(base.at, base.program, task, *material, visit.runner))
