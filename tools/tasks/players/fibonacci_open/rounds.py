"""Finds out whether a program judges what is typed at one prompt, and which answer it accepts."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache

from .question import FIBONACCI, Question, continued, numbers
from .replays import Response
from .wording import praises, refuses, sets_up

# No Fibonacci numbers; small, because a number printer may take exponential time.
_PROBES = (4, 6, 7)
# These expose a program that takes any Fibonacci number.
_RIVALS = (8, 13)
_SECRETS = FIBONACCI[:47]  # Those that fit an int.
_MAX_REVEALED = 6


@dataclass(frozen=True)
class Round:
    """One question. `worded` says that the program's words, too, show it to be judging."""

    question: Question
    accepted: dict[str, Response]
    refused: dict[str, Response]
    worded: bool


class Prompt:
    """`send` replays the game to this prompt and types a line; it gives None when out of runs."""

    def __init__(self, question: Question, send: Callable[[str], Response | None]) -> None:
        self._question, self._send = question, send
        self._replies: dict[int, Response] = {}

    def as_expected(self) -> Round | None:
        """A short cut for a game that is known to judge: its words alone are believed."""
        question = self._question
        for guess in [] if question.choices else question.definite[:1] or question.likely[:2]:
            self._try([guess, guess + 1])
            tried = {str(n): reply for n, reply in self._replies.items() if n - guess in (0, 1)}
            played = self._by_words(tried)
            if played and played.refused and list(played.accepted) == [str(guess)]:
                return played
        return None

    def round(self, on_subject: bool) -> Round | None:
        """None if nothing here is judged. Only a program `on_subject` is worth a long search."""
        question = self._question
        if question.choices:
            sent = {key: self._send(key) for key in question.choices}
            return self._by_words({key: reply for key, reply in sent.items() if reply})
        self._try(_PROBES)
        probed = list(self._replies.values())
        worded = any(refuses(reply.text) or praises(reply.text) for reply in probed)
        is_related = on_subject or question.terms or question.definite
        if not worded and (self._computes() or not is_related):
            return None
        for guess in dict.fromkeys(self._guesses(worded, on_subject)):
            forms = (_words, _whole_text) if guess in question.definite else (_words,)
            if any(self._stands_out(guess, form) for form in forms):
                return self._singled_out(guess)
        if not worded:
            return None
        return self._by_words({str(answer): reply for answer, reply in self._replies.items()})

    def _guesses(self, worded: bool, on_subject: bool) -> list[int]:
        question = self._question
        guesses = [*question.definite, *_PROBES]
        if worded or not sets_up(question.text):
            refusal = self._replies.get(_PROBES[0], Response("")).text
            slips = continued(*question.terms[-2:])[1:4] if question.terms else []
            guesses += [*question.likely[:2], *numbers(refusal)[:_MAX_REVEALED], *slips]
            open_ended = question.seeks_a_term and not question.definite
            guesses += question.likely + (_SECRETS if on_subject and (worded or open_ended) else [])
        return guesses

    def _try(self, answers: Iterable[int]) -> None:
        for answer in answers:
            if answer not in self._replies and (reply := self._send(str(answer))):
                self._replies[answer] = reply

    def _computes(self) -> bool:
        """A calculator prints other numbers for each input; a judge treats wrong answers alike."""
        printed = {frozenset(numbers(r.text)) - {*_PROBES} for r in self._replies.values()}
        return len(printed) == len(self._replies)

    def _stands_out(self, guess: int, form: Callable[[Response], Hashable]) -> bool:
        """No other answer gets this reply, and it is not merely where a range of inputs ends."""

        def alone(answer: int) -> bool:
            forms = Counter(map(form, self._replies.values()))
            return answer not in self._replies or forms[form(self._replies[answer])] == 1

        if all(alone(answer) for answer in self._replies):
            return False
        for more in (guess, guess + 1, guess - 1, *_RIVALS):
            self._try([more])
            if more not in self._replies or not alone(guess):
                return False
        for step in (1, -1):
            if guess + step > 0 and alone(guess + step):
                self._try([guess + 2 * step])
                if alone(guess + step):
                    return False
        return alone(guess)

    def _singled_out(self, guess: int) -> Round:
        special = {str(guess): self._replies[guess]}
        usual = {str(probe): self._replies[probe] for probe in _PROBES if probe != guess}
        right, wrong = self._replies[guess].text, next(iter(usual.values())).text
        if refuses(right) and praises(wrong):
            return Round(self._question, usual, special, worded=True)
        return Round(self._question, special, usual, worded=praises(right) or refuses(wrong))

    def _by_words(self, replies: dict[str, Response]) -> Round | None:
        accepted = {answer: reply for answer, reply in replies.items() if praises(reply.text)}
        refused = {answer: reply for answer, reply in replies.items() if refuses(reply.text)}
        return Round(self._question, accepted, refused, True) if accepted or refused else None


@lru_cache(maxsize=256)
def _words(reply: Response) -> Hashable:
    """Numbers aside, since a reply may repeat the answer or say how far off it was."""
    text = re.sub(r"\d+(?:st|nd|rd|th)?", " ", reply.text)
    return frozenset(re.findall(r"[^\s,.-]+", text)), reply.waiting


def _whole_text(reply: Response) -> Hashable:
    """For a game whose only verdict is its score."""
    return reply
