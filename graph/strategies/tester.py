"""The Designer's turns as a tester, for a strategy that wants them."""

import json

from ...tools.progress import Progress
from ...tools.tester.inputs import can_be_compared, has_one_answer, input_space
from ...tools.tester.solutions import code_in
from ...tools.text import clip
from ..turn import Turn
from .strategy import Strategy

_MOST_REFERENCES, _EXAMPLE = 3, 200
# At the usual temperature a second reference is often the first again, and counts only once.
_LATER_TEMPERATURE = 0.9


def testing_turn(strategy: Strategy, progress: Progress) -> Turn | None:
    """A reference until one passes the tests, then a generator, then a second one on a dispute."""
    task, asked, dispute = strategy.run.task, progress.references, progress.dispute(progress.base)
    if not (progress.base and progress.looks_right and can_be_compared(task)):
        return None
    writes_no_code = asked and not any(map(code_in, asked))
    if writes_no_code or not has_one_answer(task) or (dispute and dispute.stands):
        return None
    found = progress.comparisons.get(progress.base.at)
    accepted = found.references - found.drafts if found else 0
    if len(asked) < _MOST_REFERENCES and accepted < (2 if dispute else 1):
        temperature = _LATER_TEMPERATURE if asked else None
        return strategy.turn(progress, "reference", "reference", temperature=temperature)
    examples = input_space(task).examples
    if progress.inputs is None and accepted and task.verifies and examples:
        turn = strategy.turn(progress, "inputs", "inputs")
        turn.values["example"] = json.dumps(clip(examples[0].strip("\n"), _EXAMPLE))
        return turn
    return None
