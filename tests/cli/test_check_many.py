"""`check` on a course's submissions."""

import csv
import json
from pathlib import Path

import pytest
from command import pairwatch

ADDS = '#include <stdio.h>\nint main(void) { int a, b; scanf("%d %d", &a, &b); PRINT return 0; }\n'
RULES = ("--cflags", "-ansi -pedantic -Werror", "--match", "strict", "--no-sanitizers")
FILES = {
    "tests/input1.txt": "1 2\n",
    "tests/output1.txt": "3\n",
    "tests/input2.txt": "4 5\n",
    "tests/output2.txt": "9\n",
    "=class/2.c": ADDS.replace("PRINT", 'printf("%d\\n", a + b);'),
    "=class/10.c": ADDS.replace("PRINT", 'printf("%d", a + b);'),
    "=class/late/binary.c": "\0\1",
    "=class/late/chatty.c": "Here is my work:\n" + ADDS.replace("PRINT", ""),
    "=class/notes.txt": "",
}
STATUSES = {
    "=class/2.c": "passed",
    "=class/10.c": "failed",
    "=class/late/binary.c": "no_code",
    "=class/late/chatty.c": "compile_error",
}


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def test_a_folder_gives_a_table_and_a_sheet():
    done = pairwatch("check", "=class", "tests", *RULES, "--csv", "marks.csv")
    *lines, total = done.stdout.splitlines()
    assert [tuple(line.split()[:2]) for line in lines] == [*STATUSES.items()]
    assert done.exit_code == 1 and total.startswith("4 checked: 1 passed")
    assert "found 2 tests" in done.stderr and "Not checked" in done.stderr
    assert "=class/notes.txt" in done.stderr
    header, first, second, *_ = csv.reader(Path("marks.csv").read_text("utf-8-sig").splitlines())
    assert " ".join(header) == "student id file status passed tests fault note 1 2"
    assert first == ["2", "", "'=class/2.c", "passed", "2", "2", "", "", "passed", "passed"]
    assert second[4:7] == ["0", "2", "wrong_output in test 1"]


def test_an_interrupted_check_leaves_the_old_sheet(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    Path("marks.csv").write_text("last week")
    monkeypatch.setattr("pairwatch.cli.check._show_row", interrupt)
    assert pairwatch("check", "=class", "tests", *RULES, "--csv", "marks.csv").exit_code == 130
    assert Path("marks.csv").read_text() == "last week"


def test_the_settings_file_counts_unless_a_flag_overrides_it():
    command = ("check", "=class/10.c", "tests", "--no-sanitizers")
    Path("pairwatch.toml").write_text('match = "strict"\nmax_rounds = 3\n')
    assert pairwatch(*command).exit_code == 1
    assert pairwatch(*command, "--match", "exact").exit_code == 0
    Path("pairwatch.toml").write_text('mach = "strict"\n')
    assert "Did you mean 'match'?" in pairwatch(*command).stderr
    Path("pairwatch.toml").write_text('compiler = "./evil"\n')
    assert "add --trust" in pairwatch(*command).stderr


def test_a_page_shows_the_failing_case_and_explains_an_overrun():
    overrun = 'int v[2]; v[a / 2] = 0; printf("%s\\n", a < 4 ? "<b>" : "8");'
    Path("=class/2.c").write_text(ADDS.replace("PRINT", overrun))
    pairwatch("check", "=class", "tests", "--feedback", "out")
    assert len([*Path("out").iterdir()]) == len(STATUSES)
    page = Path("out/2.html").read_text()
    assert "<mark>3↵</mark>" in page and "<mark>&lt;b&gt;↵</mark>" in page and "1 2" in page
    assert "outside an array" in page and "v[a / 2] = 0" in page and len(page) < 4000
    assert "could not be built" in Path("out/late-chatty.html").read_text()


@pytest.mark.parametrize(("folder", "is_shown"), [("tests", True), ("tests/secret", False)])
def test_a_page_keeps_back_only_what_the_teacher_hid(folder, is_shown):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "input3.txt").write_text("7919 1\n")
    Path(folder, "output3.txt").write_text("104729\n")
    pairwatch("check", "=class/2.c", "tests", "--no-sanitizers", "--feedback", "out")
    page = Path("out/2.html").read_text()
    assert ["7919" in page, "104729" in page, "7920" in page] == [is_shown] * 3


@pytest.mark.parametrize("comment", [b"Jos\xe9", b"\n```c\nint x;\n```\n"])
def test_a_source_is_compiled_as_the_bytes_that_it_is(comment):
    source = ADDS.replace("PRINT", 'printf("%d\\n", a + b + (int) sizeof "ú" - 3);')
    Path("own.c").write_bytes(b"/* " + comment + b" */\n" + source.encode())
    assert pairwatch("check", "own.c", "tests", "--no-sanitizers").exit_code == 0


def test_json_has_a_line_for_each_file_and_names_none_for_one():
    lines = pairwatch("check", *STATUSES, "tests", *RULES, "--json").stdout.splitlines()
    assert {each["file"]: each["status"] for each in map(json.loads, lines)} == STATUSES
    one = pairwatch("check", "=class/2.c", "tests", *RULES, "--json")
    assert {"student": "2", "file": "=class/2.c"} | json.loads(one.stdout) == json.loads(lines[0])
    assert one.exit_code == 0 and "file" not in json.loads(one.stdout)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("nowhere tests", "nowhere: there is no such file"),
        ("tests tests", "holds no .c file"),
        ("=class/2.c =class/10.c", "The task comes last"),
        ("=class/2.c =class/late", "no tests were found"),
        ("--csv =class/2.c =class/10.c tests", "has to end in .csv"),
        ("=class tests --match bytes", "use exact, strict, tokens"),
    ],
)
def test_a_mistake_is_named_and_harms_nothing(arguments, said):
    done = pairwatch("check", *arguments.split())
    assert done.exit_code == 2 and said in done.stderr
    assert Path("=class/2.c").read_text() == FILES["=class/2.c"]


@pytest.mark.parametrize("extra", [{}, {"task.toml": "cpu_seconds = 5"}, {"README.md": ""}])
def test_a_folder_of_cases_outranks_a_built_in_task_and_needs_no_statement(extra):
    folder = Path("tests").rename("leap-year")
    for name, text in extra.items():
        (folder / name).write_text(text)
    assert pairwatch("check", "=class/2.c", "leap-year", "--no-sanitizers").exit_code == 0


def test_a_mistyped_path_with_a_space_is_no_sentence():
    Path("Week 1").mkdir()
    assert "no such task" in pairwatch("check", "=class/2.c", "Week 1/case").stderr


def test_a_long_line_is_shown_where_it_differs():
    Path("tests/output1.txt").write_text(f"{3:0300}4\n")
    Path("long.c").write_text(ADDS.replace("PRINT", 'printf("%0300d5", a + b);'))
    shown = pairwatch("check", "long.c", "tests", "--no-sanitizers").stdout
    assert "column 281" in shown and "034" in shown and "035" in shown
