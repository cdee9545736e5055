"""The Designer's turns as a tester, for a strategy that wants them."""

import json

from ...tools.progress import Progress
from ...tools.tasks import Case
from ...tools.tester.comparing import can_be_compared
from ...tools.text import clip
from ..turn import Turn
from .strategy import Strategy

_MOST_REFERENCES, _EXAMPLE = 3, 200


def testing_turn(strategy: Strategy, progress: Progress) -> Turn | None:
    """A reference until one passes the tests, then inputs, then a second one on a dispute."""
    task, asked, found = strategy.run.task, progress.references, progress.comparison
    if not progress.looks_right or not can_be_compared(task):
        return None
    if asked and not any("print(" in reply for reply in asked):
        return None  # This Designer does not write Python.
    accepted, may_ask = found.references if found else 0, len(asked) < _MOST_REFERENCES
    if may_ask and accepted < (2 if progress.dispute(progress.base) else 1):
        return strategy.turn(progress, "reference", "reference")
    examples = [t.input for t in task.tests if isinstance(t, Case) and not t.hidden]
    if progress.inputs is None and task.verifies and examples:
        turn = strategy.turn(progress, "inputs", "inputs")
        turn.values["example"] = json.dumps(clip(examples[0].strip("\n"), _EXAMPLE))
        return turn
    return None
