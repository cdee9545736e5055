"""Which inputs a task allows, and those that can be made at no cost in tokens."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

from ..c.integers import LARGEST_INT
from ..tasks.task import Case, Task
from .fields import NUMERAL
from .forms import Form
from .inferring import find_form
from .limits import Limits, read_limits, value_of
from .rules import names_a_rule
from .shapes import words_by_line
from .variations import variations

# Three tests or more seldom let a wrong program through by chance.
FEW_TESTS = 2
_LARGER = 5000
_PYTHON_MARKS = re.compile(r"[][()']")  # A generator often prints a list or a tuple as it is.
_SEVERAL_ANSWERS = re.compile(
    r"(?i)\b(?:print|output) any\b(?! (?:other|extra|prompt))"
    r"|\b(?:print|output|display|show|(?<!a )(?<!the )list)\b[^.]{0,80}"
    r"(?:\. (?:they|you) (?:may|can)[^.]{0,40})?\bany order"
    r"|\b(?:print|output|generate|program\b(?! that read))[^.]{0,80}\brandom"
    r"|\b(?:several|multiple|more than one) (?:\w+ )?(?:answer|solution)[^.]{0,80}(?<!if) any\b"
)
_QUOTED_INPUT = re.compile(r"(?i)\binput:? `([^`\n]{1,200})`")


@dataclass(frozen=True)
class InputSpace:
    """`form` is None if it is not known. Hidden cases only confirm it, and are never given out."""

    examples: tuple[str, ...]
    hidden: frozenset[tuple[str, ...]]
    limits: Limits
    form: Form | None

    @cached_property
    def can_make(self) -> bool:
        form = self.form
        return bool(form and not names_a_rule(form.unread, form.is_one_number, form.is_bounded))

    @property
    def is_bounded(self) -> bool:
        """Whether the statement says how large the values may be."""
        if self.form:
            return self.form.is_bounded
        return bool(self.limits.highs)

    def made(self, number: int) -> list[str]:
        made = self.form.inputs(number) if self.form and self.can_make else []
        return [text for text in made if tuple(text.split()) not in self.hidden]

    def varied(self, number: int) -> list[str]:
        """Inputs that only look like the examples, where none can be made from their form."""
        examples = () if self.can_make else self.examples
        made = (v for e in examples for v in variations(e, self.limits, number // len(examples)))
        return sorted({e: None for e in made if self.allows(e) and not self.is_example(e)}, key=len)

    def admitted(self, text: str) -> str | None:
        """A model's input in the examples' layout, unless it breaks their form or a limit."""
        if as_printed := self._admitted(text):
            return as_printed
        unmarked = _PYTHON_MARKS.sub("", re.sub(", ?", " ", text))
        return self._admitted(unmarked) if unmarked != text else None

    def _admitted(self, text: str) -> str | None:
        text = text.strip("\n") + "\n"
        if not self.allows(text):
            return None
        if self.form:
            return self.form.laid_out(text)
        signs = re.findall(r"(?<![\w\n])[-+*/%^\\](?!\w)", self.limits.given)
        known = set[str]().union(*map(_kinds, [*self.examples, *signs]))
        return text if text.strip() and _kinds(text) <= known else None

    def allows(self, text: str) -> bool:
        """Whether it breaks no limit that is known, and is no hidden case."""
        if tuple(text.split()) in self.hidden:
            return False
        if self.form:
            return self.form.allows(text)
        if all(map(_counts_its_lists, self.examples)) and _counts_its_lists(text) is False:
            return False
        seen, values = (_values(each) for each in (" ".join(self.examples), text))
        highs, lows = self.limits.highs, self.limits.lows
        is_large = highs and max(map(abs, values), default=0) > max([*highs, *map(abs, seen)])
        has_floor = any(
            e.low > -math.inf and re.search(r"each|[_[]", e.of) for e in self.limits.bounds
        )
        is_small = has_floor and min(values or lows) < min(lows + seen)
        return not (is_large or is_small)

    def is_example(self, text: str) -> bool:
        return tuple(text.split()) in self._examples_values

    @cached_property
    def _examples_values(self) -> set[tuple[str, ...]]:
        return {tuple(example.split()) for example in self.examples}

    def is_sure(self, text: str) -> bool:
        """Whether it is valid, without a solution that shows so by answering it."""
        return self.can_make and bool(self.form and self.form.allows(text, surely=True))

    def is_valid(self, text: str, answers: Sequence[str]) -> bool:
        """An input may break a rule of the task, which a solution shows by printing nothing."""
        is_answered = bool(answers) and all(answers)
        is_fair = all(self._is_fair(text, answer) for answer in answers)
        return is_fair and (is_answered or self.is_sure(text))

    def _is_fair(self, text: str, answer: str) -> bool:
        """If a value has no limit, numbers need not outgrow an `int`, or the largest limit."""
        largest = max([LARGEST_INT, *self.limits.highs, *_numbers(" ".join(self.examples))])
        return self.is_bounded or all(each <= largest for each in _numbers(f"{text} {answer}"))

    def smaller(self, text: str) -> Iterator[str]:
        """Under rules that were not read, no step is known to keep an input valid."""
        steps = self.form.smaller(text) if self.form and self.can_make else ()
        is_sure = self.is_sure(text)
        return (e for e in steps if self._admitted(e) and (self.is_sure(e) or not is_sure))


def can_be_compared(task: Task) -> bool:
    """Whether a program for it only turns input into output."""
    cases = [t for t in task.tests if isinstance(t, Case) and t.is_plain]
    return len(cases) == len(task.tests) and any(case.input.strip() for case in cases)


def has_one_answer(task: Task) -> bool:
    """Whether two right programs print the same."""
    is_free = _SEVERAL_ANSWERS.search(task.statement)
    return not is_free and all(isinstance(t, Case) and t.match != "pattern" for t in task.tests)


@lru_cache(maxsize=16)
def input_space(task: Task, unstated: int = Limits.unstated) -> InputSpace:
    """A model's own tests are no evidence of a form."""
    cases = [test for test in task.tests if isinstance(test, Case)]
    examples = tuple(case.input for case in cases if not case.hidden)
    limits = replace(read_limits(task.statement), unstated=unstated)
    is_known = task.verifies and can_be_compared(task)
    form = find_form(examples, limits) if is_known else None
    if form and not all(form.shape.split(case.input) for case in cases):
        form = None
    hidden = frozenset(tuple(case.input.split()) for case in cases if case.hidden)
    return InputSpace(examples, hidden, limits, form)


def likely_inputs(task: Task, number: int) -> list[str]:
    """Inputs that count only if a solution answers them: the statement's own, and larger ones."""
    space = input_space(task)
    is_list = space.form and space.form.has_list
    larger = [] if is_list else input_space(task, _LARGER).made(number)
    # Of an input of several lines, a statement quotes only a part.
    is_one_line = all("\n" not in example.strip() for example in space.examples)
    quoted = _QUOTED_INPUT.findall(task.statement) if is_one_line else []
    quoted = [
        f"{text}\n" for text in quoted if any(_kinds(text) >= _kinds(e) for e in space.examples)
    ]
    return [*larger, *(text for text in quoted if space.allows(text))]


def _values(text: str) -> list[float]:
    return [*map(value_of, NUMERAL.findall(text))]


def _numbers(text: str) -> Iterator[float]:
    return map(abs, _values(text))


def _counts_its_lists(text: str) -> bool | None:
    """Whether each line of several values comes after its length. None if it has no such line."""
    lists = [str(len(line)) in above for above, line in pairwise(words_by_line(text)) if line[1:]]
    return all(lists) if lists else None


def _kinds(text: str) -> set[str]:
    """Digits, letters, each sign that it has, and numbers with nothing between them."""
    plain = re.sub("[A-Za-z]", "a", re.sub("[0-9]", "0", text))
    return {*"".join(plain.split()), *re.findall("0 0", plain)}
