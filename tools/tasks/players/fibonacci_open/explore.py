"""Finds the way through menus and set-up questions to the rounds of a game."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ...program import DEFAULT_CLOCK, Failure, Program
from .question import Question
from .replays import Moves, Replays, Response, readable
from .rounds import Prompt, Round
from .wording import is_menu, last_lines, options, sets_up, ways_on, yes_and_no

# The first three Fibonacci answers (1, 1, 2) fit almost any wrong formula.
_ROUNDS_A_GAME = 5
# The last round is from a new game, whose first question may have been fair only by luck.
ROUNDS = _ROUNDS_A_GAME + 1
# Enough for a menu, a difficulty, a number of players and their three names.
_MAX_SET_UP, _MAX_BETWEEN_ROUNDS = 8, 3
_MAX_VISITS = 3  # Several players are asked for a name in the same words.
_CLOCKS = [DEFAULT_CLOCK + 7919 * game for game in range(ROUNDS)]
_SANITIZED_TURNS = 25
_HIGHEST_COMMAND = 3  # A lower number that gets a reply of its own may be a key of a menu.
_SUBJECT = re.compile(r"\bfib", re.IGNORECASE)


class Explorer:
    """`on_subject` becomes true once the program has named Fibonacci."""

    def __init__(self, replays: Replays) -> None:
        self._replays = replays
        self._judges = self.on_subject = False

    def rounds(self) -> Iterator[Round]:
        """The rounds of a game that is won turn by turn; when it ends, those of a new game."""
        asked: set[tuple[str, ...]] = set()
        for clock in _CLOCKS:
            found = self._next_round(clock, (), [])
            if not found or (first := (found[1].question.screen, *found[1].accepted)) in asked:
                return
            asked.add(first)
            yield from islice(self._game(clock, found), _ROUNDS_A_GAME)

    def _game(self, clock: int, found: tuple[Moves, Round] | None) -> Iterator[Round]:
        while found:
            moves, played = found
            self._judges = played.worded
            yield played
            if not played.accepted:
                return
            answer = next(iter(played.accepted))
            known = played.question.known_after(answer)
            found = self._next_round(clock, (*moves, answer), known)

    def _next_round(self, clock: int, start: Moves, known: list[int]) -> tuple[Moves, Round] | None:
        """Depth first. A prompt with one verdict for all answers counts only if none is better."""
        undecided: tuple[Moves, Round] | None = None
        visits: Counter[str] = Counter()
        stack: list[tuple[Moves, str]] = [(start, "")]
        while stack and not self._replays.spent:
            moves, before = stack.pop()
            reply = self._replays.reply(clock, moves)
            self.on_subject |= bool(_SUBJECT.search(reply.text))
            question = Question(before + reply.text, known)
            menu = is_menu(reply.text) and not (question.definite or question.choices)
            place = str(options(reply.text)) if menu else _place(question)
            visits[place] += 1
            if not reply.waiting or visits[place] > (1 if menu else _MAX_VISITS):
                continue
            if not menu and (played := self._round_at(clock, moves, question)):
                if _is_decided(played):
                    return moves, played
                if played.worded and question.seeks_a_term and not self._replays.spent:
                    undecided = undecided or (moves, played)
                    if not sets_up(question.text):  # Else the verdicts may be those in the rules.
                        break
            if len(moves) < len(start) + (_MAX_BETWEEN_ROUNDS if start else _MAX_SET_UP):
                for move in reversed(_moves(question, reply.text)):
                    stack.append(((*moves, move), f"{question.screen}{move}\n"))
        return undecided

    def _round_at(self, clock: int, moves: Moves, question: Question) -> Round | None:
        def send(line: str) -> Response | None:
            return None if self._replays.spent else self._replays.reply(clock, (*moves, line))

        if yes_and_no(question.screen) and not question.choices:
            return None
        prompt = Prompt(question, send)
        trusted = self._judges and not sets_up(question.text)
        return (prompt.as_expected() if trusted else None) or prompt.round(self.on_subject)


def _place(question: Question) -> str:
    """Tells a prompt from those already met."""
    return re.sub(r"\d+", "", last_lines(question.text, 1)) + str(question.definite[:1])


def _is_decided(played: Round) -> bool:
    """Whether the program told a right answer from a wrong one, as opposed to taking a command."""
    question = played.question
    if not (played.accepted and played.refused):
        return False
    if played.worded:  # To praise many numbers unasked is to classify them.
        return len(played.accepted) == 1 or question.seeks_a_term or bool(question.choices)
    answer = next(iter(played.accepted))
    offered = answer in options(last_lines(question.screen, 1))
    is_asked_for = bool(question.definite + question.terms)
    return not offered and (int(answer) > _HIGHEST_COMMAND or is_asked_for)


def _moves(question: Question, screen: str, error: int = 0) -> list[str]:
    """A quiz may keep its verdicts for the end, so a question is passed by answering it."""
    if question.definite and not (question.choices or yes_and_no(screen) or sets_up(screen)):
        return [str(question.definite[0] + error)]
    return ways_on(screen)


def play_through(program: Program) -> None:
    """One game with right answers and one with wrong ones, for the sanitizers to watch."""
    for error in (0, 1):
        try:
            with program.start(hurry=True) as game:
                output = game.opening
                for _ in range(_SANITIZED_TURNS):
                    if game.waiting:
                        screen = readable(output)
                        output = game.send(_moves(Question(screen), screen, error)[0])
        except Failure as failure:
            if failure.verdict == "sanitizer":
                raise
