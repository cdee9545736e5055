import os
import shutil

import pytest
from c_programs import checked, verdicts

from pairwatch.tools import InputError, SetupError
from pairwatch.tools.c import check
from pairwatch.tools.runners.native import Toolchain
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
        fault in result.feedback
        and f"Line 4, in main: {FAULTS[fault].split('    ')[1]}" in result.feedback
    )


def test_a_lucky_uninitialised_variable_fails():
    result = checked('unsigned char n[1]; puts(n[0] == 0xfe || n[0] == 0xaa ? "no" : "ok");')
    assert result.status == "failed"


def test_a_leak_is_only_reported():
    leaking, tidy = (
        checked(f'char *p = malloc(24); {end} puts("ok");') for end in ("", "free(p);")
    )
    assert leaking.status == "passed" and leaking.notes[0].startswith("Memory leak: 24 bytes")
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


ADD = 'int a, b; fscanf(in, "%d %d", &a, &b); printf("%d\\n", a + b);'
HEADERS = "".join(f"#include <{name}.h>\n" for name in ("stdio", "locale", "wchar", "pthread"))
RIGHT_PROGRAMS = {
    "void main": f"void main() {{ FILE *in = stdin; {ADD} return; }}",
    "old-style main": f"main(argc, argv) char **argv; {{ FILE *in = stdin; {ADD} }}",
    "a main that is switched off": f"int main() {{ FILE *in = stdin; {ADD} }}\n"
    "#if 0\nint main() { return 1; }\n#endif\n",
    "/dev/stdin": f'int main() {{ FILE *in = fopen("/dev/stdin", "r"); {ADD} }}',
    "tmpfile": "int main() { char s[99]; FILE *in = tmpfile(); fputs(fgets(s, 99, stdin), in);"
    f"rewind(in); {ADD} }}",
    "a thread that reads": f"void *add(void *in) {{ {ADD} return 0; }}\n"
    "int main() { pthread_t t; pthread_create(&t, 0, add, stdin); pthread_join(t, 0); }",
    "recursion that is deep only with sanitizers": "int deep(int n) { char a[1] = {0}, b[1] = {0},"
    "c[1] = {0}, d[1] = {0};"
    "return n ? deep(n - 1) + a[n < 0] + b[n < 0] + c[n < 0] + d[n < 0] : 0; }"
    f"\nint main() {{ FILE *in = stdin + deep(90000); {ADD} }}",
}


@pytest.mark.parametrize("name", RIGHT_PROGRAMS)
def test_a_right_program_passes_in_any_style(name):
    tests = [Case(input="2 3\n", output="5"), Dialogue(steps=[Step(send="2 4", expect="6")])]
    result = check(HEADERS + RIGHT_PROGRAMS[name], Task(statement="Add them.", tests=tests))
    assert result.trusted, result.feedback
    assert ("Memory errors were not" in str(result.notes)) == name.startswith("recursion")


def test_a_void_main_that_exits_with_a_fault_still_fails():
    assert check('#include <stdlib.h>\nvoid main() { puts("ok"); exit(3); }', OK).status == "failed"


def test_wide_characters_are_printed_as_utf_8():
    program = HEADERS + 'int main() { setlocale(LC_ALL, ""); wprintf(L"%lc", 0x3bb); }'
    assert check(program, Task(statement="Print lambda.", tests=[Case(output="λ")])).trusted


@pytest.mark.parametrize(
    ("case", "limit", "verdict"),
    [
        (Case(output="x$", match="pattern"), {}, "output_limit"),
        (Case(output="x$", match="pattern"), {"output_mb": 8}, "passed"),
        (Case(output=" " * 4_999_999 + "x"), {}, "passed"),
    ],
)
def test_a_task_can_raise_the_output_limit(case, limit, verdict):
    assert verdicts(checked('printf("%5000000s", "x");', case, **limit)) == [verdict]


@pytest.mark.parametrize(
    "body", ['puts("no");', 'char c[1]; puts(*c < -9 || *c == -2 ? "" : "SECRET");']
)
def test_nothing_of_a_hidden_test_reaches_the_feedback(body):
    hidden = Case(input="SECRET", output="(?x)\nLine 1: |SECRET", match="pattern", hidden=True)
    result = checked(body, hidden)
    assert (
        "another input" in result.feedback and "SECRET" not in result.feedback.split("Compiler")[0]
    )


def test_a_failure_comes_with_the_compilers_warnings():
    body = 'printf("%d", 1.5);'
    assert "Compiler warning: format" in checked(body).feedback
    passing = checked('int spare; puts("ok");')
    assert (passing.feedback, len(passing.warnings)) == ("", 1)


def test_waiting_for_a_core_is_not_a_timeout(monkeypatch):
    monkeypatch.setattr("pairwatch.tools.runners.sandbox.process.SLEEP_PER_CPU_SECOND", 0.2)
    busy = 'while (clock() < CLOCKS_PER_SEC / 2) {} puts("ok");'
    assert verdicts(checked(busy, cpu_seconds=1)) == ["passed"]


def test_a_timeout_is_not_remembered(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("pairwatch.tools.runners.sandbox.process.SLEEP_PER_CPU_SECOND", 0.1)
        assert verdicts(checked('usleep(700000); puts("ok");')) == ["timeout"]
    assert verdicts(checked('usleep(700000); puts("ok");')) == ["passed"]


def test_the_maths_library_is_linked_even_without_its_header():
    source = "#include <stdio.h>\ndouble cbrt(double);\n"
    source += 'int main(void) { double x; scanf("%lf", &x); printf("%g", cbrt(x)); }'
    task = Task(statement="Print the cube root.", tests=[Case(input="27", output="3")])
    assert check(source, task).trusted


@pytest.mark.parametrize(
    "body",
    [
        "struct timespec t = {0, 2e7}, was = t; nanosleep(&t, &t); ok = t.tv_nsec == was.tv_nsec;",
        "struct timespec t; clock_gettime(CLOCK_REALTIME, &t); void *f = pthread_cond_timedwait;"
        "ok = f && time(0) > t.tv_sec - 1000;",
        "sigset_t s; sigemptyset(&s); sigaddset(&s, SIGUSR1); sigprocmask(SIG_BLOCK, &s, 0);"
        "raise(SIGUSR1); sigwait(&s, &ok);",
    ],
)
def test_ordinary_calls_work_as_they_do_outside(body):
    headers = "".join(f"#include <{name}.h>\n" for name in ("stdio", "time", "signal", "pthread"))
    program = f'{headers}int main(void) {{ int ok = 0; {body} puts(ok ? "ok" : "no"); }}'
    assert check(program, OK).status == "passed"


def test_a_game_may_have_its_own_open_and_write():
    program = '#include <stdio.h>\nint open = 1;\nvoid write(void) { puts("ok"); }\n'
    task = Task(statement="Play.", tests=[Dialogue(steps=[Step(expect=r"\Aok\n\Z")])])
    assert check(program + "int main(void) { if (open) write(); }", task).status == "passed"


def test_an_inline_function_does_not_keep_the_sanitizers_out():
    program = "#include <stdio.h>\ninline int two(void) { return 2; }\n"
    program += 'int main(void) { int a[2] = {0}, n = two(); a[n] = 1; puts("ok"); }'
    assert verdicts(check(program, OK.model_copy(update={"cflags": "-O2"}))) == ["sanitizer"]


def test_an_error_status_comes_with_the_programs_last_words():
    assert "no file" in checked('fputs("no file", stderr); return 1;', Case(output="")).feedback
