import os
import shutil

import pytest
from c_programs import checked, verdicts

from pairwatch.tools import InputError, SetupError
from pairwatch.tools.c import check
from pairwatch.tools.c.toolchain import Toolchain
from pairwatch.tools.tasks import Case, Dialogue, Player, Step, Task

OK = Task(statement="Print ok.", tests=[Case(output="ok")])
NO_CLANG = pytest.mark.skipif(
    not shutil.which("clang") and not os.environ.get("CI"), reason="clang is not installed"
)
COMPILERS = [None, pytest.param("clang", marks=NO_CLANG)]


@pytest.mark.parametrize(
    ("printed", "case", "passes"),
    [
        (r"a b  \n\n", Case(output="a b"), True),
        (r"a  b", Case(output="a b"), False),
        (r" a", Case(output="a"), False),
        (r"a\n  b", Case(output="a b", match="tokens"), True),
        (r"07", Case(output="7", match="tokens"), False),
        (r"x 3.1416", Case(output="x 3.14159", tolerance=1e-4), True),
        (r"x 3.15", Case(output="x 3.14159", tolerance=1e-4), False),
        (r"nan", Case(output="1", tolerance=1), False),
        (r"It is 42.", Case(output=r"\b42\b", match="pattern"), True),
        (r"It is 420.", Case(output=r"\b42\b", match="pattern"), False),
    ],
)
def test_matching(printed, case, passes):
    assert (checked(f'printf("{printed}");', case).status == "passed") == passes


def test_feedback_gives_the_first_error_and_its_line():
    result = check("int main(void) {\n    return nothing;\n    more nonsense;\n}\n", OK)
    assert result.status == "compile_error"
    assert "nothing" in result.feedback and "Line 2: return nothing;" in result.feedback
    assert "nonsense" not in result.feedback


def test_feedback_names_a_function_that_is_missing():
    assert (
        "helper is never defined"
        in check("int helper(void);\nint main() { helper(); }", OK).feedback
    )


def test_feedback_gives_a_visible_case_before_a_hidden_one():
    cases = Case(input="secret", output="x", hidden=True), Case(input="1 2", output="3")
    assert checked('puts("4");', *cases).feedback == (
        'Input: "1 2"\nExpected output: "3"\nActual output: "4\\n"'
    )


def test_feedback_on_a_long_output_starts_where_it_differs():
    case = Case(output="".join(f"{n}\n" for n in range(500)))
    result = checked('for (int n = 0; n < 500; n++) printf("%d\\n", n == 400 ? 0 : n);', case)
    assert 'Expected output from line 401: "400\\n401' in result.feedback


FAULTS = {
    "heap-buffer-overflow": "int *p = malloc(8);\n    p[2] = 1;",
    "heap-use-after-free": "int *p = malloc(8); free(p);\n    p[1] = 1;",
    "signed integer overflow": "int n = 2147483647;\n    n++;",
}


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_program_fails_under_the_sanitizers_with_its_line(fault, compiler):
    text = "#include <stdio.h>\n#include <stdlib.h>\n"
    text += f'int main(void) {{ {FAULTS[fault]}\nputs("ok"); }}'
    result = check(text, OK, compiler=compiler)
    assert verdicts(result) == ["sanitizer"]
    assert (
        fault in result.feedback and f"Line 4: {FAULTS[fault].split('    ')[1]}" in result.feedback
    )


def test_a_lucky_uninitialised_variable_fails():
    result = checked('unsigned char n[1]; puts(n[0] == 0xfe || n[0] == 0xaa ? "no" : "ok");')
    assert result.status == "failed"


def test_a_leak_is_only_reported():
    leaking, tidy = (
        checked(f'char *p = malloc(24); {end} puts("ok");') for end in ("", "free(p);")
    )
    assert (leaking.status, leaking.notes) == ("passed", ("Leak: 24 bytes were never freed.",))
    assert (tidy.status, tidy.notes) == ("passed", ())


@pytest.mark.parametrize(
    ("body", "said"), [("*(volatile int *)0 = 1;", "null pointer"), ("return 3;", "status 3")]
)
def test_a_crash_says_why(body, said):
    result = checked(f'puts("ok"); {body}')
    assert verdicts(result) == ["crash"] and said in result.feedback


ECHO = 'int n; printf("? "); while (scanf("%d", &n) == 1 && n) printf("got %d\\n? ", n);'


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ([Step(expect=r"\?"), Step(send="4", expect="got 4"), Step(send="0")], ""),
        ([Step(send="4", expect="got 5")], 'After the input "4", the program printed "got 4'),
        ([Step(send="4", reject="got")], "must not match"),
        ([Step(send="4")], "waits for more input"),
        ([Step(send="0"), Step(send="1")], "ended before it read"),
    ],
)
def test_a_dialogue(steps, said):
    result = checked(ECHO, Dialogue(steps=steps))
    assert said in result.feedback and (result.status == "passed") == (not said)


@pytest.mark.parametrize(
    "reads",
    [
        "getchar();",
        "char c; read(0, &c, 1);",
        "fd_set s; FD_ZERO(&s); FD_SET(0, &s); select(1, &s, 0, 0, 0); getchar();",
    ],
)
def test_a_player_answers_when_the_program_waits_and_not_while_it_sleeps(reads):
    def play(program):
        with program.start() as game:
            assert (game.opening, game.waiting) == ("one two", True)
            assert (game.send("x"), game.waiting) == ("three", False)

    body = f'printf("one"); usleep(100000); printf(" two"); {reads} printf("three");'
    assert checked(body, Player(play=play)).status == "passed"


def test_a_game_can_be_replayed_by_its_clock():
    def play(program):
        first, again, other = (program.run(clock=clock, hurry=True) for clock in (5, 5, 6))
        assert first == again != other

    body = 'srand(time(NULL) ^ getpid()); sleep(600); printf("%d", rand());'
    assert checked(body, Player(play=play)).status == "passed"


def test_a_fault_in_a_player_is_not_blamed_on_the_program():
    with pytest.raises(InputError, match=r"player of the test 'mine' failed.*ZeroDivision"):
        checked("", Player(name="mine", play=lambda program: 1 / 0))


def test_a_program_is_built_only_once(monkeypatch):
    first = checked('puts("once");')
    monkeypatch.setattr(Toolchain, "build", None)
    assert checked('puts("once");') == first


def test_a_missing_compiler_is_named():
    with pytest.raises(SetupError, match="'no-such-cc' was not found"):
        checked("", compiler="no-such-cc")
