"""The Designer's turns as a tester, for a strategy that wants them."""

import json

from ...tools.progress import Progress
from ...tools.tester.asking import reference_prompt
from ...tools.tester.inputs import can_be_compared, has_one_answer, input_space
from ...tools.tester.solutions import code_in
from ...tools.text import clip
from ..turn import Turn
from .strategy import Strategy

# Three tests or more seldom let a wrong program through by chance.
FEW_TESTS = 2
_MOST_REFERENCES, _EXAMPLE = 3, 200
_LATER_TEMPERATURE = 0.9
# Drafts that are written only to be compared with, where no reference passes the tests.
_WITNESS_DRAFTS = 2


def testing_turn(strategy: Strategy, progress: Progress) -> Turn | None:
    """A reference until one passes the tests, a second on a dispute, and then a generator."""
    task, asked, dispute = strategy.run.task, progress.references, progress.dispute(progress.base)
    if not (progress.base and progress.looks_right and can_be_compared(task)):
        return None
    writes_no_code = asked and not _has_written_code(progress)
    if writes_no_code or not has_one_answer(task) or (dispute and dispute.stands):
        return None
    found = progress.comparison(progress.base)
    others = found.references if found else 0
    if len(asked) < _MOST_REFERENCES and others < (2 if dispute else 1):
        temperature = _LATER_TEMPERATURE if asked else None
        prompt = reference_prompt(len(asked))
        return strategy.turn(progress, "reference", prompt, temperature=temperature)
    space = input_space(task)
    # A generator has to keep to the form, and it takes a capable model to add anything to that.
    is_needless = space.can_make and strategy.is_small("designer")
    if progress.inputs is None and others and task.verifies and space.examples and not is_needless:
        turn = strategy.turn(progress, "inputs", "inputs")
        turn.values["example"] = json.dumps(clip(space.examples[0].strip("\n"), _EXAMPLE))
        return turn
    return None


def wants_a_witness(progress: Progress) -> bool:
    """Whether the Designer's references have all failed, so that another draft must stand in."""
    best = progress.best
    found = progress.comparison(best)
    if not (best and found and _has_written_code(progress)) or found.references:
        return False
    return sum(at > best.at for at in progress.drafts) < _WITNESS_DRAFTS


def passes_alone(progress: Progress, missed: Turn | None) -> bool:
    """Whether the best passes only a few tests, and the search for more evidence has failed."""
    best, last = progress.best, progress.last
    found = progress.comparison(best)
    if not best or len(best.result.tests) > FEW_TESTS:
        return False
    if found and found.inputs and found.references:
        return False
    if missed and missed.goal in ("reference", "inputs"):
        return True
    is_cut_short = bool(last and last.purpose == "reference" and last.is_cut_off)
    return bool(found) and (is_cut_short or _has_written_code(progress))


def _has_written_code(progress: Progress) -> bool:
    return any(map(code_in, progress.references))
