"""Runs programs and independent solutions on many inputs, and finds where they part."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from ..runners.runner import Runner
from ..tasks.task import Task
from ..text import clip
from ..transcripts.events import Comparison, Dispute
from .inputs import FEW_TESTS, InputSpace, has_one_answer, input_space, likely_inputs
from .solutions import Sandboxes, Solution, decimal_places, fingerprint, groups

# Inputs from the examples' form, without and with a solution to compare; and from a generator.
_MADE_ALONE, _MADE, _GENERATED = 40, 200, 200
_SHRINKING_TRIES = 120
_FEW_INPUTS, _ENOUGH_ANSWERS = 4, 20
# A program that cuts a number short, where it should round, is off on nearly half.
_ROUNDING_INPUTS, _ROUNDING_SHARE = 150, 0.2
_KEPT_INPUT, _KEPT_OUTPUT = 2000, 400  # Characters, in a dispute.
# Where no limit is stated, only on an input as small as this is a timeout a fault.
_SMALL_INPUT = re.compile(r"(?:\S{1,3}(?:\s+|$)){0,12}")


@dataclass(frozen=True)
class Material:
    """The Designer's replies, and the inputs that have broken a program of this run before."""

    references: Sequence[str] = ()
    generator: str = ""
    failing: Sequence[str] = ()
    sources: Mapping[int, str] = field(default_factory=dict)  # The reference that each translates.


def compare(
    programs: Mapping[int, str],
    witnesses: Mapping[int, Sequence[str]],
    material: Material,
    task: Task,
    runner: Runner,
) -> list[Comparison]:
    """Each program by its message, beside the references and its `witnesses`: other drafts."""
    space, found = input_space(task), list[Comparison]()
    with Sandboxes(task, runner) as sandboxes:
        is_alone = not sandboxes.references(material.references) and not any(witnesses.values())
        generated = sandboxes.generated(material.generator, _GENERATED)
        made = space.made(_MADE_ALONE if is_alone else _MADE)
        made += [] if is_alone else likely_inputs(task, _MADE // 4)
        fresh = sorted([*filter(None, map(space.admitted, generated)), *made], key=len)
        failing = filter(None, map(space.admitted, material.failing))
        further = (each for each in (*failing, *fresh) if not space.is_example(each))
        inputs = [*dict.fromkeys(further if task.verifies else space.examples)]
        needed = _answers_needed(inputs, space)
        for at, source in programs.items():
            original = material.sources.get(at, "")
            references = sandboxes.references(material.references, original)
            references = _answering(references, inputs, needed)
            others = {fingerprint(each): each for each in witnesses[at] if has_one_answer(task)}
            others.pop(fingerprint(source), None)
            drafts = _answering([*map(sandboxes.program, others.values())], inputs, needed)
            trial = _Trial(task, space, sandboxes.program(source), references, drafts)
            # What a program translates may speak against it, but not for it.
            beside = replace(trial, references=sandboxes.references([original]), drafts=[])
            if beside.references and beside.comparison(at, inputs).dispute:
                trial = replace(trial, references=[*references, *beside.references])
            trial = replace(trial, exactly=trial.rounds_otherwise(inputs))
            found.append(trial.with_variations(trial.comparison(at, inputs), len(inputs)))
    return found


def _answers_needed(inputs: Sequence[str], space: InputSpace) -> int:
    """Half of the inputs that are surely valid, up to enough; or else one of any."""
    sure = [*islice(filter(space.is_sure, inputs), 2 * _ENOUGH_ANSWERS)]
    return len(sure) // 2 or min(len(inputs), 1)


def _answering(solutions: list[Solution], inputs: Sequence[str], needed: int) -> list[Solution]:
    """One that fails on nearly every valid input would never differ, and so would seem to agree."""

    def answers(solution: Solution) -> int:
        return len([*islice((text for text in inputs if solution(text).output), needed)])

    return [each for each in solutions if answers(each) == needed]


@dataclass(frozen=True)
class _Trial:
    task: Task
    space: InputSpace
    program: Solution
    references: list[Solution]
    drafts: list[Solution]
    exactly: bool = False  # Else decimals may be a last digit apart.

    @property
    def others(self) -> list[Solution]:
        return [*self.references, *self.drafts]

    def rounds_otherwise(self, inputs: Sequence[str]) -> bool:
        """Whether its last digits differ from the others' too often for an accident of floats."""
        others, near, apart = self.others, 0, 0
        for text in inputs[:_ROUNDING_INPUTS] if others and decimal_places(self.task) else ():
            own = self.program(text).output
            theirs = [output for each in others if (output := each(text).output)]
            if own and theirs and not any(self._differs(own, each) for each in theirs):
                near += 1
                apart += all(groups(self.task, [own, each], exactly=True)[1:] for each in theirs)
        return apart > max(near * _ROUNDING_SHARE, 2)

    def comparison(self, at: int, inputs: Sequence[str]) -> Comparison:
        others = self.others
        tried, differing, disputes = 0, Counter[Solution](), list[Dispute]()
        for text in filter(self._is_valid, inputs):
            if dispute := self._dispute(text):
                disputes.append(dispute)
            own = self.program(text).output
            if dispute or own is not None:
                tried += 1
                differing.update(each for each in others if self._differs(own, each(text).output))
            if dispute and dispute.stands:
                break
        worst = max(disputes, key=lambda each: each.stands, default=None)
        worst = worst and _clipped(self._shrunk(worst))
        if not worst and len(others) > 1 and len(differing) > len(others) / 2:
            # Few agree throughout, so where one backs it against another, both may be wrong.
            nearest = min(differing, key=differing.__getitem__)
            alone = replace(self, references=[nearest], drafts=[])
            worst = alone.comparison(at, [*filter(self._is_valid, inputs)]).dispute
        return Comparison(
            at=at,
            references=len(others),
            agreeing=len(others) - len(differing),
            inputs=tried,
            dispute=worst,
        )

    def with_variations(self, found: Comparison, offered: int) -> Comparison:
        """Agreement on few tests and inputs may be luck, so the examples are varied too."""
        # A reference that fails on most inputs may have failed on just the hard ones.
        is_few = found.inputs <= _FEW_INPUTS or found.inputs < min(offered / 2, _ENOUGH_ANSWERS)
        is_thin = self.others and not found.dispute and is_few
        if not (is_thin and self.task.verifies and len(self.task.tests) <= FEW_TESTS):
            return found
        inputs = [*filter(self._is_valid, self.space.varied(_MADE))]
        trial = replace(self, exactly=self.rounds_otherwise(inputs))
        if dispute := (varied := trial.comparison(found.at, inputs)).dispute:
            dispute.is_variation = True
            return varied
        # If every input gets one answer, such as "invalid", little of the program has run.
        is_telling = len({self.program(text).output for text in inputs}) > 1
        is_confirmed = is_telling and any(trial._confirms(e, inputs) for e in self.references)
        return varied if is_confirmed else found

    def _confirms(self, reference: Solution, inputs: Sequence[str]) -> bool:
        """A branch that no input takes may be a rule that the program has left out."""
        found = replace(self, references=[reference], drafts=[]).comparison(0, inputs)
        agrees = found.agreeing and not found.dispute and found.inputs >= _ENOUGH_ANSWERS
        return bool(agrees) and reference.takes_every_branch([*self.space.examples, *inputs])

    def _is_valid(self, text: str) -> bool:
        answers = [each(text).output or "" for each in self.references or self.drafts]
        return self.space.is_valid(text, answers)

    def _differs(self, own: str | None, other: str | None) -> bool:
        if own is None or other is None:
            return other is not None
        return len(groups(self.task, [other, own], self.exactly)) > 1

    def _dispute(self, text: str) -> Dispute | None:
        own = self.program(text)
        outcomes = [each(text) for each in self.others]
        outputs = [each.output for each in outcomes]
        against = groups(self.task, (each for each in outputs if self._differs(own.output, each)))
        largest = against[0] if against else []
        if own.fault == "crash":
            may_be_too_large = (
                re.search("overflow:|too large", own.report) and not self.space.is_bounded
            )
            counts = bool(largest) or not may_be_too_large
        elif own.fault == "flood":
            counts = bool(largest) and all(each.is_whole for each in outcomes)
        elif own.fault == "exit" and self.space.limits.says(r"exit|return (?:code|value)"):
            counts = False  # The statement may ask for it.
        elif own.fault:
            # Where no limit is stated, a program may be right to refuse an input or to be slow.
            is_plain = largest[1:] if own.fault == "exit" else _SMALL_INPUT.fullmatch(text)
            is_within_limits = self.space.is_bounded and self.space.is_sure(text)
            counts = is_within_limits or bool(largest and is_plain)
        else:
            supporters = len(outputs) - outputs.count(None) - sum(map(len, against))
            # Drafts often share a mistake, so no number of them outvotes two that agree.
            counts = own.output is not None and len(largest) > min(supporters, 1)
        if not counts:
            return None
        return Dispute(
            input=text,
            expected=largest[0] if largest else "",
            printed=own.output,
            report=own.report,
            witnesses=len(largest),
        )

    def _shrunk(self, dispute: Dispute) -> Dispute:
        """Takes any simpler input that fails as surely, for as long as there is one."""
        tries = iter(range(0 if self.program(dispute.input).is_slow else _SHRINKING_TRIES))
        while True:
            steps = (
                text for text, _ in zip(self.space.smaller(dispute.input), tries, strict=False)
            )
            found = filter(None, map(self._dispute, filter(self._is_valid, steps)))
            as_sure = (each for each in found if each.stands >= dispute.stands)
            if not (simpler := next(as_sure, None)):
                return dispute
            dispute = simpler


def _clipped(dispute: Dispute) -> Dispute:
    dispute.input = clip(dispute.input, _KEPT_INPUT)
    dispute.expected = clip(dispute.expected, _KEPT_OUTPUT)
    dispute.printed = dispute.printed and clip(dispute.printed, _KEPT_OUTPUT)
    return dispute
