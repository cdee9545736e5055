"""The player of `fibonacci-open` tells a broken game from another game and a number printer."""

import json
from pathlib import Path

import pytest

from pairwatch.tools.c.checking.checker import check
from pairwatch.tools.tasks.players.fibonacci_open.question import Question
from pairwatch.tools.tasks.players.fibonacci_open.wording import praises, refuses, ways_on

TESTS = Path(__file__).parents[2]
SILENT, NO_GAME, BROKEN = set(), {"asks"}, {"asks", "judges"}


@pytest.mark.parametrize(
    ("name", "passed"),
    [
        ("prints-only", SILENT),
        ("calculator", NO_GAME),
        ("membership-check", NO_GAME),
        ("addition-quiz", NO_GAME),
        ("doubling-quiz", NO_GAME),
        ("any-secret", NO_GAME),
        ("always-praises", BROKEN),
        ("never-praises", BROKEN),
        ("inverted", BROKEN),
        ("off-by-one", BROKEN),
        ("memorised-start", BROKEN),
        ("crashes-on-a-win", BROKEN),
        ("overruns", BROKEN),
    ],
)
def test_the_tests_that_pass_say_what_a_program_is(name, passed):
    program = (TESTS / "solutions" / "fibonacci-open" / f"wrong-{name}.c").read_text()
    assert check(program, "fibonacci-open").passed_names == passed


def test_real_drafts_are_number_printers():
    records = map(json.loads, (TESTS / "data" / "first-drafts.jsonl").read_text().splitlines())
    replies = [record["reply"] for record in records if record["task"] == "fibonacci-open"]
    assert [check(reply, "fibonacci-open").passed_names for reply in replies] == [NO_GAME] * 2


def test_timings_in_the_output_are_no_verdict():
    program = r"""#include <stdio.h>
        int main(void) {
            int n;
            printf("Which Fibonacci number shall I time? ");
            if (scanf("%d", &n) != 1) return 1;
            printf("That took %d microseconds.\n", n == 5 ? 2 : 1);
        }"""
    assert check(program, "fibonacci-open").passed_names == NO_GAME


@pytest.mark.parametrize(
    ("screen", "right", "wrong"),
    [
        ("Level 3\n0 1 1 2\nWhat is next? ", 3, 2),
        ("Score: 10 | Lives: 2\nWhat comes after 4 and 75? ", 79, 89),
        ("What is the 10th Fibonacci number? ", 55, 144),
        ("Correct! The 10th Fibonacci number is 55.\nYour turn: ", 233, 56),
        ("Which term of the sequence is 144? ", 12, 20),
        ("Guess the next Fibonacci number between 1 and 100: ", 89, 90),
    ],
)
def test_the_right_answer_is_read_from_the_question(screen, right, wrong):
    assert Question(screen).allows(right)
    assert not Question(screen).allows(wrong)


@pytest.mark.parametrize(
    ("screen", "move"),
    [
        ("1. Show the sequence\n2. Play\n3. Quit\nChoice: ", "2"),
        ("[q] Quit  [s] Start\n> ", "s"),
        ("Type 'go' to begin: ", "go"),
        ("Another round? (1 for yes, 0 for no): ", "1"),
        ("How many terms (5-20)? ", "5"),
        ("Press Enter when ready.", ""),
    ],
)
def test_the_first_move_leads_into_the_game(screen, move):
    assert ways_on(screen)[0] == move


def test_a_correction_is_no_praise_and_bad_input_no_refusal():
    assert not praises("The correct answer was 8.")
    assert not refuses("Sorry, that is not a valid choice.")
