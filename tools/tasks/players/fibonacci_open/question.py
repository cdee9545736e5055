"""Works out, from the numbers that a question shows, which answers would be right.

After some terms, that is the sum of the last two. For a position it is the term there, give or
take one place, since people count differently. Among choices it is a right one. For any other
question it is a Fibonacci number, the index of one that is shown, or the sum of two recent numbers.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations, pairwise

from .wording import last_lines, options, praises, refuses, yes_and_no

_NUMBER = r"(?<![\w.])-?\d{1,19}(?!\d)"
_TERMS = re.compile(
    rf"(?<!etween ){_NUMBER}(?:(?:[ \t]*(?:,|->|\+|and|, and)[ \t]*|[ \t]+){_NUMBER})+"
)
_POSITION = re.compile(
    r"(\d{1,2})(?:-?(?:st|nd|rd|th))+ (?:fib|term|number)"
    r"|\bf(?:ib\w*)?[(\[](\d{1,2})[)\]] *(?:=? *\?|[=:] *$)|(?:position|index) #?(\d{1,2})\b",
    re.IGNORECASE,
)
_NEXT = re.compile(r"\bnext\b|\bafter\b", re.IGNORECASE)
_AFTER_ONE = re.compile(r"\bafter (\d{1,19}) ?[?:]", re.IGNORECASE)
_EXAMPLE = re.compile(r"\b(?:example|e\.g\.).*", re.IGNORECASE)
_MEMBERSHIP = re.compile(r"\bis (?:the number )?(\d{1,19}) [^?\n]*fib", re.IGNORECASE)
_FIBONACCI_NOUN = re.compile(r"\bnext\b|\bmissing\b|fib\w* (?:number|term)", re.IGNORECASE)
# A game shows its terms, perhaps names the player and the score, and then asks.
_QUESTION_LINES = 4
_NEAR_NUMBERS = 6


def continued(first: int, second: int) -> list[int]:
    """The sequence that starts so, in which each term is the sum of the two before."""
    terms = [first, second]
    while len(terms) < 102:  # Enough for any position of two digits.
        terms.append(terms[-2] + terms[-1])
    return terms


FIBONACCI = continued(0, 1)


def numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(_NUMBER, text)]


class Question:
    """`screen` is what was printed and typed since the last answer; `known`, the terms up to it."""

    def __init__(self, screen: str, known: Sequence[int] = ()) -> None:
        self.screen, self._known = screen, list(known)
        lines = screen.split("\n")
        # The verdict on the last answer, and rules about verdicts, are no part of the question.
        kept = [line for line in lines[:-1] if "?" in line or not (praises(line) or refuses(line))]
        self.text = last_lines("\n".join([*kept, lines[-1]]), _QUESTION_LINES + len(self._offered))
        self.terms = numbers("".join(_TERMS.findall(_EXAMPLE.sub("", self.text))[-1:]))

    @cached_property
    def _offered(self) -> dict[str, int]:
        entries = options(self.screen)
        values = {
            key: int(use) for key, use in entries.items() if use.isdecimal() and len(use) < 20
        }
        return values if len(values) > 2 and set(values) <= set("12345abcdeABCDE") else {}

    @cached_property
    def choices(self) -> dict[str, bool]:
        """For a question of yes or no, or of multiple choice: each key, and whether it is right."""
        asked = _MEMBERSHIP.search(last_lines(self.text, 2))
        if asked and (offer := yes_and_no(self.text)):
            member = int(asked[1]) in FIBONACCI
            return {offer[0].lower(): member, offer[1].lower(): not member}
        return {key: self.allows(value) for key, value in self._offered.items()}

    @cached_property
    def definite(self) -> list[int]:
        """The right answers, if it asks for the next term or for the term at a position."""
        answers = [sum(self.terms[-2:])] if self.terms and _NEXT.search(self.text) else []
        for term in map(int, _AFTER_ONE.findall(self.text)):
            answers += [after for before, after in pairwise(FIBONACCI) if before == term]
        for groups in reversed(_POSITION.findall(self.text)):
            position = int("".join(groups))
            for sequence in [FIBONACCI, *([continued(*self.terms[:2])] if self.terms else [])]:
                # People count from 0 or from 1, and start the sequence with 0 or with 1.
                answers += [sequence[abs(position + shift)] for shift in (0, -1, 1)]
        return answers

    @cached_property
    def likely(self) -> list[int]:
        """What else the numbers shown suggest: a sum of two, a term's index, an index's term."""
        near = numbers(self.text)[::-1][:_NEAR_NUMBERS]
        # With no terms shown, the sequence goes on, or a second player gets the same question.
        sums = [sum(self.terms[-2:])] if self.terms else [sum(self._known[-2:]), *self._known[-1:]]
        for (i, a), (j, b) in combinations(enumerate(near), 2):
            sums += [a + b] if j - i <= 2 else []
        indexes = [i + shift for shift in (0, 1, -1) for i, f in enumerate(FIBONACCI) if f in near]
        terms = [FIBONACCI[n + shift] for shift in (0, -1, 1) for n in near if 0 < n < 47]
        return list(dict.fromkeys(sums[:2] + terms + sums + indexes))

    def known_after(self, answer: str) -> list[int]:
        """The terms that a player knows once this answer has been accepted."""
        known = self.terms or self._known or numbers(self.text)[-1:]
        fresh = numbers(answer)
        return known if known[-1:] == fresh and not self.terms else known + fresh

    def allows(self, answer: int) -> bool:
        """Whether a Fibonacci game may accept this answer."""
        return answer in (self.definite or self.likely + FIBONACCI)

    @property
    def shows_the_rule(self) -> bool:
        """Whether four or more terms stand here, each the sum of the two before."""
        terms = self.terms
        return len(terms) > 3 and terms == continued(*terms[:2])[: len(terms)]

    @property
    def seeks_a_term(self) -> bool:
        """Whether it reads as a question about a sequence, whatever the program then accepts."""
        return bool(self.definite or _FIBONACCI_NOUN.search(self.text)) or self.shows_the_rule
