"""Plays `guess-number`, checking that the hints agree with each other and the guesses add up."""

import re

from ...c.diagnostics import quote
from ...c.program import DEFAULT_CLOCK, Program

_LOWEST, _HIGHEST = 1, 100
_HINT = re.compile(r"Too low|Too high|Correct")
# A fair game repeats one secret this often once in 10**10 checks.
_GAMES = 6


def halving(program: Program) -> None:
    _find_secret(program, DEFAULT_CLOCK)


def wasted_guesses(program: Program) -> None:
    _find_secret(program, DEFAULT_CLOCK + 1, first=(_LOWEST, _HIGHEST, _LOWEST, 2, 99))


def secret_varies(program: Program) -> None:
    secrets = {_find_secret(program, DEFAULT_CLOCK + 1009 * game) for game in range(_GAMES)}
    if len(secrets) == 1:
        raise AssertionError(f"The secret was {secrets.pop()} in each of {_GAMES} games.")


def _find_secret(program: Program, clock: int, first: tuple[int, ...] = ()) -> int:
    low, high = _LOWEST, _HIGHEST
    said: list[str] = []
    with program.start(clock=clock, hurry=True) as game:
        while low <= high:
            guess = first[len(said)] if len(said) < len(first) else (low + high) // 2
            output = game.send(guess)
            if not (hint := _HINT.search(output)):
                raise AssertionError(
                    f'The guess {guess} must be answered with "Too low", "Too high" or "Correct". '
                    f"The program printed {quote(output.strip())}"
                )
            said.append(f'{guess} "{hint[0]}"')
            if hint[0] == "Too low":
                low = max(low, guess + 1)
            elif hint[0] == "Too high":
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
    if not re.search(rf"Guesses: *{guesses}\b", output):
        raise AssertionError(
            f'Guess number {guesses} was right, so the program must print "Guesses: {guesses}". '
            f"It printed {quote(output.strip())}"
        )
    if waiting:
        raise AssertionError("After the right guess the program must end, but it waits for input.")
