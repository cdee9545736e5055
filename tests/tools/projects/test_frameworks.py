"""Each framework's output, from the real program where Debian has it, and as a sample otherwise."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairwatch.tools.projects import frameworks
from pairwatch.tools.projects.frameworks import Output, read_report
from pairwatch.tools.projects.project import open_project
from pairwatch.tools.projects.verdicts import result_of
from pairwatch.tools.projects.working_copy import WorkingCopy
from pairwatch.tools.runners.command import CommandRun
from pairwatch.tools.runners.native import find_toolchain
from pairwatch.tools.workspace.workspace import Workspace

# In each, `twice` is wrong, `good` passes, and `bad` fails on line 3 of t.c.
WRONG, RIGHT = (
    b"static int twice(int n) { return n + 1; }",
    b"static int twice(int n) { return 2 * n; }",
)
CMOCKA = """#include "all.h"
static void good(void **_) { assert_int_equal(twice(1), 2); }
static void bad(void **_) { assert_int_equal(twice(4), 8); }
static void later(void **_) { skip(); }
int main(void) {
    struct CMUnitTest all[] = {
        cmocka_unit_test(good), cmocka_unit_test(bad), cmocka_unit_test(later)};
    return cmocka_run_group_tests(all, 0, 0);
}"""
CHECK = """#include "all.h"
START_TEST(good) { ck_assert_int_eq(twice(1), 2); } END_TEST
START_TEST(bad) { ck_assert_int_eq(twice(4), 8); } END_TEST
int main(void) {
    Suite *suite = suite_create("s");
    TCase *all = tcase_create("all");
    tcase_add_test(all, good); tcase_add_test(all, bad); suite_add_tcase(suite, all);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    return srunner_ntests_failed(runner);
}"""
CRITERION = """#include "all.h"
Test(s, good) { cr_assert_eq(twice(1), 2); }
Test(s, bad) { cr_assert_eq(twice(4), 8); }
Test(s, later) { cr_skip_test("not yet"); }"""
BY_NAME = """#include "all.h"
int main(int count, char **words) {
    assert(!strstr(words[0], "bad") || twice(4) == 8);
    return strstr(words[0], "later") ? 77 : 0;
}"""
CMAKE = """cmake_minimum_required(VERSION 3.16)
project(s C)
enable_testing()
foreach(name good bad later)
    add_executable(${name} t.c)
    add_test(NAME ${name} COMMAND ${name})
endforeach()
set_tests_properties(later PROPERTIES SKIP_RETURN_CODE 77)
"""
MESON = """project('s', 'c')
foreach name : ['good', 'bad', 'later']
    test(name, executable(name, 't.c'), suite: 'unit')
endforeach
"""
AUTOTOOLS = {
    "configure.ac": "AC_INIT([s], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\n"
    "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    "Makefile.am": "check_PROGRAMS = good bad later\nTESTS = $(check_PROGRAMS)\n"
    "good_SOURCES = t.c\nbad_SOURCES = t.c\nlater_SOURCES = t.c\n",
}
WITH_CMOCKA = "$CC t.c -lcmocka &&"
REAL = {
    "cmocka": ("cmocka.h", {"t.c": CMOCKA}, f"{WITH_CMOCKA} ./a.out", ""),
    "tap": ("cmocka.h", {"t.c": CMOCKA}, f"{WITH_CMOCKA} CMOCKA_MESSAGE_OUTPUT=TAP ./a.out", ""),
    "junit": (
        "cmocka.h",
        {"t.c": CMOCKA},
        f"{WITH_CMOCKA} CMOCKA_MESSAGE_OUTPUT=XML CMOCKA_XML_FILE=r.xml ./a.out",
        "",
    ),
    "check": ("check.h", {"t.c": CHECK}, "$CC t.c $(pkg-config --libs check) && ./a.out", ""),
    "criterion": (
        "criterion/criterion.h",
        {"t.c": CRITERION},
        "$CC t.c -lcriterion && ./a.out",
        "s::",
    ),
    "ctest": ("cmake", {"t.c": BY_NAME, "CMakeLists.txt": CMAKE}, None, ""),
    "meson": ("meson", {"t.c": BY_NAME, "meson.build": MESON}, None, ""),
    "automake": ("automake", {"t.c": BY_NAME, **AUTOTOOLS}, None, ""),
}


def before_and_after(folder, texts, command):
    """The results of the wrong `twice`, and then of the right one."""
    files = {name: text.encode() for name, text in texts.items()} | {"twice.h": WRONG}
    for name, data in files.items():
        (folder / name).write_bytes(data)
    start, mended = Workspace(files), Workspace(files | {"twice.h": RIGHT})
    copy = WorkingCopy(open_project(folder, command), folder, find_toolchain())
    try:
        first, second = copy.run(start, start), copy.run(start, mended)
    finally:
        copy.close()
    return [
        result_of(each.run, each.report, first.report.listed, start) for each in (first, second)
    ]


@pytest.mark.parametrize("framework", REAL)
def test_the_real_program_is_read_and_its_usual_command_found(framework, tmp_path):
    needed, texts, command, prefix = REAL[framework]
    if not (shutil.which(needed) or Path("/usr/include", needed).exists() or os.getenv("CI")):
        pytest.skip(f"needs {needed}")
    headers = ["assert.h", "setjmp.h", "stdarg.h", "stddef.h", "stdint.h", "string.h"]
    headers += [needed] if needed.endswith(".h") else []
    header = "".join(f"#include <{name}>\n" for name in headers) + '#include "twice.h"\n'
    before, after = before_and_after(tmp_path, texts | {"all.h": header}, command)
    failure, *others = [test for test in before.tests if test.evidence]
    assert not others, before
    assert (before.passed_names, failure.name) == ({f"{prefix}good"}, f"{prefix}bad"), before
    assert (failure.evidence.place.file, failure.evidence.place.line) == ("t.c", 3)
    assert after.status == "passed" and after.passed_names == {f"{prefix}good", f"{prefix}bad"}


@pytest.mark.parametrize(
    ("compare", "name", "values"),
    [
        ("./a.out | diff -u a.expected -", "a.expected", ('"8"', '"5"')),
        ("./a.out > out; diff -u out a.expected; true", "a.expected", ('"8"', '"5"')),
        ("./a.out > out; cmp out a.expected", "a.expected", (None, None)),
        ("./a.out | diff -u a.expected - && echo PASS: a || echo FAIL: a", "a", ('"8"', '"5"')),
    ],
)
def test_a_script_that_compares_output_with_a_file(compare, name, values, tmp_path):
    source = '#include <stdio.h>\n#include "twice.h"\n'
    source += 'int main(void) { printf("a\\n%d\\n", twice(4)); }'
    texts = {"t.c": source, "a.expected": "a\n8\n"}
    before, after = before_and_after(tmp_path, texts, f"$CC t.c; {compare}")
    [test] = before.tests
    assert (test.name, (test.evidence.expected, test.evidence.got)) == (name, values)
    assert (test.evidence.place.file, test.evidence.place.line) == ("a.expected", 2)
    assert after.status == "passed"


UNITY_END = "\n\n-----\n3 Tests 1 Failures 1 Ignored \nFAIL\n"
SAMPLES = {
    "unity": f"t.c:1:a:PASS\nt.c:3:b:FAIL: Expected 8 Was 5:why\nt.c:9:c:IGNORE{UNITY_END}",
    "unity fixtures": f"..t.c:3:TEST(g, b):FAIL: Expected 8 Was 5\n!{UNITY_END}",
    "unity fixtures -v": f"TEST(g, a) PASS\nTEST(g, b)t.c:3::FAIL: Expected 8 Was 5{UNITY_END}",
    "unity, talking": f"n: 1 t.c:1:a:PASS\nn: 2 t.c:3:b:FAIL: Expected 8 Was 5{UNITY_END}",
    "unity fixtures -v, talking": "TEST(g, a)n: 1\n PASS (0 ms)\n"
    f"TEST(g, b)a PASS here\nn: 2 t.c:3::FAIL: Expected 8 Was 5{UNITY_END}",
    "tap": "TAP version 14\nok a \\# SKIP\n# Subtest: b\n    not ok 1 - inner\n    1..1\n"
    "not ok - b\n  ---\n  found: 5\n  wanted: 8\n  at:\n    file: t.c\n    line: 3\n"
    "  ...\nnot ok # TODO\n1..3\n",
    "libtap": "1..2\nok 1 - a\nnot ok 2 - b\n#   Failed test 'b'\n#   at t.c line 3.\n"
    "#          got: '5'\n#     expected: '8'\n",
    "ctest around unity": "1/2 Test #1: a ....   Passed    0.00 sec\n"
    "2/2 Test #2: b ....***Failed 0.00 sec\n"
    + "t.c:1:fine:PASS\n" * 20
    + f"t.c:3:x:FAIL: Expected 8 Was 5{UNITY_END}\n50% tests passed, 1 tests failed out of 2\n",
}
JUNIT = """<?xml version="1.0"?><testsuites><testsuite><testcase name="a"/></testsuite></testsuites>
<testsuites><testsuite><testcase name="b" file="t.c" line="3"><failure>a & b</failure></testcase>
</testsuite></testsuites>"""
CTEST = (
    "Test project {}\n1/1 Test #1: a ....{} 0.00 sec\n0% tests passed, 1 tests failed out of 1\n"
)


def judged(text, status=0, expected=(), files=None):
    report = read_report(Output(text, files or {}, status))
    return result_of(
        CommandRun(text, status), report, expected, Workspace({"t.c": b"\n\ncheck();"})
    )


def score(result):
    return len(result.passed_names), len(result.tests)


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_failure_has_its_values_and_outranks_the_exit_code(sample):
    result = judged(SAMPLES[sample])
    [failure] = [test for test in result.tests if test.evidence]
    assert score(result) == (1, 2) and failure.name in ("b", "TEST(g, b)")
    assert (failure.evidence.expected, failure.evidence.got) == ("8", "5")
    assert str(failure.evidence.place) == "t.c:3: check();"


@pytest.mark.parametrize("words", ["", "got 5 ", "got: 5 ", "[5]"])
def test_words_with_no_line_break_neither_hide_nor_double_a_result_of_check(words):
    failure, totals = "t.c:3:F:c:b:0: no\n", "50%: Checks: 2, Failures: 1, Errors: 0\n"
    log = f"Running suite(s): s\n{words}t.c:1:P:c:a:0: Passed\n{words}{failure}"
    result = judged(log + totals + failure, 1)
    assert ([test.name for test in result.tests], result.passed_names) == (["a", "b"], {"a"})


@pytest.mark.parametrize(
    "ending",
    [
        "not ok /b - ERROR:t.c:3:b: it failed\nBail out!\n",
        "not ok /b - Mine-FATAL-CRITICAL: at t.c:3\nBail out!\n",
        "**\n# ERROR:t.c:3:b: it failed\nnot ok 2 /b\n",
    ],
)
def test_glib_gives_the_place_inside_a_point_or_before_it(ending):
    first, second = judged(f"TAP version 14\n1..2\nok 1 /a\n{ending}", 1).tests[:2]
    assert (first.name, second.name, second.evidence.place.line) == ("/a", "/b", 3)


def test_junit_is_read_from_several_roots_among_other_xml():
    result = judged(
        "", 1, files={"a.xml": b"<a>", "b.xml": b"<testsuite>", "c.xml": JUNIT.encode()}
    )
    assert score(result) == (1, 2) and result.tests[1].evidence.place.line == 3


def test_a_rerun_is_the_same_test_but_another_build_is_not():
    failed = CTEST.format("debug", "***Failed")
    assert score(judged(failed + failed, 8)) == (0, 1)
    assert score(judged(failed + CTEST.format("release", " Passed"))) == (1, 2)


@pytest.mark.parametrize(
    ("output", "status", "expected", "said"),
    [
        ("1..2\nok 1 - a\n", 0, [], "ended early after a"),
        ("1..2\n", 0, [], "ended early"),
        ("TAP version 14\nok 1 - a\n", 0, [], "ended early after a"),
        ("1..1\nok 1 - a\nbail out! No disk.\n", 0, [], "ended early after a"),
        ("t.c:1:a:PASS\n", 0, [], "ended early after a"),
        ("[ RUN      ] a\n", 0, [], "a did not end"),
        ("Running suite(s): s\n", 0, [], "ended early"),
        ("[RUN ] s::a\n[PASS] s::a: (0.00s)\n", 0, [], "ended early after s::a"),
        ("1/2 a OK 0.01s\n", 0, [], "ended early after a"),
        ("make  check-TESTS\nPASS: a\n", 0, [], "ended early after a"),
        ("ok 1 - a\n1..1\n", 0, ["a", "b"], "no longer ran: b"),
        ("1..2\nok 1 - a\nok 2 - b # SKIP\n", 0, ["a", "b"], "no longer ran: b"),
        ("", 0, ["a"], "no longer ran: a"),
        ("t.c:1:a:PASS\n1 Tests 0 Failures 0 Ignored\n1..1\nnot ok 1 - b\n", 0, [], "not ok 1 - b"),
        ("t.c:1:a:PASS\nSegmentation fault\n", 139, [], "crashed after a: Segmentation fault"),
        ("1..1\nok 1\nleaks were found\n", 1, [], "leaks were found"),
        ("2c2\n< 8\n---\n> 5\n", 1, [], "> 5"),
        ("2c2\n< 8\n---\n> 5\n", 0, [], "> 5"),
        ("--- t/1.out\n+++ -\n@@ -1 +1 @@\n-8\n+5\n", 0, [], "differs from t/1.out"),
        ("a: t.c:3: main: Assertion `0' failed.\nAborted\n", 0, [], "Assertion"),
        ("sh: line 1:  12 Segmentation fault      ./$t\n1..1\nok 1\n", 0, [], "Segmentation"),
        ("t.c:1: error: unterminated #if\n    1 | #if 1\n", 2, [], "Compile error: unterm"),
        ("t.c:3: error: ISO C forbids it [-Wpedantic]\n", 2, [], "Compile error: ISO"),
        ("", 3, [], "exit code 3"),
        ("PASS: twice of one\nFAIL: twice of four\n", 0, [], "twice of four"),
        ("PASS: a\n[FAIL] b (expected 8, got 5)\n", 0, [], "got 5"),
        ("FAIL: a password should have a digit\n", 0, [], "a digit"),
        ("a sum must be even ... FAILED\n", 0, [], "be even"),
        ("Test 1: PASS\nTest 2: FAIL\n", 0, [], "Test 2"),
        ("Passed: 1, Failed: 1\n", 0, [], "Failed: 1"),
        ("1 failed, 1 passed\n", 0, [], "1 failed"),
        ("1..1\nok 1 - a\nFAIL: 4.expected\n", 0, [], "4.expected"),
        ("t.c:3:1: error: expected ';'\n", 2, ["a"], "Compile error: expected ';'"),
    ],
)
def test_what_is_no_pass(output, status, expected, said):
    result = judged(output, status, expected)
    assert result.status != "passed" and said in result.feedback


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("all is ok\nok\n", []),
        ("1..1\nok 1 - got 2\n", ["got 3"]),
        ("1..0 # SKIP\n", []),
        ("0 errors, 0 failures", []),
        ("Aborted\nplain.txt enc.out differ: byte 1, line 1\n", []),
        ("1..100 checked\nAborted transfers are retried\n", []),
        ("[ RUN      ] a\n[ ERROR ] no file\n[       OK ] a\n", ["a"]),
        ("FAILED: 0 of 9\nFAILED tests: 0\nPASS FAIL\nIt should say: FAIL\n", []),
        ("1..2\nok 1 - returns: FAIL\nnot ok 2 # TODO: FAILED\n", []),
        ("--- old\n+++ new\n@@ -1 +1 @@\n-a\n+b\n", []),
        ("..\n2 Tests 0 Failures 0 Ignored", ["test 1", "TEST(g, b)"]),
        ("100%: Checks: 2, Failures: 0, Errors: 0", ["test 1", "b"]),
    ],
)
def test_what_is_a_pass(output, expected):
    assert judged(output, expected=expected).status == "passed"


def test_a_test_that_words_its_failure_as_a_compiler_does_has_failed():
    assert judged("t.c:3: error: expected 8, got 5\n", 1).status == "failed"


def test_a_place_is_no_test_that_has_to_run_again():
    assert read_report(Output("a: PASS\nFAIL t.c:8\nb: FAIL\n", status=1)).listed == ["a", "b"]


@pytest.mark.parametrize(
    ("end", "status"), [("1 Tests 0 Failures 0 Ignored", "passed"), ("", "failed")]
)
def test_unitys_totals_may_be_only_in_the_files_of_results(end, status):
    line = "t.c:1:a:PASS\n"
    files = {"results/a.txt": f"{line}1 Tests 0 Failures 0 Ignored".encode()}
    assert judged(line, files=files | {"results/b.txt": end.encode()}).status == status


def test_a_summary_or_a_recap_need_not_run_again():
    printed = "PASS: a\nFAIL: b\nFailures:\nFAIL: b\nTESTS FAILED\n"
    assert read_report(Output(printed, status=1)).listed == ["a", "b"]


def test_a_new_framework_is_one_new_file(tmp_path, monkeypatch):
    (tmp_path / "cheers.py").write_text(
        "from . import LIBRARY as DEPTH, Report, Reported\n"
        "def read(output):\n    return Report([Reported(n, 'passed') for n in output.text.split()])"
    )
    monkeypatch.setattr(frameworks, "__path__", [*frameworks.__path__, str(tmp_path)])
    monkeypatch.setattr(frameworks, "_frameworks", frameworks._frameworks.__wrapped__)
    assert judged("hip hooray").passed_names == {"hip", "hooray"}


LINES = [
    *"\n".join([*SAMPLES.values(), JUNIT, CTEST]).split("\n"),
    *("[ RUN      ] a", "[  FAILED  ] a", "[FAIL] s::a: CRASH!", "t.c:1:F:c:a:0: no", "FAIL: a"),
    *("# TOTAL: 1", "1/2 a FAIL 0.1s", "--- a.ok\n+++ -\n@@ -1 +1 @@\n-a", "Summary of Failures:"),
]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(LINES) | st.text(max_size=9)), st.integers(0, 1))
def test_any_jumble_has_distinct_names_and_passes_only_if_all_does(lines, status):
    result = judged("\n".join(lines), status)
    assert len({test.name for test in result.tests}) == len(result.tests) > 0
    assert (result.status == "passed") == (len(result.passed_names) == len(result.tests))
    assert not (status and result.status == "passed")


@pytest.mark.parametrize(
    ("printed", "status", "states"),
    [
        ("PASSED: 16\nFAILED: 0\nPASSED: 16\nFAILED: 0\n", 0, []),
        ("16 PASSED\n0 FAILED\n", 0, []),
        ("PASS: 3/3\nFAIL: 0/3\n", 0, []),
        ("FAIL sums\nPASSED: 15\nFAILED: 1\n", 1, ["failed"]),
        ("PASSED: 14\nFAILED: 2\n", 0, ["failed"]),
        ("7 a == b - FAILED\nTests failed: 1\nTests passed: 9\n", 0, ["failed"]),
        ("10 tests, 9 passed, 1 failed\n", 0, ["failed"]),
        ("Expected failures: 2\nTests failed: 0\n", 0, []),
        ("FAIL 0\nPASS 1\nPASS 2\n", 0, ["failed", "passed", "passed"]),
    ],
)
def test_a_tally_is_no_test_but_may_be_the_only_word_of_a_failure(printed, status, states):
    assert [test.state for test in read_report(Output(printed, status=status)).tests] == states
