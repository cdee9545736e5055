import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairwatch.tools.projects.frameworks import Output, read_report
from pairwatch.tools.projects.verdicts import result_of
from pairwatch.tools.runners.command import CommandRun
from pairwatch.tools.workspace.workspace import Workspace

UNITY = (
    "t.c:1:a:PASS\nt.c:9:b:FAIL: Expected 1 Was 2\nt.c:20:c:IGNORE\n\n"
    "3 Tests 1 Failures 1 Ignored\n"
)
TAP = "1..3\nok 1 - a\nnot ok 2 - b\n# Expected 1\nok 3 - c # SKIP no network\n"
CTEST = """    Start 1: a
1/3 Test #1: a ..........   Passed    0.00 sec
    Start 2: b
2/3 Test #2: b ..........***Failed    0.00 sec
t.c:9:inner:FAIL: Expected 1 Was 2
3/3 Test #3: c ..........***Skipped   0.00 sec
67% tests passed, 1 tests failed out of 3
"""
JUNIT = """<testsuite><testcase name="a"/><testcase name="c"><skipped/></testcase>
<testcase name="b"><failure message="Expected 1"/></testcase></testsuite>"""


def judged(output, status=0, expected=(), files=(), stopped=""):
    return result_of(
        CommandRun(output, status, stopped),
        read_report(Output(output, files)),
        expected,
        Workspace({}),
    )


@pytest.mark.parametrize("output", [UNITY, TAP, CTEST, JUNIT])
def test_each_test_is_read_and_a_failure_outranks_the_exit_code(output):
    result = judged(output)
    assert {t.name: t.verdict for t in result.tests} == {"a": "passed", "b": "wrong_output"}
    assert result.status == "failed" and "Expected 1" in result.feedback


def test_junit_is_read_from_files_among_other_xml():
    assert judged("", 1, files=[b"<a>", b"<b/>", JUNIT.encode()]).summary == "1 of 2 tests passes"


@pytest.mark.parametrize(
    ("output", "status", "expected", "said"),
    [
        ("1..2\nok 1 - a\n", 0, [], "ended early after a"),
        ("1..2\n", 0, [], "ended early"),
        ("t.c:1:a:PASS\n", 0, [], "ended early after a"),
        ("ok 1 - a\n1..1\n", 0, ["a", "b"], "no longer ran: b"),
        ("1..2\nok 1 - a\nok 2 - b # SKIP\n", 0, ["a", "b"], "no longer ran: b"),
        ("", 0, ["a"], "no longer ran: a"),
        ("t.c:1:a:PASS\nSegmentation fault\n", 139, [], "crashed after a: Segmentation fault"),
        ("1..1\nok 1\nleaks were found\n", 1, [], "leaks were found"),
        ("", 3, [], "exit code 3"),
        ("a.c:3:1: error: expected ';'\n", 2, ["a"], "Compile error: expected ';'\na.c:3"),
    ],
)
def test_what_is_no_pass(output, status, expected, said):
    result = judged(output, status, expected)
    assert result.status != "passed" and said in result.feedback


@pytest.mark.parametrize(
    ("output", "expected"),
    [("all is ok\nok\n", []), ("1..1\nok 1 - got 2\n", ["got 3"]), ("0 errors, 0 failures", [])],
)
def test_what_is_a_pass(output, expected):
    assert judged(output, expected=expected).status == "passed"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from((UNITY + TAP + CTEST + JUNIT).split("\n"))), st.integers(0, 1))
def test_any_jumble_has_distinct_names_and_passes_only_if_all_does(lines, status):
    result = judged("\n".join(lines), status)
    assert len({test.name for test in result.tests}) == len(result.tests) > 0
    assert (result.status == "passed") == (len(result.passed_names) == len(result.tests))
    assert not (status and result.status == "passed")
