"""Contest packages: their validators, groups, constants and limits."""

import shutil

import pytest
from command import pairwatch

from pairwatch.tools.c import check
from pairwatch.tools.errors import InputError
from pairwatch.tools.results import TestResult
from pairwatch.tools.tasks import load_task
from pairwatch.tools.tasks.loading import requested_task, task_from_data
from pairwatch.tools.tasks.scoring import score

NEW = "problem_format_version: 2025-09\n"
BASE = {
    "problem.yaml": NEW,
    "task.toml": "sanitizers = false",
    "statement/problem.en.md": "Print any multiple of n.",
    "data/sample/1.in": "3\n",
    "data/sample/1.ans": "3\n",
}
IN_C = """#include <stdio.h>
int main(int count, char **args) {
    int n, said; char name[999];
    fscanf(fopen(args[1], "r"), "%d", &n);
    if (scanf("%d", &said) == 1 && said % n == 0) return 42;
    sprintf(name, "%sjudgemessage.txt", args[3]);
    fputs("No multiple.", fopen(name, "w"));
    return 43;
}"""
IN_PYTHON = """import sys
if int(input()) % int(open(sys.argv[1]).read()):
    open(sys.argv[3] + "teammessage.txt", "w").write("No multiple.")
    sys.exit(43)
sys.exit(42)"""
VALIDATORS = {
    "c": {"output_validator/v.c": IN_C},
    "c++": {"output_validator/v/v.cc": '#include "v.h"', "output_validator/v/v.h": IN_C},
    "python": {"output_validator/__main__.py": "import v", "output_validator/v.py": IN_PYTHON},
    "scripts": {
        "output_validator/build": "#!/bin/sh\ncc v.c -o v",
        "output_validator/run": '#!/bin/sh\n"$(dirname "$0")/v" "$@"',
        "output_validator/v.c": IN_C,
    },
    "legacy, two": {
        "problem.yaml": "validation: custom",
        "output_validators/any.py": "raise SystemExit(42)",
        "output_validators/multiple/v.py": IN_PYTHON,
    },
}


def program(body):
    return f'#include <stdio.h>\nint main(void) {{ int n; scanf("%d", &n); {body} }}'


@pytest.fixture
def package(tmp_path):
    def package(files):
        for name, text in (BASE | files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return load_task(tmp_path)

    return package


@pytest.mark.parametrize("kind", VALIDATORS)
def test_a_validator_decides(kind, package):
    if kind == "c++" and not shutil.which("c++"):
        pytest.skip("no C++ compiler")
    task = task_from_data(package(VALIDATORS[kind]).model_dump(mode="json"))
    assert check(program('printf("%d", 2 * n);'), task).trusted
    assert "No multiple." in check(program('printf("%d", n + 1);'), task).feedback
    assert task.statement.endswith("Sample input:\n3\nSample output:\n3")


def test_a_validator_is_confined_and_its_failure_is_no_pass(package, tmp_path):
    nosy = f"open({str(tmp_path / 'problem.yaml')!r})\nraise SystemExit(42)"
    result = check(program(""), package({"output_validator/v.py": nosy}))
    assert result.status == "failed" and "exited with 1, not 42 or 43" in result.feedback


def test_a_validator_that_does_not_build_is_named(package):
    with pytest.raises(InputError, match="validator cannot be built"):
        check(program(""), package({"output_validator/v.c": "int main("}))


def test_a_served_graph_takes_no_validator(package):
    sent = package(VALIDATORS["c"]).model_dump(mode="json") | {"cflags": ""}
    with pytest.raises(InputError, match="validator cannot be sent"):
        requested_task(sent)


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ('printf("%d\\n", 2 * n); fflush(stdout); scanf("%d", &n);', "passed"),
        ('puts("1"); fflush(stdout); for (;;);', "wrong_output"),
        ("", "wrong_output"),
        ("return 1;", "crash"),
        ('puts("6"); return 1;', "crash"),
        ('puts("6"); scanf("%d", &n);', "timeout"),
    ],
)
def test_in_an_interactive_problem_the_first_to_fail_decides(body, verdict, package):
    files = {
        "problem.yaml": f"{NEW}type: interactive\nlimits:\n  time_limit: 0.3",
        "output_validator/v.c": IN_C.replace("    if (", 'puts("3"); fflush(stdout); if ('),
        "data/sample/1.interaction": "<3\n>6\n",
    }
    task = package(files)
    assert [test.verdict for test in check(program(body), task).tests] == [verdict]
    assert task.statement.endswith(":\n<3\n>6") and task.tests[0].hidden


def test_a_second_pass_gets_the_validators_input(package):
    twice = """import sys
n = int(open(sys.argv[1]).read())
if int(input()) != n: sys.exit(43)
if n == 3: open(sys.argv[3] + "nextpass.in", "w").write("4")
sys.exit(42)"""
    task = package({"problem.yaml": f"{NEW}type: multi-pass", "output_validator/v.py": twice})
    assert check(program('printf("%d", n);'), task).status == "passed"
    assert check(program('puts("3");'), task).status == "failed"


def test_constants_reach_all_that_the_format_names(package, tmp_path):
    files = {
        "problem.yaml": NEW + "constants:\n  k: {value: 5000, tex: '5,000'}\n  ok: 42",
        "statement/problem.en.md": "{{k}} {{k.value}} {{k.tex}} {{other}}",
        "data/sample/test_group.yaml": "output_validator_args: ['{{k}}']",
        "output_validator/v.py": "import sys\nsys.exit({{ok}} + (input() != sys.argv[4]))",
        "include/c/driver.c": "#include <stdio.h>\nint f(void);\n"
        'int main(void) { printf("%d", f() + {{k}}); }',
        "submissions/accepted/a.c": "int f(void) { return {{ok}} - 42; }",
    }
    assert package(files).statement.startswith("5000 5000 5,000 {{other}}")
    assert pairwatch("check", tmp_path / "submissions", tmp_path).exit_code == 0


def test_tex_loses_its_comments_and_nothing_else(package):
    kept = "5\\% \\verb|a % b| \\url{a%20b}\n\\begin{lstlisting}\nn % 2\n\\end{lstlisting}\n"
    text = f"% Secret.\n{kept}\\begin{{comment}}Secret.\\end{{comment}}\\constant{{k}}\\\\% Secret."
    files = {"problem.yaml": NEW + "constants: {k: 7}", "statement/problem.de.md": ""}
    task = package(files | {"problem_statement/problem.tex": text})
    assert task.statement == f"{kept}7\\\\"


def test_the_limits_are_the_packages_own(package):
    task = package({"problem.yaml": NEW + "limits: {memory: 128, time_limit: 0.2}"})
    deep = 'volatile char a[50 << 20]; a[0] = n; printf("%d", a[0]);'
    assert check(program(deep), task).status == "passed"
    slow = "#include <time.h>\n" + program('while (clock() < 700000); printf("%d", n);')
    assert "within 0.2 seconds" in check(slow, task).feedback


CASES = ("sample/1", "secret/a/1", "secret/a/2", "secret/b/1", "secret/b/2")
NEW_GROUPS = {
    "problem.yaml": f"{NEW}type: scoring",
    "data/secret/a/test_group.yaml": "max_score: 30",
    "data/secret/b/test_group.yaml": "max_score: 70\nscore_aggregation: sum\nrequire_pass: sample",
}
LEGACY_GROUPS = {
    "problem.yaml": "type: scoring",
    "data/testdata.yaml": "on_reject: continue\ngrader_flags: ignore_sample",
    "data/secret/testdata.yaml": "grader_flags: accept_if_any_accepted",
    "data/secret/a/testdata.yaml": "accept_score: 30\ngrader_flags: min",
    "data/secret/b/testdata.yaml": "accept_score: 35\non_reject: break",
}


@pytest.mark.parametrize(
    ("groups", "scores"),
    [(NEW_GROUPS, [100, 30, 70, 70, 65, 65]), (LEGACY_GROUPS, [100, 100, 70, 70, 30, 65])],
)
def test_groups_make_a_score(groups, scores, package):
    task = package(groups | {f"data/{name}.{end}": "3" for name in CASES for end in ("in", "ans")})

    def failing(name):
        results = [TestResult(name=n, verdict="crash" if n == name else "passed") for n in CASES]
        return score(task.groups, results)

    assert [*map(failing, ("", *CASES))] == scores


def test_a_validator_may_give_part_of_the_score(package):
    half = "import sys\nopen(sys.argv[3] + 'score_multiplier.txt', 'w').write('0.5')\nsys.exit(42)"
    files = {"problem.yaml": f"{NEW}type: scoring", "output_validator/v.py": half}
    task = package(files | {"data/secret/1.in": "1", "data/secret/1.ans": ""})
    assert score(task.groups, check(program(""), task).tests) == 50
