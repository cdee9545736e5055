import pytest

from pairwatch.tools.c import check
from pairwatch.tools.c.fixes import mechanical_fix
from pairwatch.tools.tasks import Case, Task

READ = 'scanf("%d", &n);'


def fix(body, output):
    task = Task(statement="Do it.", tests=[Case(input="61", output=output)])
    text = f"#include <stdio.h>\nint main(void) {{\n    int n;\n    {body}\n}}\n"
    return mechanical_fix(text, check(text, task), task), task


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
        (f'printf("Number: "); {READ} printf("Total: %d", n);', "Total: 61"),
        (f'printf("Number: "); {READ} puts(n ? "yes" : "no");', "yes"),
    ],
)
def test_text_that_no_case_expects_is_taken_out(body, output):
    made, task = fix(body, output)
    assert check(made.program, task).status == "passed"


def test_a_header_that_the_compiler_names_is_added():
    made, task = fix(f'{READ} printf("%d", n < INT_MAX ? n : 0);', "61")
    assert made.changes == ["added #include <limits.h>"]
    assert check(made.program, task).status == "passed"


@pytest.mark.parametrize(
    ("body", "output"),
    [(f'{READ} printf("%d", n + 1);', "61"), (f'{READ} puts("no");', "yes")],
)
def test_a_wrong_answer_is_left_to_the_models(body, output):
    assert fix(body, output)[0] is None
