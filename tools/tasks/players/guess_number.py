"""Plays `guess-number`, checking that the hints agree with each other and the guesses add up."""

import re
from collections.abc import Iterator
from os.path import commonprefix

from ...text import quote
from ..program import DEFAULT_CLOCK, Program, Session

_LOWEST, _HIGHEST = 1, 100
_HINT = re.compile(r"Too low|Too high|Correct")
# A range that is one too wide shows within this many games, 19 times in 20.
_GAMES_IN_RANGE = 300
# A fair game misses an end of the range for this long less than once in 10**6 checks.
_GAMES_TO_BOTH_ENDS = 1500
_GAMES_TO_VARY = 6  # And repeats one secret this often once in 10**10.


def halving(program: Program) -> None:
    _find_secret(program, DEFAULT_CLOCK)


def wasted_guesses(program: Program) -> None:
    _find_secret(program, DEFAULT_CLOCK + 1, first=(_LOWEST, _HIGHEST, _LOWEST, 2, 99))


def in_range(program: Program) -> None:
    for _ in _secrets_at_the_ends(program, _GAMES_IN_RANGE):
        pass


def secret_varies(program: Program) -> None:
    secrets = {_find_secret(program, clock) for clock in _clocks(_GAMES_TO_VARY)}
    if len(secrets) == 1:
        raise AssertionError(f"The secret was {secrets.pop()} in each of {_GAMES_TO_VARY} games.")
    unseen = {_LOWEST, _HIGHEST}
    for secret in _secrets_at_the_ends(program, _GAMES_TO_BOTH_ENDS):
        unseen.discard(secret)
        if not unseen:
            return
    if not program.sanitized:
        raise AssertionError(f"The secret was never {min(unseen)} in {_GAMES_TO_BOTH_ENDS} games.")


def _clocks(games: int) -> range:
    return range(DEFAULT_CLOCK, DEFAULT_CLOCK + 1009 * games, 1009)


def _secrets_at_the_ends(program: Program, games: int) -> Iterator[int]:
    """Guesses only the lowest and the highest number. Sanitizers would make so many games slow."""
    for clock in () if program.sanitized else _clocks(games):
        with program.start(clock=clock, hurry=True) as game:
            for guess, beyond in (_LOWEST, "Too high"), (_HIGHEST, "Too low"):
                hint = _hint(game, guess)[0]
                if hint == beyond:
                    raise AssertionError(
                        f"The secret must be from {_LOWEST} to {_HIGHEST}, but in one game the "
                        f'guess {guess} was "{hint}".'
                    )
                if hint == "Correct":
                    yield guess
                    break


def _hint(game: Session, guess: int) -> tuple[str, str]:
    """The one hint that answers the guess, and all that was printed with it."""
    output = game.send(guess)
    # The prompt may name every hint. It is what this output and the opening both end in.
    prompt = commonprefix([output[::-1], game.opening[::-1]])  # noqa: RUF071
    hints = {*_HINT.findall(output)[:1], *_HINT.findall(output[: len(output) - len(prompt)])}
    if len(hints) != 1:
        raise AssertionError(
            f'The guess {guess} must be answered with just one of "Too low", "Too high" and '
            f'"Correct". The program printed {quote(output.strip())}'
        )
    return hints.pop(), output


def _find_secret(program: Program, clock: int, first: tuple[int, ...] = ()) -> int:
    low, high = _LOWEST, _HIGHEST
    said: list[str] = []
    with program.start(clock=clock, hurry=True) as game:
        while low <= high:
            guess = first[len(said)] if len(said) < len(first) else (low + high) // 2
            hint, output = _hint(game, guess)
            said.append(f'{guess} "{hint}"')
            if hint == "Too low":
                low = max(low, guess + 1)
            elif hint == "Too high":
                high = min(high, guess - 1)
            elif low <= guess <= high:
                _check_ending(output, len(said), game.waiting)
                return guess
            else:
                break
    raise AssertionError(
        f"No secret from {_LOWEST} to {_HIGHEST} fits these answers: {', '.join(said)}."
    )


def _check_ending(output: str, guesses: int, waiting: bool) -> None:
    if set(re.findall(r"Guesses: *(-?\d+)", output)) != {str(guesses)}:
        raise AssertionError(
            f'Guess number {guesses} was right, so the program must print "Guesses: {guesses}". '
            f"It printed {quote(output.strip())}"
        )
    if waiting:
        raise AssertionError("After the right guess the program must end, but it waits for input.")
