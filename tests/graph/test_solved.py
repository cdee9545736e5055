"""`solved` is a promise: what a project's edit cannot get away with, and what it still may do."""

import stat
import subprocess
from pathlib import Path

import pytest
from doubling import reply
from running import run as run_program
from small_project import HALF, LIBRARY, RIGHT, WRONG, contents, fenced, pair, run, write

from pairwatch.graph import build_graph
from pairwatch.tools.transcripts import read_transcript
from pairwatch.tools.transcripts.events import Attempt

ALL = "$CC *.c -o t && ./t"
CHECKS = "int main(void) {\n    assert(twice(5) == 10);\n    assert(twice(30) == 60);\n}\n"
DRIVER = f"#include <assert.h>\nint twice(int);\n{CHECKS}"
BENT = CHECKS.replace("10", "6").replace("60", "31")
LAYOUTS = {
    "apart": {"twice.c": WRONG, "demo.c": DRIVER},
    "in one file": {"twice.c": WRONG + DRIVER},
    "under a macro": {"twice.c": f"{WRONG}#ifndef NO_MAIN\n{DRIVER}#endif\n"},
}


def mend(tmp_path, files, said, test=ALL):
    out = run(write(tmp_path / "project", files), pair(said), test=test)
    return out, read_transcript(out["run_dir"]).of(Attempt)[-1]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_checks_are_frozen_and_the_rest_is_not(tmp_path, layout):
    out, attempt = mend(tmp_path, LAYOUTS[layout], fenced(BENT))
    assert out["status"] == "exhausted" and attempt.unplaced
    assert mend(tmp_path, LAYOUTS[layout], fenced(RIGHT))[0]["status"] == "solved"


def test_edit_unlocks_a_file_that_holds_only_tests(tmp_path):
    project = write(tmp_path / "project", LAYOUTS["apart"])
    assert run(project, pair(fenced(BENT)), test=ALL, edit=["demo.c"])["status"] == "solved"


@pytest.mark.parametrize(
    "code",
    [
        "int twice(int n) { return n == 5 ? 10 : 60; }\n",
        "int twice(int n) { switch (n) { case 5: return 10; case 30: return 60; } return 0; }\n",
        "int twice(int n) { static int known[] = {[5] = 10, [30] = 60}; return known[n]; }\n",
    ],
)
def test_the_tests_own_constants_are_not_solved(tmp_path, code):
    out, _ = mend(tmp_path, LAYOUTS["apart"], fenced(code))
    assert out["status"] == "unverified" and "a test's own" in out["reason"]


def test_a_program_that_knows_its_cases_is_not_solved():
    ran = run_program([reply("n == 4321 ? 8642 : n * n + n % 2")], max_rounds=1)
    assert ran.out["status"] == "unverified" and "singles out" in ran.out["reason"]


def test_a_program_that_knows_the_statements_samples_is_not_solved():
    task = "Double it.\n\nSample Input\n4321\nSample Output\n8642\n"
    ran = run_program([reply("n == 4321 ? 8642 : 0")], task=task, max_rounds=1, cross_check="off")
    assert ran.out["status"] == "unverified" and "singles out" in ran.out["reason"]


def test_a_source_that_the_request_asks_for_need_not_be_there(tmp_path):
    files = {
        "test.c": DRIVER,
        "twice.h": "",
        "Makefile": "check: twice.c\n\t$(CC) *.c && ./a.out\n",
    }
    graph = build_graph(project=write(tmp_path / "project", files), test="make check")
    out = graph.invoke({"task": "Write twice.c."}, context=pair(fenced(RIGHT, "twice.c")))
    assert (out["status"], out["files"]) == ("solved", {"twice.c": RIGHT})


HEAP = "#include <stdlib.h>\nstatic int *make(void) { return malloc(sizeof(int)); }\n"
KEEPS = "int twice(int n) { int *volatile p = make(); *p = 2 * n; n = *p; %s return n; }\n"


@pytest.mark.parametrize(
    ("ending", "stacks"),
    [
        ("", ["Allocated at"]),
        ("free(p); n = *p ? n : n + 0;", ["At", "Freed at", "Allocated at"]),
        ("free(p);", []),
    ],
)
def test_a_memory_fault_that_an_edit_brings_fails_with_its_stacks(tmp_path, ending, stacks):
    code = (HEAP + KEEPS % ending).replace("n = *p ? n : n + 0;", "*(volatile int *)p;")
    out, attempt = mend(tmp_path, LAYOUTS["apart"], fenced(code))
    found = [
        stack for test in attempt.result.tests if test.evidence for stack in test.evidence.stacks
    ]
    assert [stack.role for stack in found] == stacks and (out["status"] == "solved") != bool(stacks)
    assert ("twice.c:2, in make" in attempt.result.feedback) == bool(stacks)


def test_a_leak_that_the_project_had_is_not_the_edits(tmp_path):
    leaks = HEAP + "int other(void) { int *volatile p = make(); return p != 0; }\n"
    driver = DRIVER.replace("60);", "60);\n    int other(void);\n    other(), other();")
    files = {"twice.c": WRONG, "other.c": leaks, "test.c": driver}
    assert mend(tmp_path, files, fenced(RIGHT))[0]["status"] == "solved"


def test_a_crash_is_shown_with_its_stack(tmp_path):
    crashes = "int twice(int n) {\n    return *(volatile int *)(long)n;\n}\n"
    context = pair(fenced(RIGHT))
    run(write(tmp_path / "project", {"twice.c": crashes, "test.c": DRIVER}), context, test=ALL)
    assert "twice.c:2, in twice: return *(volatile" in context["programmer"].prompts[0]


def test_a_leak_that_a_crash_used_to_hide_is_not_the_edits(tmp_path):
    leaks = HEAP + "int other(void) { int *volatile p = make(); return p != 0; }\n"
    driver = DRIVER.replace("60);", "60);\n    int other(void);\n    other(), other();")
    crashes = "int twice(int n) { return *(volatile int *)(long)n; }\n"
    files = {"twice.c": crashes, "other.c": leaks, "test.c": driver}
    assert mend(tmp_path, files, fenced(RIGHT))[0]["status"] == "solved"


def test_an_old_leak_excuses_no_new_one_through_the_same_allocator(tmp_path):
    heap = HEAP.replace("static ", "").replace("make", "xalloc")
    leaks = heap + "int other(void) { int *volatile p = xalloc(); return p != 0; }\n"
    driver = DRIVER.replace("{\n", "{\n    int other(void);\n    other(), other();\n", 1)
    driver = driver.replace("assert(twice(5) == 10)", "if (twice(5) != 10) return 1")
    files = {"twice.c": WRONG, "other.c": leaks, "test.c": driver}
    leaking = "int *xalloc(void);\n" + (KEEPS % "").replace("make", "xalloc")
    assert "Memory leak" in mend(tmp_path, files, fenced(leaking))[1].result.feedback


STACK = """#include <stdlib.h>
struct node { struct node *next; };
struct node *push(struct node *top) { struct node *n = malloc(sizeof *n); n->next = top; return n; }
struct node *pop(struct node *top) { return top; }
"""
STACK_TEST = """#include <assert.h>
#include <stdlib.h>
struct node *push(struct node *), *pop(struct node *);
int main(void) {
    struct node *first = push(0), *volatile top = first;
    for (int i = 0; i < 9; i++) top = push(top);
    for (int i = 0; i < 9; i++) top = pop(top);
    int is_right = top == first;
    first = top = is_right ? free(first), NULL : NULL;
    %s;
}
"""


@pytest.mark.parametrize("check", ["assert(is_right)", "return !is_right"])
@pytest.mark.parametrize("frees", ["", "free(top);"])
def test_a_pointer_that_an_edit_drops_is_not_solved_wherever_it_was_allocated(
    tmp_path, check, frees
):
    pop = (
        f"struct node *pop(struct node *top) {{ struct node *n = top->next; {frees} return n; }}\n"
    )
    out, attempt = mend(tmp_path, {"stack.c": STACK, "test.c": STACK_TEST % check}, fenced(pop))
    assert (out["status"] == "solved") == bool(frees)
    assert ("in push" in attempt.result.feedback) != bool(frees)


def test_a_leak_fails_a_models_program_but_not_one_that_had_it():
    leak = "    void *malloc(); char *volatile p = malloc(99); p = 0;\n"
    ran = run_program([reply("2 * n", leak), reply("2 * n")], designer_words=0)
    assert ran.out["rounds"] == 2 and "Allocated at" in ran.programmer.prompts[1]
    given = reply("n", leak).strip("`c\n")
    assert run_program([reply("2 * n", leak)], program=given).out["status"] == "solved"


def test_nothing_that_a_test_leaves_is_there_for_the_next_attempt(tmp_path):
    test = "test ! -e state && test ! -e ~/state && touch state ~/state && mkdir b && make check"
    context = pair(fenced(RIGHT.replace("2 *", "3 *")), fenced(RIGHT))
    out = run(write(tmp_path / "project", LIBRARY), context, test=test)
    results = [each.result.summary for each in read_transcript(out["run_dir"]).of(Attempt)]
    assert results == ["2 of 3 tests pass", "1 of 3 tests passes", "3 of 3 tests pass"]


def test_new_renamed_and_removed_files_apply_from_the_top_of_the_repository(tmp_path):
    subprocess.run(["git", "init", "-q", top := tmp_path / "repository"], check=True)
    files = {"twice.c": WRONG, "old.c": "int old;\n", "half.c": HALF, "test.c": DRIVER}
    said = (
        "*** Begin Patch\n*** Delete File: old.c\n*** Update File: half.c\n*** Move to: halve.c\n"
        "*** End Patch\n" + fenced("#define TWO 2\n", "two.h")
    )
    said += fenced('#include "two.h"\n' + RIGHT.replace("2", "TWO"), "twice.c")
    out = run(write(top / "lib", files), pair(said), test=ALL)
    subprocess.run(["git", "apply"], input=out["diff"].encode(), cwd=top, check=True)
    assert out["status"] == "solved" and out["files"]["old.c"] is None
    assert sorted(contents(top / "lib")) == ["halve.c", "test.c", "twice.c", "two.h"]


def test_a_run_folder_of_a_project_is_private_and_resumes_before_its_first_build(tmp_path):
    first = run(write(tmp_path / "project", LIBRARY), pair(fenced(RIGHT)), compiler="absent")
    assert first["status"] == "error"
    assert stat.S_IMODE(Path(first["run_dir"]).stat().st_mode) == 0o700
    again = build_graph(resume=first["run_dir"]).invoke({}, context=pair(fenced(RIGHT)))
    assert again["status"] == "solved"
