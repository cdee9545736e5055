import pytest

from pairwatch.tools.c import check
from pairwatch.tools.c.autofix.search import search
from pairwatch.tools.runners.native import find_toolchain
from pairwatch.tools.tasks import Case, Task

READ = 'scanf("%d", &n);'


def fix(body, output, statement="Do it."):
    task = Task(statement=statement, tests=[Case(input="61", output=output)])
    text = f"#include <stdio.h>\nint main(void) {{\n    int n;\n    {body}\n}}\n"
    return search(text, task, find_toolchain(), seconds=0), task


@pytest.mark.parametrize(
    ("body", "output"),
    [
        (f'printf("Enter a number: ");\n    {READ} printf("%d", n);', "61"),
        (f'puts("Your number, please"); {READ} printf("%d", n);', "61"),
        (f'printf("Give %d number:\\n", 1); n = 0; {READ} printf("%d", n);', "61"),
        (f'puts("Go on"); for (int i = 0; i < 1; i++) {{ {READ} }} printf("%d", n);', "61"),
        (f'if (1) printf("Number %d? ", 1); {READ} printf("%d", n);', "61"),
        (f'if (0) // Never.\n printf("Number: "); {READ} printf("It is %d", n);', "61"),
        (f'{READ} printf("Twice %d (that is, %s) is %d.\\n", n, "a, b", 2 * n);', "122"),
        (f'{READ} printf("The time is %02d:%02d\\n", n / 60, n % 60);', "01:01"),
        (f'{READ} printf("Twice %d = %d\\n", n, 2 * n);', "122"),
        (f'{READ} printf("Twice %d = %d\\n", n, 2 * n);', "61 = 122"),
        (f'printf("Number: "); {READ} printf("Total: %d", n);', "Total: 61"),
        (f'printf("Number: "); {READ} puts(n ? "yes" : "no");', "yes"),
    ],
)
def test_text_that_no_case_expects_is_taken_out(body, output):
    made, task = fix(body, output)
    assert check(made.program, task).status == "passed"


def test_a_header_that_the_compiler_names_is_added():
    made, task = fix(f'{READ} printf("%d", n < INT_MAX ? n : 0);', "61")
    assert made.changes == ("added #include <limits.h>",)
    assert check(made.program, task).status == "passed"


@pytest.mark.parametrize(
    ("body", "output"),
    [(f'{READ} printf("%d", n + 1);', "61"), (f'{READ} puts("no");', "yes")],
)
def test_a_wrong_answer_is_left_to_the_models(body, output):
    assert fix(body, output)[0].changes == ()


def prints(program, given, output):
    return check(program, Task(statement="Do it.", tests=[Case(input=given, output=output)])).tests[
        0
    ]


@pytest.mark.parametrize(
    ("body", "given", "output"),
    [
        # Text that no test ran stays, and so does the shape of the `if` around it.
        (
            f'{READ} if (n > 99)\n puts("Large:");\n n = n % 100; printf("It is %d", n);',
            "105",
            "Large:\n5",
        ),
        (
            f'{READ} if (n < 99) // Small.\n puts("Small:");\n else n = 0; printf("%d", n);',
            "105",
            "0",
        ),
        (f'{READ} switch (n) {{ case 61: puts("So:"); }} printf("%d", n);', "7", "7"),
        (f'int i = 0; printf("Number %d: ", ++i); {READ} printf("%d", n * i);', "7", "7"),
        (
            f'printf("Go on: "); {READ} while (n < 0) {{ puts("Again"); {READ} }} printf("%d", n);',
            "-1 7",
            "Again\n7",
        ),
        ('while (scanf("%d", &n) == 1) { printf("It is %d\\n", n); getchar(); }', "7 8", "7\n8"),
    ],
)
def test_a_fix_changes_nothing_but_the_text_that_was_in_the_way(body, given, output):
    made, task = fix(body, "61")
    assert check(made.program, task).status == "passed"
    assert prints(made.program, given, output).verdict == "passed"


@pytest.mark.parametrize(
    ("body", "statement"),
    [
        (f'puts("Invalid"); {READ} printf("%d", n);', "Print Invalid for a negative number."),
        (
            f'puts("Too big!"); {READ} printf("%d", n);',
            'If it is over 99, the answer is "too big".',
        ),
        (f'{READ} printf("Cannot halve %d", n);', "For an odd N, write: Cannot halve N."),
        (f'n = printf("Number: "); {READ} printf("%d", n);', "Do it."),
        (f'{READ} n--; printf("After %d comes %d", n++, 61);', "Do it."),
    ],
)
def test_what_the_statement_asks_for_or_the_program_uses_is_kept(body, statement):
    assert fix(body, "61", statement)[0].changes == ()
