from pathlib import Path

from pairwatch.tools.c import check
from pairwatch.tools.c.checking.coverage import suspect_lines
from pairwatch.tools.c.gap import likely_gaps
from pairwatch.tools.runners.native import find_toolchain
from pairwatch.tools.tasks import Case, Task, load_task

PROGRAM = """#include <stdio.h>
int size(int n) {
    int positive = n < 0 ? -n : n;
    return positive;
}
int main(void) {
    int n, table[2] = {0};
    scanf("%d", &n);
    if (size(n) < 10) puts("small");
    else
        puts("lrage");
    return table[n == 5 ? 2 : 0];
}
"""


def suspects(program, task):
    result = check(program, task)
    return result, [each.line for each in suspect_lines(program, result, task, find_toolchain())]


def cases(*pairs):
    return Task(statement="Do it.", tests=[Case(input=a, output=b) for a, b in pairs])


def test_the_part_to_rewrite_is_the_one_that_only_failing_tests_run():
    result, lines = suspects(PROGRAM, cases(("1", "small"), ("20", "large")))
    assert lines == [11]
    [gap] = likely_gaps(PROGRAM, result, lines)
    assert "return positive;" in gap.before and "lrage" not in gap.before


def test_with_no_passing_test_nothing_is_blamed():
    assert suspects(PROGRAM, cases(("20", "large")))[1] == []


def test_a_sanitizer_or_the_compiler_names_the_line_itself():
    assert suspects(PROGRAM, cases(("5", "small")))[1] == [12]
    assert suspects(PROGRAM.replace("return positive", "return x"), cases(("1", "small")))[1] == [4]


def test_a_players_games_count_too():
    game = Path(__file__).parents[2] / "solutions/fibonacci-game/right.c"
    program = game.read_text().replace(
        "score += answer == term;", "if (answer == term)\n score += 0;"
    )
    _, lines = suspects(program, load_task("fibonacci-game"))
    assert any("score += 0" in program.splitlines()[line - 1] for line in lines)
