"""Cases with arguments, files and exit codes; strict matching; a course's flags."""

import pytest
from c_programs import checked, source, verdicts

from pairwatch.tools import InputError
from pairwatch.tools.bytes_as_text import as_text
from pairwatch.tools.c import check
from pairwatch.tools.runners.sandbox import watch
from pairwatch.tools.tasks import Case, Dialogue, Step, Task, load_task
from pairwatch.tools.tasks.loading import requested_task, task_from_data, task_to_toml

COPY = r"""#include <stdio.h>
int main(int argc, char **argv) {
    if (argc != 3) return fprintf(stderr, "usage: %s FROM TO\n", argv[0]), 1;
    FILE *from = fopen(argv[1], "r"), *to = fopen(argv[2], "w");
    for (int c; (c = getc(from)) != EOF;) putc(c, to);
}"""
GIVEN = {"args": "'a b' out/c", "files": {"a b": "text"}}


def test_a_tool_is_judged_by_all_that_a_case_expects():
    right = [
        Case(**GIVEN, output_files={"out/c": "text"}),
        Case(exit_code=1, stderr="usage: ./program FROM TO"),
    ]
    assert check(COPY, Task(statement="Copy.", tests=right)).trusted
    wrong = {
        'Expected content of out/c: "other"': Case(**GIVEN, output_files={"out/c": "other"}),
        "did not write the file out/d": Case(**GIVEN, output_files={"out/d": ""}),
        "status 1 instead of 2": Case(exit_code=2),
        'Expected error output: ""': Case(exit_code=1, stderr=""),
        "status 1 instead of 0": Case(output=""),
    }
    result = check(COPY, Task(statement="Copy.", tests=[*wrong.values()]))
    assert verdicts(result) == ["wrong_output"] * 4 + ["crash"]
    assert all(said in test.detail for said, test in zip(wrong, result.tests, strict=True))
    assert result.feedback.startswith('Arguments: "a b", "out/c"\nFile a b: "text"\n')


def test_without_tests_a_usage_message_is_no_crash():
    assert check(COPY, "Copy a file.").status == "passed"
    assert verdicts(check(source("return 1;"), "Copy a file.")) == ["crash"]


def test_an_expected_exit_code_hides_no_memory_error():
    body = "char *p = malloc(1); p[1] = 0; return 1;"
    assert verdicts(checked(body, Case(exit_code=1))) == ["sanitizer"]
    assert verdicts(checked(body, Case(exit_code=1), sanitizers=False)) == ["passed"]


def test_a_program_that_ignores_its_arguments_is_doubted():
    task = Task(statement="Double it.", tests=[Case(args=["21"], output="42")], sanitizers=False)
    doubles = '#include <stdlib.h>\nint main(int n, char **v) { printf("%d", 2 * atoi(v[1])); }'
    assert check(source('puts("42");'), task).doubt and check(doubles, task).trusted


def test_strict_matching_compares_bytes():
    due = [b"\xe9 \n", b"\xe9\n", b"\xe9 ", b"\xe9 \r\n", b"\xe8 \n", "é \n".encode()]
    cases = [Case(output=as_text(each)) for each in due]
    result = checked(r'printf("\xe9 \n");', *cases, match="strict")
    assert verdicts(result) == ["passed"] + ["wrong_output"] * 5
    assert result.feedback.endswith('Expected output: "\\xe9\\n"\nActual output: "\\xe9 \\n"')


def test_the_flag_overrides_all_but_patterns_and_the_key_only_what_is_unsaid():
    tests = [Case(output="1", **keys) for keys in ({}, {"tolerance": 1}, {"match": "pattern"})]
    task = Task(statement="Print 1.", tests=tests, match="strict")
    assert [case.match for case in task.tests] == ["strict", "exact", "pattern"]
    strict = load_task(task, match="strict").tests
    assert [(case.match, case.tolerance) for case in strict[1:]] == [("strict", 0), ("pattern", 0)]


@pytest.mark.parametrize(
    ("main", "cflags", "status"),
    [
        ("int main(void) { BODY // Not C89.\n}", "-ansi -pedantic -Werror", "compile_error"),
        ("int main(void) { int spare; BODY }", "-Wall -Werror", "compile_error"),
        ("int main(void) { int spare; BODY }", "-Werror -fsanitize=address -lm", "passed"),
        ("void main(void) { BODY }", "-Wall -Werror", "compile_error"),
        ("void main(void) { BODY }", "-std=c99", "passed"),
        ("int main(void) { puts(WORD); }", "-D WORD='\"ok\"'", "passed"),
    ],
)
def test_a_courses_flags_replace_the_usual_ones(main, cflags, status):
    task = Task(statement="Print ok.", tests=[Case(output="ok")], cflags=cflags)
    result = check("#include <stdio.h>\n" + main.replace("BODY", 'puts("ok");'), task)
    assert (result.status, result.notes) == (status, ())


@pytest.mark.parametrize(
    "flag",
    ["-fplugin=x.so", "-include /etc/passwd", "@file", "-Wl,-T,x", "-B.", "-I/", "-o x", "'"],
)
def test_a_flag_that_names_a_file_or_a_program_is_refused(flag):
    with pytest.raises(InputError, match="cflags: "):
        load_task("sum-two", cflags=flag)


def test_a_graphs_input_carries_no_flags_but_a_stored_task_keeps_them():
    task = load_task("sum-two", cflags="-ansi")
    assert requested_task(task) == task == task_from_data(task.model_dump(mode="json"))
    with pytest.raises(InputError, match="cflags cannot be sent"):
        requested_task(task.model_dump(mode="json"))
    assert "cflags" not in Task.model_json_schema()["properties"]


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ({"input": "1"}, "a case needs output"),
        ({"output_files": {"/etc/passwd": ""}}, "stays inside"),
        ({"output": "", "files": {"a/../../b": ""}}, "stays inside"),
        ({"output": "", "files": {"a": "", "a/b": ""}}, "both a file and a folder"),
        ({"output": "", "args": ["\0"]}, "args.1"),
        ({"exit_code": 256}, "at most 255"),
    ],
)
def test_a_case_that_cannot_be_run_is_refused(case, said):
    with pytest.raises(InputError, match=said):
        requested_task({"statement": "Do it.", "tests": [case]})


def test_a_case_with_files_is_written_as_toml_and_read_again(tmp_path):
    tests = Case(**GIVEN, output_files={"out/c": "text"}), Case(output="")
    (tmp_path / "a.toml").write_text(task_to_toml(task := Task(statement="Copy.", tests=tests)))
    assert load_task(tmp_path / "a.toml").tests == task.tests


def test_without_proc_a_sleep_is_not_taken_for_a_read(monkeypatch):
    monkeypatch.setattr(watch, "_INPUT_CALLS", None)
    game = Dialogue(steps=[Step(expect="ready"), Step(send="x", expect="done")])
    body = 'usleep(200000); puts("ready"); getchar(); usleep(200000); puts("done");'
    assert checked(body, game, sanitizers=False).trusted
