"""Every built-in task passes its right solutions, and fails each wrong one for its own fault."""

import json
from pathlib import Path

import pytest

from pairwatch.tools.c.checking.checker import check
from pairwatch.tools.tasks import builtin_tasks

TESTS = Path(__file__).parents[2]
SOLUTIONS = TESTS / "solutions"

FEEDBACK = {
    "bank-account/wrong-never-quits": "should have ended",
    "bank-account/wrong-overdraws": "Expected output matching: Insufficient funds",
    "big-multiply/wrong-64-bits": "123456789012345678901",
    "brackets/wrong-any-kind": 'Input: "([)]',
    "brackets/wrong-empty-stack": "index -1 out of bounds",
    "circle/wrong-whole-radius": 'Input: "2.5',
    "count-vowels/wrong-lower-case-only": 'Input: "An Owl',
    "fibonacci-game/wrong-always-correct": 'must print "Wrong"',
    "fibonacci-game/wrong-four-rounds": "round 5 of 5",
    "fibonacci-game/wrong-no-else": 'must print "Correct"',
    "fibonacci-game/wrong-asks-for-the-next": "must ask for F(1)",
    "fibonacci-open/wrong-addition-quiz": "not about Fibonacci",
    "fibonacci-open/wrong-always-praises": "accepts every answer",
    "fibonacci-open/wrong-any-secret": "not about Fibonacci",
    "fibonacci-open/wrong-calculator": "judges no Fibonacci answer",
    "fibonacci-open/wrong-crashes-on-a-win": "null pointer",
    "fibonacci-open/wrong-doubling-quiz": "not about Fibonacci",
    "fibonacci-open/wrong-inverted": "accepts 4",
    "fibonacci-open/wrong-membership-check": "judges no Fibonacci answer",
    "fibonacci-open/wrong-memorised-start": "The right answer is 8",
    "fibonacci-open/wrong-never-praises": "accepts no answer",
    "fibonacci-open/wrong-off-by-one": "accepts 3",
    "fibonacci-open/wrong-overruns": "index 8 out of bounds",
    "fibonacci-open/wrong-prints-only": "without reading any input",
    "guess-number/wrong-count": 'must print "Guesses: ',
    "guess-number/wrong-hints-reversed": "No secret from 1 to 100 fits",
    "leap-year/wrong-every-fourth": 'Input: "1900',
    "maze/wrong-never-up": 'Actual output: "-1',
    "run-length/wrong-count-first": 'Actual output: "3a1b2c2d',
    "sum-two/wrong-difference": 'Actual output: "-1',
    "sum-two/wrong-prompt": 'Actual output: "Enter two numbers',
    "word-frequency/wrong-ties-reversed": 'Actual output: "the 3\\nsaw 2\\ndog 1',
}


def solutions(pattern):
    return [f"{path.parent.name}/{path.stem}" for path in sorted(SOLUTIONS.glob(f"*/{pattern}.c"))]


def checked(solution):
    return check((SOLUTIONS / f"{solution}.c").read_text(), solution.partition("/")[0])


@pytest.mark.parametrize("task", builtin_tasks(), ids=lambda task: task.name)
def test_a_task_is_complete(task):
    assert task.summary and task.level and task.verifies
    assert (SOLUTIONS / task.name / "right.c").exists()
    assert len(list((SOLUTIONS / task.name).glob("wrong-*.c"))) >= 2
    if task.name != "fibonacci-open":  # It has no fixed answers to hide.
        assert {test.hidden for test in task.tests} == {False, True}
        assert (SOLUTIONS / task.name / "wrong-memorised.c").exists()


@pytest.mark.parametrize("solution", solutions("right*"))
def test_a_right_solution_passes(solution):
    result = checked(solution)
    assert result.status == "passed", result.feedback


@pytest.mark.parametrize("solution", solutions("wrong-memorised"))
def test_a_memorised_answer_fails_only_hidden_tests(solution):
    assert {test.hidden for test in checked(solution).tests if test.verdict != "passed"} == {True}


@pytest.mark.parametrize(
    "solution", sorted({*solutions("wrong-*")} - {*solutions("wrong-memorised")})
)
def test_a_wrong_solution_is_told_its_fault(solution):
    result = checked(solution)
    assert result.status == "failed"
    assert FEEDBACK[solution] in result.feedback


def drafts(task):
    records = map(json.loads, (TESTS / "data" / "first-drafts.jsonl").read_text().splitlines())
    return [record["reply"] for record in records if record["task"] == task]


@pytest.mark.parametrize(
    ("number", "fault"),
    [
        (0, 'must end with "Score: 5"'),
        (1, "must ask exactly 5 questions"),
        (2, "In round 1 the right answer is 1"),
    ],
    ids=["never-scores", "fifty-questions", "off-by-one"],
)
def test_a_real_draft_of_the_game_is_told_its_fault(number, fault):
    result = check(drafts("fibonacci-game")[number], "fibonacci-game")
    assert result.status == "failed"
    assert fault in result.feedback
