"""What counts against a program, and what does not."""

from itertools import count
from types import SimpleNamespace

import pytest

from pairwatch.tools.runners.choosing import find_runner
from pairwatch.tools.tasks import Case, Task
from pairwatch.tools.tester import solutions
from pairwatch.tools.tester.comparing import Material, compare
from pairwatch.tools.tester.solutions import Sandboxes

LIMITED = "Read two integers, each from 0 to 1000000, and print their product."
UNLIMITED = "Read two integers and print their product."
SHORT = "a, b = map(int, input().split())\nprint(a * b)"
LONG = "a, b = input().split()\nprint(int(a) * int(b))"


@pytest.fixture(autouse=True)
def fewer_inputs(monkeypatch):
    for name in ("_MADE", "_GENERATED"):
        monkeypatch.setattr(f"pairwatch.tools.tester.comparing.{name}", 60)


def program(expression, kind="long long"):
    read = f'int a, b; scanf("%d %d", &a, &b); {kind} x = a, y = b;'
    return f'#include <stdio.h>\nint main(void) {{ {read} printf("%lld", 0LL + ({expression})); }}'


def task(statement):
    return Task(statement=statement, tests=[Case(input="6 7\n", output="42")])


def compared(source, statement, *references, generator="", drafts=()):
    material = Material(references, generator)
    return compare({1: source}, {1: drafts}, material, task(statement), find_runner())[0]


def test_an_overflow_within_the_limits_is_found_with_no_model_and_shrunk():
    dispute = compared(program("x * y", "int"), LIMITED).dispute
    a, b = map(int, dispute.input.split())
    assert dispute.stands and "overflow" in dispute.report and 2**31 <= a * b < 2**32


@pytest.mark.parametrize(
    ("source", "statement", "generator"),
    [
        (program("x * y", "int"), UNLIMITED, "print(random.randint(1, 10**9), 77777)"),
        (program("x * y + 0 / (x - 2000000)"), LIMITED, "print(2000000, 1)"),
        (program("x * y"), LIMITED, "print(3)"),
    ],
)
def test_an_input_that_is_not_the_tasks_raises_no_doubt(source, statement, generator):
    found = compared(source, statement, SHORT, LONG, generator=generator)
    assert found.dispute is None and (found.references, found.agreeing) == (2, 2)


def test_drafts_that_print_nothing_are_no_witnesses():
    silent = [program(e).replace("printf", "if (x != y) printf") for e in ("x * y", "y * x")]
    statement = f"{UNLIMITED} They are distinct."
    found = compared(program("x * y"), statement, generator="print(5, 5)", drafts=silent)
    assert found.references == 2 and found.dispute is None


@pytest.mark.parametrize(
    ("ending", "answers"),
    [
        ("print(times(6, 7))", ["-6"]),
        ("a = 6\nb = 7\nprint(times(a, b))", ["-6"]),
        ("print(times(*map(int, '6 7'.split())))", ["-6"]),
        ("print(times(*[6, 7]))", []),
        ("print(times(6, 3 + 4))", []),
        ("print(", []),
    ],
)
def test_a_reference_that_only_tries_the_example_is_made_to_read_it(ending, answers):
    with Sandboxes(task(LIMITED), find_runner()) as sandboxes:
        found = sandboxes.references([f"def times(a, b):\n    return a * b\n{ending}"])
        assert [each("-2 3\n").output.strip() for each in found] == answers


@pytest.mark.parametrize("sign", ["x", ":", ", "])
def test_a_reference_may_split_at_spaces_where_the_example_has_a_sign(sign):
    sized = Task(statement=UNLIMITED, tests=[Case(input=f"6{sign}7\n", output="42")])
    with Sandboxes(sized, find_runner()) as sandboxes:
        [reference] = sandboxes.references([SHORT])
        assert reference(f"2{sign}-3\n").output == "-6\n"


def test_a_program_needs_half_of_the_other_solutions_on_its_side():
    source, alike = (program(f"x < 2 ? 0 : {e}") for e in ("x * y", "y * x"))
    others = (SHORT.replace("a * b", f"a * b if a > 1 else {n}") for n in (-1, -2))
    assert compared(source, LIMITED, *others, drafts=[alike]).dispute


def test_a_reference_that_answers_only_the_example_confirms_nothing():
    recites = "if input() == '6 7':\n    print(42)"
    assert compared(program("42"), LIMITED, recites).references == 0


def test_a_draft_that_crashes_on_nearly_every_valid_input_is_no_witness():
    fragile = program("y * x").replace(
        "printf", "if (x > 6 || y > 7 || x + y < 12) return 1; printf"
    )
    found = compared(program("x * y"), LIMITED, generator="print(6, 6)", drafts=[fragile])
    assert (found.references, found.agreeing) == (0, 0)


COPRIME = f"{LIMITED} It is guaranteed that they are coprime."


def test_variations_of_the_example_confirm_a_program_where_no_input_can_be_made():
    found = compared(program("x * y"), COPRIME, SHORT)
    assert (found.agreeing, found.dispute) == (1, None) and found.inputs > 50


@pytest.mark.parametrize("expression", ["x == y ? -1 : x * y", "x * y + 0 / (x - y)"])
def test_a_variation_may_be_invalid_and_so_never_refutes_a_program(expression):
    dispute = compared(program(expression), COPRIME, SHORT, LONG).dispute
    assert not dispute.stands and "which may be invalid" in dispute.summary


@pytest.mark.parametrize(
    ("ending", "is_confirmed"),
    [
        ("print(a * b if a < b else b * a)", True),
        ("if __name__ == '__main__':\n    print(a * b)", True),
        ("if a < 0:\n    raise ValueError()\nprint(a * b)", True),
        ("print(0 if a == 4321 else a * b)", False),
        ("if a != 4321:\n    print(a * b)", False),
    ],
)
def test_variations_confirm_only_if_they_take_every_branch_of_the_reference(ending, is_confirmed):
    found = compared(program("x * y"), COPRIME, SHORT.replace("print(a * b)", ending))
    assert (bool(found.inputs), found.dispute) == (is_confirmed, None)


def test_no_variation_puts_a_program_in_doubt_that_passes_three_tests():
    cases = [Case(input=f"{n} 7\n", output=str(n * 7)) for n in (2, 3, 4)]
    source, tested = program("x == y ? -1 : x * y"), Task(statement=COPRIME, tests=cases)
    [found] = compare({1: source}, {1: []}, Material([SHORT]), tested, find_runner())
    assert (found.references, found.dispute) == (1, None)


def test_enough_inputs_from_a_generator_outrank_the_variations():
    source, generator = program("x == y ? -1 : x * y"), "print(1, random.randint(2, 6))"
    found = compared(source, COPRIME, SHORT, generator=generator)
    assert (found.dispute, found.inputs) == (None, 5)


def test_the_few_of_them_that_a_fragile_reference_answers_do_not():
    source, generator = program("x == y ? -1 : x * y"), "print(1, random.randint(2, 90))"
    fragile = SHORT.replace("print", "assert a > 1 or b < 25\nprint")
    assert compared(source, COPRIME, fragile, generator=generator).dispute.is_variation


@pytest.mark.parametrize(("drafts", "references"), [([], [SHORT]), ([program("y * x")], [])])
def test_agreement_on_a_generators_one_input_is_void_if_a_variation_differs(drafts, references):
    options = {"generator": "print(2, 3)", "drafts": drafts}
    assert compared(program("x < 2 ? -1 : x * y"), COPRIME, *references, **options).dispute


def test_on_variations_a_draft_may_speak_against_a_program_but_not_for_it():
    assert not compared(program("x * y"), COPRIME, drafts=[program("y * x")]).inputs
    drafts = [program(f"x < 2 ? 0 : {e}") for e in ("x * y", "y * x")]
    assert compared(program("x * y"), COPRIME, SHORT, drafts=drafts).dispute


@pytest.mark.parametrize(
    ("expression", "reference"),
    [("42", "input()\nprint(42)"), ("x * y", f"{SHORT}\nassert a == 6 and b < 9")],
)
def test_variations_that_get_one_answer_or_few_confirm_nothing(expression, reference):
    found = compared(program(expression), COPRIME, reference)
    assert (found.references, found.inputs) == (1, 0)


def test_the_same_draft_under_other_names_is_no_second_solution():
    source = program("x * y")
    renamed = source.replace("x", "first").replace("{ ", "{ /* Mine. */ ")
    assert compared(source, LIMITED, drafts=[renamed]).references == 0
    assert compared(source, LIMITED, drafts=[program("y * x")]).references == 1


@pytest.mark.parametrize(
    ("fault", "said"),
    [("return 1;", "exited with status 1"), ('for (;;) puts("Again");', "without end")],
)
def test_a_refusal_or_endless_output_on_a_valid_input_is_a_fault(fault, said):
    source = program("x * y").replace("printf", f"if (!x) {fault} printf")
    assert said in compared(source, LIMITED, SHORT).dispute.summary


def test_an_exit_status_that_the_statement_asks_for_is_no_fault():
    source = program("x * y").replace("printf", "if (!x) return 1; printf")
    assert compared(source, f"{LIMITED} If the first is 0, exit with status 1.").dispute is None


def test_where_no_limit_is_stated_one_reference_does_not_forbid_a_refusal():
    source = program("x * y").replace("printf", "if (x < 0) return 1; printf")
    assert compared(source, UNLIMITED, SHORT).dispute is None
    assert compared(source, UNLIMITED, SHORT, LONG).dispute


@pytest.mark.parametrize(
    ("ratio", "is_doubted"), [("a * 10 / b / 10.0", True), ("1.f * a / b", False)]
)
def test_cutting_decimals_short_is_told_from_an_accident_of_floats(ratio, is_doubted):
    statement = "Read a and b (1 <= a, b <= 100), and print their ratio with one decimal."
    ratios = Task(statement=statement, tests=[Case(input="5 2\n", output="2.5")])
    source = program("0").replace('"%lld", 0LL + (0)', f'"%.1f", {ratio}')
    reference = "a, b = map(int, input().split())\nprint(f'{a / b:.1f}')"
    [found] = compare({1: source}, {1: []}, Material([reference]), ratios, find_runner())
    assert bool(found.dispute) == is_doubted


def test_a_generator_finds_what_the_form_does_not_and_one_reference_is_not_enough():
    source, generator = program("x == 4321 ? 0 : x * y"), "print(4321, random.randint(5, 20))"
    assert compared(source, LIMITED, SHORT).dispute is None
    again = f"# The same.\n{SHORT}"
    assert not compared(source, LIMITED, SHORT, again, generator=generator).dispute.stands
    dispute = compared(
        source, LIMITED, SHORT, generator=generator, drafts=[program("x * y")]
    ).dispute
    assert (dispute.stands, dispute.input, dispute.expected) == (True, "4321 1\n", "4321\n")


def test_a_solution_that_is_wrong_elsewhere_does_not_clear_a_program():
    source, sloppy = program("x < 2 ? 0 : x * y"), SHORT.replace("a * b", "a * b if a > 5 else 0")
    found = compared(source, LIMITED, SHORT, sloppy)
    assert (found.agreeing, found.dispute.input, found.dispute.stands) == (0, "1 1\n", False)
    assert compared(program("x * y"), LIMITED, SHORT, sloppy).dispute is None


def test_two_solutions_that_agree_against_a_program_are_never_outvoted():
    source, *alike = (program(f"x < 2 ? 0 : {e}") for e in ("x * y", "y * x", "x * y + 0"))
    dispute = compared(source, LIMITED, SHORT, LONG, drafts=alike).dispute
    assert (dispute.stands, dispute.input) == (True, "1 1\n")


def test_a_limit_beyond_an_int_is_tried_although_another_value_has_none():
    statement = "Read a (1 <= a <= 10^12) and a small b, and print their product."
    dispute = compared(program("x * y"), statement, SHORT).dispute
    assert int(dispute.input.split()[0]) >= 2**31


def test_a_number_too_large_for_its_format_is_found_though_every_solution_shares_the_fault():
    statement = "Read a and b (1 <= a <= 10^12, 1 <= b <= 9), and print their product."
    dispute = compared(program("x * y"), statement, drafts=[program("y * x")]).dispute
    assert dispute.stands and "too large for an int" in dispute.report
    wide = program("x * y").replace("int a", "long long a").replace("%d", "%lld")
    assert compared(wide, statement).dispute is None


def test_a_variable_that_some_input_leaves_unset_is_found_with_no_model():
    source = program("z").replace("printf", "long long z; if (x != y) z = x * y; printf")
    dispute = compared(source, LIMITED).dispute
    assert dispute.stands and dispute.input == "0 0\n" and "before giving it" in dispute.report


@pytest.mark.parametrize(("limits", "is_doubted"), [(LIMITED, True), (UNLIMITED, False)])
def test_a_program_has_to_finish_at_a_stated_limit(limits, is_doubted):
    endless = program("x * y").replace("printf", "while (x > 9 && y > 9) {} printf")
    hurried = task(limits).model_copy(update={"cpu_seconds": 1})
    [found] = compare({1: endless}, {1: []}, Material(), hurried, find_runner())
    assert bool(found.dispute) == is_doubted
    assert not is_doubted or "did not finish within 1 second" in found.dispute.summary


def test_an_overflow_that_makes_a_loop_endless_is_named():
    loop = "volatile struct { int seen[9], i; } s; for (s.i = 0; s.i < x; s.i++) s.seen[s.i] = 0;"
    endless = program("x * y").replace("printf", f"{loop} printf")
    hurried = task(LIMITED).model_copy(update={"cpu_seconds": 1})
    [found] = compare({1: endless}, {1: []}, Material(), hurried, find_runner())
    assert "index 9 out of bounds" in found.dispute.summary


def test_a_reference_may_read_the_first_line_value_by_value():
    counting = Task(statement="Count k among n.", tests=[Case(input="3 7\n7 2 7\n", output="2")])
    code = "n = int(input())\nk = int(input())\nprint([*map(int, input().split())].count(k))"
    with Sandboxes(counting, find_runner()) as sandboxes:
        [reference] = sandboxes.references([code])
        assert reference("4 1\n1 1 5 1\n").output == "3\n"


def test_slow_code_gets_few_inputs(monkeypatch):
    seconds = count()
    monkeypatch.setattr(solutions, "time", SimpleNamespace(monotonic=lambda: next(seconds)))
    echo = solutions.Solution(solutions.Outcome, {})
    assert [echo(text).output for text in "abca"] == ["a", "b", None, "a"]


def test_code_counts_in_either_language_and_only_if_it_passes_the_tests():
    fenced = f"<think>Hm.</think>So:\n```c\n{program('x * y')}\n```"
    seeded = "import random, string\nrandom.seed(1)\nprint(random.choice(string.digits))"
    with Sandboxes(task(LIMITED), find_runner()) as sandboxes:
        references = sandboxes.references([fenced, SHORT, "print(42)", SHORT + " + 1", "Fine."])
        assert [each("2 3").output.strip() for each in references] == ["6", "6"]
        assert len(sandboxes.generated(seeded, 100)) == 10
        assert sandboxes.generated('{"inputs": ["1 2"]}', 100) == ["1 2"]


@pytest.mark.parametrize("modules", ["string", "random, string", "string, random"])
def test_a_generator_may_import_string_in_any_order(modules):
    with Sandboxes(task(LIMITED), find_runner()) as sandboxes:
        assert sandboxes.generated(f"import {modules}\nprint(string.digits)", 1) == ["0123456789\n"]
