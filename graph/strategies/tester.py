"""The Designer's turns as a tester, for a strategy that wants them."""

import json

from ...tools.progress import Progress
from ...tools.tester.asking import reference_prompt
from ...tools.tester.inputs import FEW_TESTS, can_be_compared, has_one_answer, input_space
from ...tools.tester.solutions import code_in
from ...tools.text import clip
from ..turn import Turn
from .strategy import Strategy

_MOST_REFERENCES = _MOST_TRANSLATIONS = _MOST_GENERATORS = 3
_EXAMPLE = 200
_FAITHFUL_TEMPERATURE, _LATER_TEMPERATURE = 0.3, 0.9
# Drafts that are written only to be compared with, where no reference passes the tests.
_WITNESS_DRAFTS = 2


def testing_turn(strategy: Strategy, progress: Progress) -> Turn | None:
    """A reference until one passes the tests, a second on a dispute, and then a generator."""
    task, dispute = strategy.run.task, progress.dispute(progress.base)
    if not (progress.base and progress.looks_right and can_be_compared(task)):
        return None
    if _writes_no_code(progress) or not has_one_answer(task) or (dispute and dispute.stands):
        return None
    found = progress.comparison(progress.base)
    others = found.references if found else 0
    asked = sum(at > (progress.source(progress.base) or 0) for at in progress.references)
    if asked < _MOST_REFERENCES and others < (2 if dispute else 1):
        return _reference_turn(strategy, progress)
    space = input_space(task)
    # A generator has to keep to the form, and it takes a capable model to add anything to that.
    is_needless = space.can_make and strategy.is_small("designer")
    has_inputs = found and found.inputs and not (dispute and dispute.is_variation)
    has_failed = code_in(progress.inputs or "") and not has_inputs
    is_due = progress.uses.get("inputs", 0) < (_MOST_GENERATORS if has_failed else 1)
    if is_due and others and task.verifies and space.examples and not is_needless:
        turn = strategy.turn(progress, "inputs", "inputs")
        turn.values["example"] = json.dumps(clip(space.examples[0].strip("\n"), _EXAMPLE))
        return turn
    return None


def translating_turn(strategy: Strategy, progress: Progress) -> Turn | None:
    """A reference until one passes the tests, and then that reference in C."""
    task, is_a_persons = strategy.run.task, progress.base and progress.base.handed_in
    is_due = progress.rounds and len(progress.sources) < _MOST_TRANSLATIONS and not is_a_persons
    if not (strategy.translates and is_due and strategy.run.target.may_draft):
        return None
    if not (task.verifies and can_be_compared(task) and has_one_answer(task)):
        return None
    if progress.to_translate:
        turn = strategy.turn(progress, "draft", "translate", temperature=_FAITHFUL_TEMPERATURE)
        turn.values["reference"] = progress.to_translate.python.strip()
        return turn
    is_spent = len(progress.references) >= _MOST_REFERENCES or _writes_no_code(progress)
    return None if is_spent else _reference_turn(strategy, progress)


def has_tried_translating(strategy: Strategy, progress: Progress) -> bool:
    """Whether a translation was the way to mend this run's drafts."""
    return strategy.translates and strategy.run.target.may_draft and _has_written_code(progress)


def wants_a_witness(progress: Progress) -> bool:
    """Whether the Designer's references have all failed, so that another draft must stand in."""
    best = progress.best
    found = progress.comparison(best)
    if not (best and found and _has_written_code(progress)) or found.references:
        return False
    return sum(at > best.at for at in progress.drafts) < _WITNESS_DRAFTS


def passes_alone(progress: Progress, missed: Turn | None) -> bool:
    """Whether the best passes only a few tests, and the search for more evidence has failed."""
    best = progress.best
    found = progress.comparison(best)
    if not best or len(best.result.tests) > FEW_TESTS:
        return False
    if found and found.inputs and found.references:
        return False
    if missed and missed.goal in ("reference", "inputs"):
        return True
    return bool(found) and _has_written_code(progress)


def _reference_turn(strategy: Strategy, progress: Progress) -> Turn:
    """A model that can explain an example needs no higher temperature to find another way."""
    asked = len(progress.references)
    if strategy.translates:
        prompt = "reference_explained" if asked % 2 else "reference"
        return strategy.turn(progress, "reference", prompt)
    temperature = _LATER_TEMPERATURE if asked else None
    return strategy.turn(progress, "reference", reference_prompt(asked), temperature=temperature)


def _writes_no_code(progress: Progress) -> bool:
    return bool(progress.references) and not _has_written_code(progress)


def _has_written_code(progress: Progress) -> bool:
    """Or might have, with more room."""
    return progress.has_cut_reference or any(map(code_in, progress.references.values()))
