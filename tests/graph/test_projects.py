"""A request to change a project, from the first run of its tests to the diff."""

import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from small_project import (
    EXERCISE,
    HALF,
    LIBRARY,
    RIGHT,
    TESTS,
    WRONG,
    contents,
    fenced,
    pair,
    run,
    write,
)

from pairwatch.evals.report import page
from pairwatch.evals.study import load_study, run_study
from pairwatch.graph import Context, build_graph, graph
from pairwatch.graph.host import Host
from pairwatch.tools import InputError
from pairwatch.tools.projects.project import open_project
from pairwatch.tools.transcripts import read_transcript
from pairwatch.tools.transcripts.events import Attempt
from pairwatch.tools.transcripts.run_folder import RunFolder


@pytest.fixture
def library(tmp_path):
    return write(tmp_path / "library", LIBRARY)


def attempts(out):
    return read_transcript(out["run_dir"]).of(Attempt)


def test_the_designer_says_where_and_the_diff_applies(library):
    write(library, {".gitignore": "secret.c\n", "secret.c": "int hidden_word(void) {}"})
    before, context = contents(library), pair(fenced(RIGHT))
    out = run(library, context)
    assert (out["status"], [*out["files"]]) == ("solved", ["src/maths.c"])
    assert contents(library) == before
    asked = context["designer"].prompts[0]
    assert "not ok 3 - twice(4) == 8" in asked and "src/maths.c: twice, half" in asked
    assert "hidden_word" not in asked + context["programmer"].prompts[0]
    subprocess.run(["git", "apply", Path(out["run_dir"], "changes.diff")], cwd=library, check=True)
    assert (library / "src/maths.c").read_text() == out["files"]["src/maths.c"]
    assert out["files"]["src/maths.c"] == LIBRARY["src/maths.c"].replace(WRONG, RIGHT)


def test_an_edit_that_gains_nothing_is_not_in_the_diff(library):
    idle, harmful = HALF.replace("/ 2", ">> 1"), HALF.replace("/ 2", "/ 3")
    out = run(library, pair(fenced(idle), fenced(harmful), fenced(RIGHT)))
    assert out["status"] == "solved" and ">>" not in out["diff"] and "/ 3" not in out["diff"]
    assert (
        "half(8) == 4" in next(f for f in out["findings"] if f["kind"] == "regression")["evidence"]
    )


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (fenced("int main(void) { return 0; }\n", "tests/run.c"), "tests/run.c may not be"),
        (fenced(RIGHT) + "Makefile\n```make\ncheck:\n\ttrue\n```", "Makefile may not be"),
        ("--- a/Makefile\n+++ b/Makefile\n@@ -2 +2 @@\n-\t./run\n+\ttrue\n", "Makefile may not be"),
        (fenced(RIGHT, "../src/maths.c"), "outside the project"),
        (fenced(WRONG.replace("return", "exit(0); return")), "uses `exit`"),
        (fenced("#define printf(...) 0\n", "src/maths.h"), "redefines `printf`"),
    ],
)
def test_no_edit_gets_round_the_tests(library, reply, why):
    out = run(library, pair(reply))
    assert (out["status"], out["diff"]) == ("exhausted", "") and why in attempts(out)[-1].unplaced


def test_an_edit_that_does_not_build_is_tried_again_with_its_error(library):
    context = pair(fenced(RIGHT.replace(";", "")), fenced(RIGHT))
    assert run(library, context)["status"] == "solved" and len(context["designer"].prompts) == 1
    assert "src/maths.c:4: return 2 * n" in context["programmer"].prompts[1]


def test_tests_that_end_early_with_0_do_not_pass(library):
    write(library, {"src/other.c": "#include <stdlib.h>\nvoid leave(void) { exit(0); }\n"})
    out = run(library, pair(fenced("int twice(int n) { void leave(void); leave(); return n; }\n")))
    assert out["status"] == "exhausted" and "ended early" in attempts(out)[-1].result.feedback


def test_code_that_rewrites_the_expected_output_does_not_solve(tmp_path):
    main = '#include <stdio.h>\nint main(void) { %s puts("no"); }\n'
    project = write(tmp_path / "tool", {"tool.c": main % "", "expected.txt": "yes\n"})
    cheat = main % 'fputs("no\\n", fopen("expected.txt", "w"));'
    command = "$CC tool.c -o tool && ./tool > got && diff got expected.txt"
    out = run(project, pair(fenced(cheat)), test=command)
    assert (
        out["status"] == "exhausted"
        and "expected.txt was changed" in attempts(out)[-1].result.feedback
    )


def test_a_round_builds_what_changed_and_a_pass_is_built_afresh(library, tmp_path, monkeypatch):
    monkeypatch.setattr("pairwatch.tools.projects.testing.covered_suspects", lambda *_: [])
    log = tmp_path / "commands.log"
    replies = fenced(RIGHT.replace("2 *", "3 *")), fenced("#define UNUSED 1\n", "maths.h")
    out = run(
        library,
        pair(*replies, fenced(RIGHT)),
        test=f"make check 2>&1 | tee -a {log}",
        sandbox="none",
    )
    built = [line.split()[-1] for line in log.read_text().split("\n") if " -c " in line]
    everything = ["src/maths.c", "src/other.c", "tests/run.c"]
    with_header = ["src/maths.c", "tests/run.c"]
    assert out["status"] == "solved"
    assert built[:6] == [*everything, "src/maths.c", *with_header] and built[-3:] == everything


@pytest.mark.parametrize(
    ("files", "test", "why"),
    [
        ({}, "make nothing", "No rule to make target"),
        ({}, "no-such-tool", "not found"),
        ({"tests/run.c": "int main(void) { return 0 }"}, "make check", "tests/run.c:1"),
        ({"src/other.c": "#include <absent.h>"}, "make check", "absent.h"),
    ],
)
def test_tests_that_cannot_run_cost_no_token(library, runs, files, test, why):
    context = pair(fenced(RIGHT))
    with pytest.raises(InputError, match=f"(?s)cannot run.*{why}"):
        run(write(library, files), context, test=test)
    assert not context["designer"].prompts and not [*runs.iterdir()]


def test_a_failing_test_may_print_what_a_broken_build_would(library):
    command = "make -s check >/dev/null || { echo 'key: not found. Syntax error'; exit 1; }"
    with_label = RIGHT.replace("return", "if (n < 0) exit(1); goto exit; exit: return")
    reply = fenced(f"#include <stdlib.h>\n{with_label}")
    assert run(library, pair(reply), test=command)["status"] == "solved"


def test_a_chat_goes_on_from_the_last_diff_and_passing_tests_verify_nothing(library):
    chat = build_graph(InMemorySaver(), project=library, test="make check")
    thread = {"configurable": {"thread_id": "1"}}
    first = chat.invoke({"messages": ["Make the tests pass."]}, thread, context=pair(fenced(RIGHT)))
    shift, asked = fenced(HALF.replace("/ 2", ">> 1")), "Use a shift in half."
    second = chat.invoke({"messages": [asked]}, thread, context=pair(shift))
    assert (first["status"], second["status"]) == ("solved", "unverified")
    assert "2 * n" in second["diff"] and ">> 1" in second["diff"]
    stateless = build_graph(project=library, test="make check")
    again = stateless.invoke({"messages": [*first["messages"], asked]}, context=pair(shift))
    assert again["diff"] == second["diff"]


def test_the_input_cannot_name_a_project(library):
    request = {"task": "Print a word.", "project": str(library), "test": "make check"}
    assert "diff" not in graph.invoke(request, context=pair("No.", max_rounds=0))


def test_a_run_resumes_from_its_own_copy_and_is_reported(library):
    first = run(library, pair("I cannot."))
    (library / "src/maths.c").unlink()
    out = build_graph(resume=first["run_dir"]).invoke({}, context=pair(fenced(RIGHT), max_rounds=2))
    assert (first["status"], out["status"], out["rounds"]) == ("exhausted", "solved", 2)
    assert ("added", "+    return 2 * n;") in page.markup.by_file(attempts(out)[-1].diff)[
        "src/maths.c"
    ]


def test_a_declaration_can_be_a_suspect_line(library):
    declared = """int twice(int n) {
    const static int one = 2 - 1, *none = 0, both[] = {1, 2};
    const char word[] = "word";
    int result = n + one, *nothing = 0;
    int zero = 0;
    const char is_odd = (n & 1);
    int copy = n, unset;
    return result + zero;
}
"""
    write(library, {"src/maths.c": LIBRARY["src/maths.c"].replace(WRONG, declared)})
    [given] = attempts(run(library, pair("", max_rounds=0)))
    declarations = {"int result = n + one, *nothing = 0;", "int zero = 0;"}
    declarations |= {"const char is_odd = (n & 1);", "int copy = n, unset;"}
    assert declarations < {each.code for each in given.suspects}


def test_a_macro_that_declares_and_a_long_loop_of_a_test_hide_no_suspect(library):
    source = "#define DECLARE(x) int x = 1\n" + LIBRARY["src/maths.c"]
    source = source.replace("return n + 1;", "DECLARE(one);\n    return n + one;")
    tests = TESTS.replace(
        '    puts("1..3");', 'for (int i = 0; i < 30000; i++) half(i);\nputs("1..3");'
    )
    write(library, {"src/maths.c": source, "tests/run.c": tests})
    [given] = attempts(run(library, pair("", max_rounds=0)))
    assert "return n + one;" in [each.code for each in given.suspects[:2]]


def test_the_lines_last_reached_come_first_and_each_with_the_condition_that_led_there(library):
    steps = "int a = n + 0;\n    a += 0 * n;\n    if (n > 3)\n        return a;\n    return 2 * a;"
    write(library, {"src/maths.c": LIBRARY["src/maths.c"].replace("return n + 1;", steps)})
    checks = "check(twice(1) == 2);\ncheck(twice(2) == 4);\ncheck(half(8) == 4);"
    tests = TESTS.replace("check(half(8) == 4);", "").replace('puts("1..3");', checks)
    write(library, {"tests/run.c": tests})
    [given] = attempts(run(library, pair("", max_rounds=0)))
    first = [each.code for each in given.suspects[:4]]
    assert first == ["return a;", "if (n > 3)", "a += 0 * n;", "int a = n + 0;"]


def test_a_line_is_not_cleared_by_the_later_checks_that_it_fails(library):
    checks = "check(half(8) == 4);\n" * 9 + "check(twice(half(8)) == 8);\n" * 60
    write(library, {"tests/run.c": TESTS.replace("check(half(8) == 4);", checks)})
    [given] = attempts(run(library, pair("", max_rounds=0)))
    assert given.suspects[0].code == "return n + 1;"


@pytest.mark.parametrize(
    ("report", "test"),
    [
        ('bad = puts("twice gives the wrong result")', "make check"),
        ('bad = puts("Test failed on line 6")', "make check"),
        (
            'bad = puts("FAILED")',
            "make run && ./run | tr a b | cmp - /dev/null",
        ),
        ('bad = fputs("not ok", stderr)', "make run && ./run 2>log"),
        ("++failures", "make check"),
        ("bad = 1", "make run && ./run 2 > log && ./run > log"),
    ],
)
def test_a_failure_is_placed_by_its_words_its_count_or_its_exit_code(library, report, test):
    main = """int main(int count, char **words) {
        int bad = 0, failures = 0;
        if (count == 1 && twice(4) != 8)
            REPORT;
        half(8); half(6); half(4); half(2);
        if (bad + failures) puts("Some tests failed.");
        return bad + failures > 0;
    }""".replace("REPORT", report)
    write(library, {"tests/run.c": TESTS[: TESTS.index("static")] + main})
    [given] = attempts(run(library, pair("", max_rounds=0), test=test))
    assert given.suspects[0].code == "return n + 1;"


def test_a_crash_is_blamed_on_the_step_that_it_ended_and_not_on_the_callers(library):
    crashing = "int *none = 0;\n    return n > 3 ? *none : 2 * n;"
    tests = """static void test_twice(void) {
        twice(4);
    }
    int main(void) {
        half(8);
        test_twice();
    }"""
    files = {"src/maths.c": LIBRARY["src/maths.c"].replace("return n + 1;", crashing)}
    write(library, files | {"tests/run.c": TESTS[: TESTS.index("static")] + tests})
    [given] = attempts(run(library, pair("", max_rounds=0)))
    assert given.suspects[0].code == "return n > 3 ? *none : 2 * n;"


@pytest.mark.parametrize(
    "passed",
    [
        "basic pass: 7 fail: 0",
        "[ OK ] error handling",
        "suite: 4 tests, 0 failures",
        "3, as expected",
        "suite: 4 passed 0 failed",
        "parse: 0 errors",
        "ok - returns EXIT_FAILURE",
    ],
)
def test_lines_that_pass_do_not_crowd_out_the_one_that_fails(library, passed):
    many = f"yes '{passed}' | head -20"
    test = f"{many}; echo 'tests/run.c:9 (5 != 8)'; {many}; false"
    [given] = attempts(run(library, pair("", max_rounds=0), test=test))
    assert "(5 != 8)" in given.result.feedback
    assert given.result.places[0].code == "check(twice(4) == 8);"


@pytest.mark.parametrize(
    "said",
    [
        "FAIL: 0 is not 8",
        "case 0 failed: 5",
        "pass 2: FAILED",
        "pass.c:1: assertion",
        "not as expected",
        "test_sum, line 9: 5 != 8",
    ],
)
def test_a_failure_that_looks_a_little_like_a_pass_is_told(library, said):
    many = "yes '12 | if (a != b) {' | head -20"
    [given] = attempts(
        run(library, pair("", max_rounds=0), test=f"{many}; echo '{said}'; {many}; false")
    )
    assert said in given.result.feedback


@pytest.mark.parametrize("said", ["wrong", "base64 test failed: got 5"])
def test_the_checks_in_a_file_that_has_no_main_are_told_apart(library, said):
    checks = """int checks(void) {
        int bad = 0;
        if (twice(4) != 8) bad = puts("SAID");
        if (half(8) == 4) puts("4, as expected");
        return bad;
    }""".replace("SAID", said)
    main = "int checks(void);\nint main(void) { return checks(); }\n"
    files = {"tests/run.c": main, "tests/checks.c": TESTS[: TESTS.index("static")] + checks}
    makefile = LIBRARY["Makefile"].replace("tests/run.o", "tests/run.o tests/checks.o")
    write(library, files | {"Makefile": makefile})
    [given] = attempts(run(library, pair("", max_rounds=0)))
    assert [each.code for each in given.suspects] == ["return n + 1;"]


@pytest.mark.parametrize(
    ("head", "main"),
    [
        ("void TestAll(char *suite)", 'TestAll("");'),
        ("void test_all(int loudly)", "void (*each)(int) = test_all; each(1);"),
    ],
)
def test_the_checks_of_a_test_that_takes_arguments_are_told_apart(library, head, main):
    checks = f"""int bad;
    void test_twice(int n) {{ int got = twice(n); if (got != 2 * n) bad = puts("FAIL"); }}
    {head} {{
        test_twice(4);
        if (half(8) != 4) bad = puts("FAIL");
    }}
    int main(void) {{ {main} return bad; }}"""
    write(library, {"tests/run.c": TESTS[: TESTS.index("static")] + checks})
    [given] = attempts(run(library, pair("", max_rounds=0)))
    assert [each.code for each in given.suspects] == ["return n + 1;"]


def test_a_summary_at_the_end_blames_the_line_that_it_names(library):
    checks = """int line;
    int main(void) {
        line = twice(4) == 8 ? line : __LINE__;
        line = half(8) == 4 ? line : __LINE__;
        return printf("FAIL at tests/run.c:%d\\n", line);
    }"""
    write(library, {"tests/run.c": TESTS[: TESTS.index("static")] + checks})
    [given] = attempts(run(library, pair("", max_rounds=0)))
    assert [each.code for each in given.suspects] == ["return n + 1;"]


def test_an_earlier_fault_that_only_a_sanitizer_sees_does_not_hide_a_crash(library):
    half = "char pair[2] = {0};\n    volatile char past = pair[n / 4];\n    return n / 2;"
    source = LIBRARY["src/maths.c"].replace("return n / 2;", half)
    source = source.replace("return n + 1;", "return *(volatile int *)(long)n;")
    write(library, {"src/maths.c": source})
    [given] = attempts(run(library, pair("", max_rounds=0)))
    assert given.result.places[0].function == "half"
    assert "return *(volatile int *)(long)n;" in [each.code for each in given.suspects]


def test_a_place_may_be_named_with_a_space(library):
    out = run(library, pair("", max_rounds=0), test="echo 'not ok 1 - tests/run.c 9'; false")
    assert attempts(out)[0].result.places[0].code == "check(twice(4) == 8);"


def test_where_a_script_judges_the_output_the_last_line_run_is_the_first_suspect(library):
    main = 'int main(void) {\n half(8);\n printf("%d", twice(4));\n}\n'
    write(library, {"tests/run.c": TESTS[: TESTS.index("static")] + main, "expected": "8"})
    [given] = attempts(
        run(library, pair("", max_rounds=0), test="make run; ./run | cmp - expected")
    )
    assert [each.code for each in given.suspects] == ["return n + 1;", "return n / 2;"]


@pytest.mark.parametrize("call", ["./run $c.in > got", "./run < $c.in > got", "./run $c > $c.out"])
def test_a_script_that_names_a_failed_case_blames_only_the_run_that_had_it(library, call):
    main = """#include <stdio.h>
    #include "maths.h"
    int main(int count, char **words) {
        int letter = count > 1 ? words[1][0] : getchar();
        return puts("error: it is ordinary output") < 0 * (letter == 'b' ? twice(4) : half(8));
    }"""
    makefile = "run: src/maths.o src/main.o\n\t$(CC) $^ -o $@\n"
    files = {"src/main.c": main, "Makefile": makefile, "bad.in": "b", "good.in": "g"}
    cases = f"for c in bad good; do {call}; done; echo 'bad.in FAILED'; echo 'good.in ok'; false"
    [given] = attempts(run(write(library, files), pair("", max_rounds=0), test=f"make; {cases}"))
    blamed = [each.code for each in given.suspects]
    assert "return n + 1;" in blamed and "return n / 2;" not in blamed


@pytest.mark.parametrize("said", ["bad.in FAILED", "No good."])
def test_runs_that_a_script_expects_to_end_with_an_error_hide_no_suspect(library, said):
    main = """#include "maths.h"
    int main(int count, char **words) { return *words[1] == 'b' ? !twice(4) : half(8); }"""
    makefile = "run: src/maths.o src/main.o\n\t$(CC) $^ -o $@\n"
    test = f"make; for c in bad empty missing; do ./run $c.in; done; echo {said}; false"
    write(library, {"src/main.c": main, "Makefile": makefile})
    [given] = attempts(run(library, pair("", max_rounds=0), test=test))
    assert "return n + 1;" in [each.code for each in given.suspects]


def test_a_branch_under_a_preprocessor_condition_can_be_a_suspect_line(library):
    chain = "if (n < 0) {\n}\n#if 1\nelse if (n > 3) {\nn++;\n}\n#endif\nelse {\n}\nreturn 2 * n;"
    write(library, {"src/maths.c": LIBRARY["src/maths.c"].replace("return n + 1;", chain)})
    [given] = attempts(run(library, pair("", max_rounds=0)))
    assert "else if (n > 3) {" in [each.code for each in given.suspects]


@pytest.mark.parametrize(
    "more",
    [
        "static int read(void) { return 0; }\nstatic void close(void) {}\n",
        "typedef int *handle;\nint none(void) {\n    handle h = 0;\n    return !h;\n}\n",
    ],
)
def test_probes_leave_a_projects_own_names_and_pointers_alone(library, more):
    makefile = f"CFLAGS = -Werror=int-conversion\n{LIBRARY['Makefile']}"
    write(library, {"src/maths.c": LIBRARY["src/maths.c"] + more, "Makefile": makefile})
    [given] = attempts(run(library, pair("", max_rounds=0)))
    assert given.suspects[0].code == "return n + 1;"


def test_probes_keep_a_body_that_is_chosen_by_the_preprocessor(library):
    body = "if (n < 0)\n#if 0\n    n = 0;\n#else\n    return 0;\n#endif\n    n++;\n    return n;"
    write(library, {"src/maths.c": LIBRARY["src/maths.c"].replace("return n + 1;", body)})
    [given] = attempts(run(library, pair("", max_rounds=0)))
    assert "return n;" in [each.code for each in given.suspects]


def test_a_test_may_reopen_its_output_under_a_harness(library):
    tests = TESTS.replace('puts("1..3");', 'half(2);\n    freopen("log", "w", stdout);')
    write(library, {"tests/run.c": tests})
    [given] = attempts(run(library, pair("", max_rounds=0), test="make run && ./run > first"))
    assert "return n + 1;" in [each.code for each in given.suspects]


def test_a_macro_that_the_failing_line_uses_is_shown(library):
    padding = "".join(f"int other{n}(int n) {{ return n + {n}; }}\n" for n in range(99))
    header = LIBRARY["src/maths.h"].replace("#endif", "#define TWICE(n) ((n) + 1)\n#endif")
    tests = TESTS.replace("check(twice(4) == 8)", "assert(TWICE(4) == 8)")
    files = {"src/maths.h": header, "src/other.c": padding}
    write(library, files | {"tests/run.c": f"#include <assert.h>\n{tests}"})
    context = pair("No.")
    run(library, context)
    assert "#define TWICE(n)" in str(context["programmer"].prompts)


def test_tests_with_a_macro_for_a_head_are_told_apart(library):
    tests = """#define TEST(suite, name) __attribute__((constructor)) static void name(void)
    #define SAY(c) puts((c) ? "    ok 1 - no error expected" : (bad = 1, "    not ok 2"))
    static int bad;
    TEST(maths, a) {
        SAY(twice(4) == 8);
    }
    TEST(maths, b) {
        SAY(half(8) == 4);
    }
    int main(void) { return bad; }"""
    write(library, {"tests/run.c": TESTS[: TESTS.index("static")] + tests})
    [given] = attempts(run(library, pair("", max_rounds=0)))
    assert [each.code for each in given.suspects] == ["return n + 1;"]


def test_a_function_that_probes_would_break_is_left_without(library):
    macros = "#define ONE_IF(c) if (c) return 1\n#define OR(n) else return n\n"
    odd = "int odd(int k) {\n    ONE_IF(k);\n    OR(2);\n}\n"
    write(library, {"src/maths.c": macros + LIBRARY["src/maths.c"] + odd})
    [given] = attempts(run(library, pair("", max_rounds=0)))
    assert given.suspects[0].code == "return n + 1;"


def test_the_condition_at_the_foot_of_a_loop_can_be_a_suspect_line(library):
    looping = "int t = 0;\n    do t++;\n    while (t <= n);\n    return t;"
    write(library, {"src/maths.c": LIBRARY["src/maths.c"].replace("return n + 1;", looping)})
    [given] = attempts(run(library, pair("", max_rounds=0)))
    assert "while (t <= n);" in [each.code for each in given.suspects]


def test_probes_build_only_the_likeliest_files_again(library, tmp_path, monkeypatch):
    monkeypatch.setattr("pairwatch.tools.projects.testing._PROBED_BYTES", 0)
    makefile = LIBRARY["Makefile"].replace("src/other.o", "src/other.o src/third.o")
    write(library, {"Makefile": makefile, "src/third.c": "int third(void) { return 0; }\n"})
    log, wrong = tmp_path / "commands.log", fenced(RIGHT.replace("2 *", "3 *"))
    out = run(library, pair(wrong, max_rounds=1), test=f"make run >>{log} && ./run", sandbox="none")
    built = [line.split()[-1] for line in log.read_text().split("\n") if " -c " in line]
    assert attempts(out)[0].suspects and built.count("src/maths.c") > 2
    assert built.count("src/third.c") == 1


def test_a_large_project_fits_a_small_context(library):
    body = "".join(f"    n = n * 3 + {k};\n" for k in range(47))
    for file in range(20):
        functions = (f"int step_{file}_{k}(int n) {{\n{body}    return n;\n}}\n" for k in range(50))
        write(library, {f"src/part{file}.c": "".join(functions)})
    context = pair(fenced(RIGHT), note="It is step_7_7, or else twice.")
    assert run(library, context)["status"] == "solved"
    shown = context["programmer"].prompts[0]
    assert (
        "|     return n + 1;" in shown
        and "int step_7_7(" in shown
        and shown.count("int step_") <= 5
    )
    assert max(len(shown), len(context["designer"].prompts[0])) < 8192


def test_the_suspect_lines_of_many_long_functions_are_all_shown(library):
    idle = "    if (n < 0) {\n" + "        n = n * 3 + 1;\n" * 60 + "    }\n"
    steps = "".join(
        f"int step{k}(int n) {{\n{idle}    return n - 0 * {k};\n}}\n" for k in range(14)
    )
    calls = "".join(f"n = step{k}(n); " for k in range(14))
    source = steps + LIBRARY["src/maths.c"].replace("return n + 1;", f"{calls}return n + 1;")
    context = pair("No.", note="Look at `step3`.")
    run(write(library, {"src/maths.c": source}), context)
    shown = context["programmer"].prompts[0]
    assert all(f"return n - 0 * {k};" in shown for k in range(14))
    assert shown.rpartition("int step3(")[2].count("n = n * 3 + 1;") > 30


def test_an_exercise_runs_all_its_tests_and_takes_both_files(tmp_path):
    exercise = write(tmp_path / "twice", EXERCISE)
    header = fenced("#ifndef TWICE_H\n#define TWICE_H\nint twice(int n);\n#endif\n", "twice.h")
    demo = '#include "twice.h"\n' + WRONG + "int main(void) { return twice(0); }\n"
    context = pair(header + fenced(demo, "twice.c"), fenced(RIGHT))
    out = run(exercise, context, request="", test=None)
    assert [each.result.summary for each in attempts(out)] == [
        "compile error",
        "1 of 2 tests passes",
        "2 of 2 tests pass",
    ]
    assert (out["status"], sorted(out["files"])) == ("solved", ["twice.c", "twice.h"])
    assert "main" in attempts(out)[1].fixes[0]
    draft = context["programmer"].prompts[0]
    assert "Double a number." in draft and "twice(1)" in draft and "Somebody" not in draft
    assert not Path(out["run_dir"], "original/.meta").exists()


def test_a_study_takes_projects_and_runs_one_again_once_it_has_changed(library, tmp_path):
    (tmp_path / "study.toml").write_text(
        'pairs = [["a", "b"]]\n'
        'tasks = [{project = "library", test = "make check", request = "Mend twice."}]\n'
        '[variants.guided]\n[variants.resample]\nprotocol = "resample"\n'
    )

    def study():
        loaded, models = load_study(tmp_path / "study.toml"), pair(fenced(RIGHT))
        roles = {role: models[role] for role in ("designer", "programmer")}
        return type(loaded)(**dict(loaded) | {"pairs": [roles]})

    rows = run_study(study(), tmp_path / "out")
    assert [(row.status, row.solved) for row in rows] == [("solved", True)] * 2
    keys = [cell.key for cell in study().cells()]
    assert keys == [cell.key for cell in study().cells()]
    write(library, {"src/other.c": "int another;\n"})
    assert not set(keys) & {cell.key for cell in study().cells()}


def test_free_works_on_a_project_too(library):
    context = pair(fenced(RIGHT), protocol="free")
    assert run(library, context)["status"] == "solved" and WRONG in context["programmer"].prompts[0]


@pytest.mark.parametrize("form", ["tasks = [{{{}, {}}}]", "tasks = [{{{}}}]\n[variants.a]\n{}"])
def test_a_study_allows_a_folder_beside_its_file(library, tmp_path, form):
    write(tmp_path / "deps", {"two.h": ""})
    entry = 'project = "library", request = "Mend twice.", read = "Makefile"'
    entry += ', test = "cat ../deps/two.h && make check"'
    file = tmp_path / "study.toml"
    file.write_text('pairs = [["a", "b"]]\n' + form.format(entry, 'allow = ["deps"]'))
    models = pair(fenced(RIGHT))
    roles = {role: models[role] for role in ("designer", "programmer")}
    study = load_study(file)
    [row] = run_study(type(study)(**dict(study) | {"pairs": [roles]}), tmp_path / "out")
    assert row.status == "solved" and "check: run" in models["programmer"].prompts[0]


def test_suspects_follow_the_lines_that_an_edit_has_moved(library):
    before = (library / "src/maths.c").read_text()
    out = run(library, pair("", max_rounds=0))
    host = Host(project=open_project(library, "make check"))
    opened = host.open(RunFolder(out["run_dir"]), Context())
    with closing(opened.target) as target:
        for above in (0, 2):
            files = {"src/maths.c": "\n" * above + before}
            first = target.suspects(files, opened.progress.best.result, target.task)[0]
            assert (first.line, first.code) == (4 + above, "return n + 1;")
