"""A small change to a right solution fails its task, unless a reason for it is on record."""

import random

import pytest
from mutants import SOLUTIONS, explained, mutants, survives

from pairwatch.tools.c import check
from pairwatch.tools.tasks import builtin_tasks

TASKS = [task.name for task in builtin_tasks()]


@pytest.mark.parametrize("task", TASKS)
def test_a_sample_of_mutants_fails(task):
    made = mutants(task)
    assert explained(task) <= made.keys()
    sample = random.Random(1).sample(sorted(made.keys() - explained(task)), 3)
    assert [name for name in sample if survives(task, made[name])] == []


def changed(task, old, new):
    source = (SOLUTIONS / task / "right.c").read_text()
    assert source.count(old) == 1
    return source.replace(old, new)


@pytest.mark.parametrize(
    ("task", "old", "new"),
    [
        ("leap-year", '"no"', r'"yes\nLeap year: no"'),
        ("leap-year", '"yes"', '"no, Leap year: yes"'),
        ("bank-account", "balance -= amount);", r'balance -= amount), puts("Balance: 0");'),
        ("bank-account", '"Insufficient funds"', r'"Insufficient funds\nBalance: -1"'),
        ("guess-number", '"Too low"', r'"Too low\nToo high"'),
        ("guess-number", '"Correct"', '"Correct Too low"'),
        (
            "guess-number",
            'printf("Guesses',
            'for (int guesses = 0; guesses < 99; guesses++) printf("Guesses',
        ),
        ("fibonacci-game", '"Correct"', '"Correct Wrong"'),
        ("fibonacci-game", '"Wrong"', r'"Wrong\nCorrect"'),
        ("fibonacci-game", '"Score: %d', r'"Score: 0\nScore: 3\nScore: 5\nScore: %d'),
        ("fibonacci-open", '"Correct!"', r'"Correct!\nWrong."'),
        ("fibonacci-open", '"Wrong."', '"Wrong. Correct!"'),
        ("brackets", '"balanced"', '"balanced unbalanced"'),
        ("circle", r"%.2f\n", r"%.2f 0.00\n"),
        ("maze", '"-1"', r'"0\n-1"'),
    ],
)
def test_a_program_that_gives_several_answers_fails(task, old, new):
    result = check(changed(task, old, new), task)
    assert "wrong_output" in {test.verdict for test in result.tests if not test.hidden}


@pytest.mark.parametrize(
    ("secret", "test", "said"),
    [
        ("% 100,", "in-range", 'the guess 1 was "Too high"'),
        ("% 101 + 1,", "in-range", 'the guess 100 was "Too low"'),
        ("% 99 + 2,", "secret-varies", "never 1 in"),
    ],
)
def test_a_secret_from_another_range_fails(secret, test, said, monkeypatch):
    monkeypatch.setattr("pairwatch.tools.tasks.players.guess_number._GAMES_TO_BOTH_ENDS", 20)
    result = check(changed("guess-number", "% 100 + 1,", secret), "guess-number")
    assert said in {each.name: each.detail for each in result.tests}[test]


@pytest.mark.parametrize(
    ("task", "old", "new"),
    [
        (
            "bank-account",
            'puts("Insufficient funds")',
            r'printf("Insufficient funds. Balance: %d\n", balance)',
        ),
        ("guess-number", "Your guess: ", "Guess, and I say Too low, Too high or Correct: "),
        ("fibonacci-game", "Fibonacci number %d? ", "Term %d (Correct/Wrong follows)? "),
        ("fibonacci-open", "What comes next? ", "A wrong answer costs nothing. What comes next? "),
        ("circle", "2 * M_PI", "2 * 3.1416"),
    ],
)
def test_a_program_that_only_says_more_passes(task, old, new):
    result = check(changed(task, old, new), task)
    assert result.status == "passed", result.feedback
