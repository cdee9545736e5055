import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairwatch.tools.c import check
from pairwatch.tools.c.autofix.printing import layout_rewrites
from pairwatch.tools.c.autofix.rewrites import declarations, logic_rewrites
from pairwatch.tools.c.autofix.room import longer_buffers, more_room
from pairwatch.tools.c.autofix.search import Candidate, search
from pairwatch.tools.c.checking.compare import closeness
from pairwatch.tools.runners.native import find_toolchain
from pairwatch.tools.tasks import Case, Task

SUM = 'int s = 0; for (int i = 1; i < n; i++) s += i; printf("%d\\n", s);'


def source(body, after=""):
    return f'#include <stdio.h>\nint main(void) {{\n int n; scanf("%d", &n);\n {body}\n}}\n{after}'


def searched(text, *cases, seconds=60, statement="Do it."):
    tests = [c if isinstance(c, Case) else Case(input=c[0], output=c[1]) for c in cases]
    task = Task(statement=statement, tests=tests)
    found = search(text, task, find_toolchain(), seconds)
    return found, check(found.program, task).status


@pytest.mark.parametrize(
    ("body", "output"),
    [
        ('printf("%f\\n", n / 2.0);', "1.50"),
        ('printf("%d:%d\\n", n / 60, n % 60);', "00:03"),
        ('if (n % 2) puts("Odd"); else puts("Even");', "odd"),
        ('for (int i = 0; i < n; i++) printf("%d", i);', "0\t1\t2"),
        ('puts("An example"); printf("%d", n);', "3"),
        ('for (int i = 0; i < n; i++) printf("%f,", i / 2.0);', "0.0\n0.5\n1.0"),  # Two steps.
    ],
)
def test_a_layout_is_put_right_from_one_example(body, output):
    assert searched(source(body), ("3", output))[1] == "passed"


def test_text_that_the_statement_asks_for_stays():
    text = source('puts("Welcome"); printf("%d", n);')
    assert searched(text, ("3", "3"), statement='Print "Welcome".')[0].program == text


@pytest.mark.parametrize(
    ("body", "after"),
    [
        ('printf("%d", max(n++, 2));', ""),
        ('printf("%.0f", same(n));', "double same(int n) { return n; }"),
    ],
)
def test_a_missing_helper_or_prototype_is_supplied(body, after):
    assert searched(source(body, after), ("3", "3"), ("7", "7"))[1] == "passed"


@pytest.mark.parametrize("hidden", [False, True])
def test_an_edit_to_logic_is_kept_when_a_test_that_was_kept_back_confirms_it(hidden):
    found, status = searched(source(SUM), ("3", "6"), Case(input="4", output="10", hidden=hidden))
    assert (status, found.changes) == ("passed", ('changed "i < n" to "i <= n"',))


def test_with_no_test_to_spare_it_is_only_suggested():
    found, _ = searched(source(SUM), ("3", "6"))
    assert found.program == source(SUM) and found.suggestion == 'changed "i < n" to "i <= n"'


def test_a_comparison_is_reversed_only_if_another_test_can_confirm_that():
    parity = source('puts(n % 2 == 0 ? "odd" : "even");')
    assert searched(parity, ("3", "odd"))[0].suggestion == ""
    assert searched(parity, ("3", "odd"), ("4", "even"))[1] == "passed"


def test_an_edit_that_fits_only_the_example_is_dropped():
    found, _ = searched(source(SUM), ("3", "6"), ("4", "24"))  # Factorials.
    assert (found.program, found.suggestion) == (source(SUM), "")


def test_with_no_time_nothing_is_searched():
    assert searched(source(SUM), ("3", "6"), ("4", "10"), seconds=0)[0].changes == ()


def test_a_near_output_ranks_above_a_far_one_and_below_a_pass():
    task = Task(statement="Count.", tests=[Case(input="4", output="1 2 3 4")])
    far, near, right = (
        check(source(f'puts(n == 4 ? "{said}" : "");'), task).fine_rank
        for said in ("7", "1 2 3 5", "1 2 3 4")
    )
    assert far < near < right and closeness("42", "41") == 0


PIECES = ["for (int i = 0; i < n; i++)", "{", "}", 'printf("%f ", a - b);', "é", "max(", ")", ";"]
PIECES += ["int main()", "int f(int a) {", 'scanf("%s%c", s, &c);', '"', "f(1)", "a == b", "\n"]
PIECES += ["char s[2];", "char s[3][2]", "fgets(s, 2, stdin);", "fgets(s)"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map(" ".join))
def test_every_edit_of_any_text_changes_it_and_says_how(text):
    layouts = layout_rewrites(text, ["0.5\t01"], "")
    buffers = longer_buffers(text, ["word"])
    for edit in [*logic_rewrites(text, True), *declarations(text), *layouts, *buffers]:
        assert edit.change and Candidate(text).rewritten(edit).program != text
    assert closeness(text, text) == 1 and 0 <= closeness(text, text[::-1]) <= 1


@pytest.mark.parametrize("mistake", ["Area: %f", "area: %.2f"])
def test_a_format_that_no_test_shows_is_left_as_the_statement_has_it(mistake):
    right = (
        '#include <stdio.h>\nint main(void) { double r; scanf("%lf", &r);\n'
        'if (r < 0) printf("No area for %.1f", r); else printf("Area: %.2f", r * r); }'
    )
    statement = 'If r is negative, print "No area for R", with one decimal.'
    task = Task(statement=statement, tests=[Case(input="2", output="Area: 4.00")])
    wrong = right.replace("Area: %.2f", mistake)
    assert search(wrong, task, find_toolchain(), 60).program == right


def test_a_per_cent_sign_in_a_sentence_is_no_format_to_widen():
    text = source('puts("10% discount");')
    assert "10% discount" in Candidate(text).rewritten(*more_room(text, "type 'int'", "")).program


@pytest.mark.parametrize(
    "body",
    [
        'char s[5]; scanf("%s", s); puts(s);',
        "char s[5]; getchar(); fgets(s, 5, stdin); puts(s);",
    ],
)
def test_a_buffer_that_the_example_does_not_fit_is_made_longer(body):
    found, status = searched(source(body), ("1 14:35", "14:35"), seconds=0)
    assert (found.changes, status) == (("made s 256 long",), "passed")


def test_a_buffer_stays_as_it_is_unless_that_helps():
    text = source('char s[2]; scanf("%s", s); puts("no");')
    assert searched(text, ("1000 a", "a"), seconds=0)[0].program == text


@pytest.mark.parametrize(
    "text",
    [
        'char s[3][@], t[3]; scanf("%s", s[i]);',
        'struct { char s[@]; } all[3]; scanf("%s", &all[i].s);',
        "char s[@], *t = malloc(3); fgets(s, @, stdin); fgets(t, 3, stdin);",
        'char s[3][3]; scanf(" %c", &s[i][j]);',
        'int s[3]; char t[6]; scanf("%d %s", s, t);',
    ],
)
def test_only_what_is_too_short_for_the_text_read_into_it_grows(text):
    short = source(text.replace("@", "3"))
    longer = Candidate(short).rewritten(*longer_buffers(short, ["up\ndown\n"]))
    assert longer.program == source(text.replace("@", "256"))
