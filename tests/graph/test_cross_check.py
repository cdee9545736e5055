"""The Designer as tester: its references and generator, and what a dispute leads to."""

import json
import re

import pytest
from doubling import RIGHT, program, reply
from running import run

from pairwatch.graph import build_graph
from pairwatch.tools import SetupError
from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.progress import Progress
from pairwatch.tools.tasks import Case, Task

ONE = Task(statement="Print twice the integer.", tests=[Case(input="2", output="4")])
SQUARES = reply("n * n")  # Wrong, and passes the example.
INPUTS = "```python\nimport random\nprint(random.randint(0, 3) * 333)\n```"


@pytest.fixture(autouse=True)
def few_inputs(monkeypatch):
    for name in ("_MADE_ALONE", "_MADE", "_GENERATED"):
        monkeypatch.setattr(f"pairwatch.tools.tester.comparing.{name}", 12)


def python(expression):
    return f"```python\nn = int(input())\nprint({expression})\n```"


DOUBLES, ADDS = python("2 * n"), python("n + n")


def numbers(text):
    return map(int, re.findall(r'"(\d+)', text))


def is_told_of_a_square(prompt):
    n, expected, printed = numbers(prompt.partition("Input:")[2])
    return (expected, printed) == (2 * n, n * n)


def test_a_wrong_program_that_passes_the_example_is_mended():
    ran = run([SQUARES, RIGHT], [DOUBLES, ADDS, INPUTS], task=ONE)
    assert (ran.out["status"], ran.out["program"].strip()) == ("solved", program("2 * n").strip())
    assert "3 of 3 independent solutions" in ran.out["reason"] and "doubt" not in ran.out["reason"]
    assert is_told_of_a_square(ran.programmer.prompts[1])
    assert ran.kinds == set()  # A reference that was asked for is no breach of role.
    assert Progress.of(ran.transcript).best.program == ran.out["program"]


def test_a_dispute_that_stays_leaves_the_program_unverified():
    ran = run([SQUARES, reply("-n"), reply("n + 2"), reply("0")], [DOUBLES, ADDS], task=ONE)
    assert (ran.out["status"], ran.out["rounds"]) == ("unverified", 5)
    assert ran.out["program"] == program("n * n")
    assert 'input "1", it prints "1\\n" and 2 independent solutions "2\\n"' in ran.out["reason"]


def test_a_program_that_the_only_other_solution_contradicts_is_unverified():
    ran = run([SQUARES, reply("-n")], [DOUBLES], task=ONE)
    assert (ran.out["status"], ran.out["program"]) == ("unverified", program("n * n"))
    assert 'input "1", it prints "1\\n" and another solution "2\\n"' in ran.out["reason"]


@pytest.mark.parametrize(("rule", "asked"), [("", 1), ("It is prime. ", 2)])
def test_a_small_designer_writes_a_generator_only_if_the_form_gives_no_inputs(
    rule, asked, monkeypatch
):
    monkeypatch.setattr("pairwatch.graph.strategies.Strategy.is_small", lambda *_: True)
    task = Task(statement=rule + ONE.statement, tests=ONE.tests)
    ran = run([RIGHT], [DOUBLES, INPUTS], task=task)
    assert "2 of 2 independent" in ran.out["reason"] and len(ran.designer.prompts) == asked


def test_a_second_reference_can_clear_a_right_program():
    ran = run([RIGHT], [python("n * n"), DOUBLES, INPUTS], task=ONE)
    assert (ran.out["status"], ran.out["rounds"]) == ("solved", 1)
    assert "2 of 3 independent solutions" in ran.out["reason"] and "doubt" not in ran.out["reason"]


@pytest.mark.parametrize(
    ("drafts", "reference"),
    [([SQUARES, RIGHT], DOUBLES), ([RIGHT, reply("n + n")], python("n * n"))],
)
def test_a_fresh_draft_breaks_a_tie_and_the_largest_group_is_delivered(drafts, reference):
    ran = run(drafts, [reference], task=ONE)
    assert (ran.out["status"], ran.out["program"]) == ("solved", program("2 * n"))
    assert "Input:" not in ran.programmer.prompts[1]


def test_a_reference_that_fails_the_users_test_does_not_count():
    ran = run([RIGHT], [python("n"), python("n + 1"), python("-n"), INPUTS], task=ONE)
    assert ran.out["status"] == "unverified" and "no second solution" in ran.out["reason"]
    assert {each.references for each in ran.events("comparison")} == {0}


@pytest.mark.parametrize("reference", [python("n + 1"), "```python\ndef twice(n):\n    return"])
def test_a_pass_of_one_example_that_no_other_try_matches_is_unverified(reference):
    ran = run([SQUARES, reply("-n")], [reference], task=ONE)
    assert (ran.out["status"], ran.out["program"]) == ("unverified", program("n * n"))
    assert "no second solution" in ran.out["reason"] and len(ran.designer.prompts) == 3
    again = build_graph(resume=ran.out["run_dir"]).invoke({}, context={"model": ran.designer})
    assert again["reason"] == ran.out["reason"]


def test_the_same_draft_again_confirms_nothing():
    ran = run([SQUARES], [python("n + 1")], task=ONE)
    assert (ran.out["status"], ran.out["rounds"]) == ("unverified", 3)


def test_a_budget_that_ends_the_search_for_a_second_solution_leaves_the_pass_unverified():
    spent = run([SQUARES], task=ONE, cross_check="off").out["tokens"]["output"]
    ran = run([SQUARES], [python("n + 1")], task=ONE, max_tokens=spent + 1)
    assert ran.out["status"] == "unverified" and "no second solution" in ran.out["reason"]


@pytest.mark.parametrize("generator", ["print('a prime')", "print(2)"])
def test_a_second_solution_confirms_nothing_without_further_inputs(generator):
    task = Task(statement=f"It is prime. {ONE.statement}", tests=ONE.tests)
    ran = run([RIGHT], [DOUBLES, generator], task=task)  # Twelve variations are too few.
    assert ran.out["status"] == "unverified" and "on further inputs" in ran.out["reason"]


def test_a_wrong_program_stays_unverified_though_the_generator_gives_no_input():
    task = Task(statement=f"It is prime. {ONE.statement}", tests=ONE.tests)
    ran = run([SQUARES], [DOUBLES, "print(2)"], task=task)
    assert ran.out["status"] == "unverified" and "which may be invalid" in ran.out["reason"]


def test_a_generator_that_gives_no_input_has_three_tries():
    task = Task(statement=f"It is prime. {ONE.statement}", tests=ONE.tests)
    ran = run([RIGHT], [DOUBLES, "print(", "print(2)", "print(7)"], task=task)
    assert (ran.out["status"], len(ran.designer.prompts)) == ("solved", 4)
    ran = run([RIGHT], [DOUBLES, "print("], task=task)
    assert (ran.out["status"], len(ran.designer.prompts)) == ("unverified", 4)


def test_variations_of_the_example_stand_in_for_a_generator_that_fails(monkeypatch):
    monkeypatch.setattr("pairwatch.tools.tester.comparing._MADE", 30)
    task = Task(statement=f"It is a prime up to 997. {ONE.statement}", tests=ONE.tests)
    ran = run([RIGHT], [DOUBLES, "print("], task=task)
    assert (ran.out["status"], len(ran.designer.prompts)) == ("solved", 2)


def test_a_draft_that_differs_on_a_variation_gives_way_to_one_that_agrees(monkeypatch):
    monkeypatch.setattr("pairwatch.tools.tester.comparing._MADE", 30)
    task = Task(statement=f"It is a prime up to 997. {ONE.statement}", tests=ONE.tests)
    ran = run([SQUARES, RIGHT], [DOUBLES, ADDS, "print("], task=task)
    assert (ran.out["status"], ran.out["program"]) == ("solved", program("2 * n"))
    assert "Input:" not in ran.programmer.prompts[1] and not Progress.of(ran.transcript).failing


def test_a_pass_in_the_last_round_is_tested_further_and_gets_no_repair():
    ran = run([SQUARES, RIGHT], [DOUBLES, ADDS], task=ONE, max_rounds=1)
    assert (ran.out["status"], ran.out["rounds"]) == ("unverified", 1)
    assert "2 independent solutions" in ran.out["reason"]


def test_three_tests_need_no_second_solution():
    tests = [Case(input=f"{n}", output=f"{2 * n}") for n in (2, 3, 5)]
    task = Task(statement=ONE.statement, tests=tests)
    ran = run([RIGHT, reply("-n")], [python("n + 1")], task=task, cross_check="always")
    assert ran.out["status"] == "solved" and len(ran.designer.prompts) == 3


def test_where_no_reference_passes_other_drafts_stand_in():
    ran = run([SQUARES, RIGHT, reply("n + n")], [python("n + 1")], task=ONE)
    assert (ran.out["status"], ran.out["program"]) == ("solved", program("2 * n"))
    assert "2 of 3 independent solutions" in ran.out["reason"]


def test_a_given_program_that_a_model_has_mended_is_tested_further():
    ran = run([SQUARES, RIGHT], ["It negates.", DOUBLES, ADDS], ONE, program("-n"))
    assert (ran.out["status"], ran.out["program"]) == ("solved", program("2 * n"))


def test_a_generated_input_that_crashes_the_program_stays_as_a_test():
    crashes = [reply(f"2 * n + {k} / n / 99") for k in (9, 8)]
    ran = run([*crashes, RIGHT], [DOUBLES, INPUTS], task=ONE)
    assert all('Input: "0"' in p and "division by zero" in p for p in ran.programmer.prompts[1:])
    assert (ran.out["status"], ran.out["program"]) == ("solved", program("2 * n"))


@pytest.mark.parametrize(("most", "status"), [("2 billion", "unverified"), ("10^9", "solved")])
def test_the_stated_limit_is_tried_with_no_designer(most, status):
    task = Task(statement=f"Read an integer up to {most}, and double it.", tests=ONE.tests)
    ran = run([RIGHT], task=task, protocol="resample")
    assert ran.out["status"] == status and ("overflow" in ran.out["reason"]) == (status != "solved")


def test_an_overflow_is_mended_with_no_model_and_the_result_is_tested_again():
    task = Task(statement="Read an integer up to 2 billion, and double it.", tests=ONE.tests)
    ran = run([RIGHT], [DOUBLES, INPUTS], task=task)
    assert (ran.out["status"], ran.out["rounds"]) == ("solved", 1)
    assert 'long long n;\n    scanf("%lld"' in ran.out["program"] and "2 of 2" in ran.out["reason"]
    assert Progress.of(ran.transcript).best.program == ran.out["program"]


def test_an_array_with_no_room_for_its_terminator_is_mended_with_no_model():
    task = Task(statement="Echo a word of 1 to 20 letters.", tests=[Case(input="ab", output="ab")])
    echo = '#include <stdio.h>\nint main(void) { char s[20]; scanf("%s", s); puts(s); }'
    ran = run([f"```c\n{echo}\n```"], ["print(input())"], task=task)
    assert (ran.out["status"], ran.out["rounds"]) == ("solved", 1) and "s[22]" in ran.out["program"]


@pytest.mark.parametrize(
    ("size", "room"), [("20", "sizeof s"), ("20", "20"), ("LONGEST", "LONGEST")]
)
def test_a_line_that_fgets_cuts_short_is_mended_with_no_model(size, room):
    task = Task(statement="Echo a word of 1 to 20 letters.", tests=[Case(input="ab", output="ab")])
    body = f'char s[{size}]; fgets(s, {room}, stdin); printf("%s", s);'
    echo = f"#include <stdio.h>\n#define LONGEST 20\nint main(void) {{ {body} }}"
    ran = run([f"```c\n{echo}\n```"], ["print(input())", "s = input()\nprint(s)"], task=task)
    assert (ran.out["status"], ran.out["rounds"]) == ("solved", 1)
    assert re.search(r"s\[(22|LONGEST \+ 2)\]", ran.out["program"])


@pytest.mark.parametrize("index", ["n - 2", "n * 9"])
def test_an_array_is_not_made_longer_if_that_does_not_help(index):
    task = Task(statement="Read n, 1 <= n <= 20, and double it.", tests=ONE.tests)
    body = f'int n, a[20] = {{0}}; scanf("%d", &n); printf("%d", 2 * n + a[{index}]);'
    written = f"#include <stdio.h>\nint main(void) {{ {body} }}"
    ran = run([f"```c\n{written}\n```"], task=task, max_rounds=1)
    assert (ran.out["status"], ran.out["program"].strip()) == ("unverified", written)
    assert "out of bounds" in ran.out["reason"]


def test_a_missing_header_is_added_to_a_models_pass_but_not_to_the_users():
    written = program("2 * abs(n) * (n < 0 ? -1 : 1)")
    ran = run([f"```c\n{written}```"], [DOUBLES, INPUTS], task=ONE)
    assert ran.out["status"] == "solved" and "<stdlib.h>" not in written
    assert ran.out["program"].replace("#include <stdlib.h>\n", "") == written != ran.out["program"]
    assert run([RIGHT], [DOUBLES], ONE, written).out["program"] == written


def test_a_wider_program_that_still_overflows_stays_unverified():
    task = Task(statement="Read an integer up to 10^9. Print its cube, halved.", tests=ONE.tests)
    ran = run([reply("n * n * n / 2")], task=task, max_rounds=1)
    assert ran.out["status"] == "unverified" and "type 'long long" in ran.out["reason"]


def test_for_a_hidden_failure_the_programmer_gets_another_input():
    task = Task(
        statement="Double.", tests=[*ONE.tests, Case(input="77", output="154", hidden=True)]
    )
    ran = run([SQUARES, RIGHT], [DOUBLES, ADDS, "It squares."], task=task)
    assert ran.out["status"] == "solved" and is_told_of_a_square(ran.programmer.prompts[1])
    assert not any("154" in prompt for prompt in ran.programmer.prompts + ran.designer.prompts)


def test_with_no_tests_it_says_how_many_agree_and_stays_unverified():
    proposal = json.dumps(
        {"tests": [{"input": "2", "output": "4"}, {"input": "5", "output": "10"}]}
    )
    ran = run([RIGHT], [proposal, DOUBLES], task="Print twice the integer.")
    assert ran.out["status"] == "unverified" and "2 of 2 independent" in ran.out["reason"]


@pytest.mark.parametrize(
    "options",
    [
        {"cross_check": "off"},
        {"protocol": "resample"},
        {"program": program("2 * n")},
    ],
)
def test_the_designer_is_not_asked(options):
    ran = run([RIGHT], [DOUBLES], task=ONE, **options)
    assert ran.out["status"] == "solved" and not ran.designer.prompts


def test_a_given_program_is_tested_further_on_request():
    ran = run([RIGHT], [DOUBLES, ADDS, INPUTS], ONE, program("n * n"), cross_check="always")
    assert "2 * n" in ran.out["program"]


def test_a_designer_that_fails_or_writes_no_python_costs_one_call_and_not_the_program():
    for said, status in ((SetupError("It is gone."), "unverified"), ("Looks fine.", "solved")):
        ran = run([RIGHT], [said], task=ONE)
        assert ran.out["status"] == status and len(ran.designer.prompts) == 1


def test_a_run_that_has_ended_is_not_taken_up_again():
    ran = run([RIGHT], task=ONE, cross_check="off")
    model = ScriptedModel(replies=[DOUBLES])
    out = build_graph(resume=ran.out["run_dir"]).invoke({}, context={"model": model})
    assert out["status"] == "solved" and not model.prompts


def test_an_unconfirmed_edit_reaches_the_programmer_as_a_suggestion():
    loop = "    int s = 0;\n"
    short = reply("s", loop).replace(
        "    printf", "    for (int i = 1; i < n; i++) s += 4;\n    printf"
    )
    task = Task(statement="Print four times it.", tests=[Case(input="2", output="8")])
    ran = run([short, reply("4 * n")], task=task, cross_check="off")
    assert "may or may not be right: changed" in ran.programmer.prompts[1]
    assert ran.out["rounds"] == 2


def test_a_fix_that_follows_a_reference_replays_and_resumes():
    task = Task(statement="Echo a word of 1 to 20 letters.", tests=[Case(input="ab", output="ab")])
    echo = "#include <stdio.h>\nint main(void) { char s[20]; fgets(s, 20, stdin); puts(s); }"
    ran = run([f"```c\n{echo}\n```"], ["print(input())"], task=task)
    assert Progress.of(ran.transcript).best.program == ran.out["program"] != echo
    again = build_graph(resume=ran.out["run_dir"]).invoke({}, context={"model": ran.designer})
    assert (again["status"], again["program"]) == ("solved", ran.out["program"])
