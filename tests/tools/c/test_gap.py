import pytest

from pairwatch.tools.c import CheckResult, find_program
from pairwatch.tools.c.gap import likely_gaps
from pairwatch.tools.results import Evidence, Place

HEAD = "#include <stdio.h>\nstruct pair { int a, b; };\n"
TWICE = "int twice(int n) {\n    return n + 2; /* } */\n}\n"
SHOW = 'void show(int n) {\n    printf("%d\\n", n);\n    fflush(stdout);\n}\n'
MAIN = 'int main(void) {\n    int n;\n    scanf("%d", &n);\n    show(twice(n));\n}\n'
PROGRAM = HEAD + TWICE + SHOW + MAIN
FAILED = CheckResult(status="failed")


def last_lines(program, result=FAILED):
    return [gap.before.rpartition("\n")[2].strip() for gap in likely_gaps(program, result)]


def test_functions_come_longest_first_and_main_keeps_its_reading():
    assert last_lines(PROGRAM) == ["void show(int n) {", "int twice(int n) {", 'scanf("%d", &n);']


@pytest.mark.parametrize("last", ['printf("%d", readings[0]);', "show(n);\n    while (getchar());"])
def test_only_a_read_before_the_output_is_kept(last):
    assert last_lines(MAIN.replace("show(twice(n));", last)) == ['scanf("%d", &n);']


@pytest.mark.parametrize(
    ("line", "gaps"), [(4, ["int twice(int n) {"]), (1, []), (11, ["int main(void) {"])]
)
def test_a_compile_error_has_to_lie_in_the_gap(line, gaps):
    result = CheckResult(status="compile_error", build_error=Evidence(place=Place(line=line)))
    assert last_lines(PROGRAM, result) == gaps


@pytest.mark.parametrize("program", ["", "int main(void) { int n", "}} {", "int table[] = {1};"])
def test_a_text_without_a_whole_function_has_no_gap(program):
    assert last_lines(program) == []


def test_a_function_is_filled_at_its_own_brace_and_the_rest_is_kept():
    gap, body = (
        likely_gaps(PROGRAM, FAILED)[1],
        "\n    if (n) { printf(\"}%c\", '}'); }\n    return 2 * n;\n}",
    )
    assert [end for end in range(len(body) + 1) if gap.is_filled(body[:end])] == [len(body)]
    text, (start, end) = gap.reply(body + "\n\nvoid more(")
    assert text[start:end] == body
    assert find_program(text) == f"{HEAD}int twice(int n) {{{body}\n{SHOW}{MAIN}"


def test_the_end_of_main_may_be_followed_by_a_new_function():
    gap, rest = (
        likely_gaps(PROGRAM, FAILED)[2],
        "\n    more();\n}\nint more(void) { return 0; }\n```",
    )
    assert [end for end in range(len(rest) + 1) if gap.is_filled(rest[:end])] == [len(rest)]


@pytest.mark.parametrize("index", [0, 2])
def test_a_model_that_starts_its_reply_again_is_taken_at_its_word(index):
    gap, whole = likely_gaps(PROGRAM, FAILED)[index], f"Here it is:\n```c\n{PROGRAM}```"
    assert [end for end in range(len(whole) + 1) if gap.is_filled(whole[:end])] == [len(whole)]
    assert gap.reply(whole) == (whole, None)
